// The installed package's types and package.json, as compilers and package linters see them.
import assert from "node:assert/strict";
import { App, tarball } from "./support/app.js";
import { PACKAGE_LINTERS, TYPESCRIPTS } from "./support/versions.js";

const STRICT = {
  strict: true,
  exactOptionalPropertyTypes: true,
  noUncheckedIndexedAccess: true,
  verbatimModuleSyntax: true,
  skipLibCheck: false,
  noEmit: true,
  target: "es2022",
  types: [],
};
const NODE = { module: "nodenext", lib: ["es2022"] };
const BUNDLER = { module: "esnext", moduleResolution: "bundler" };

/** Each entry point alone too, so that none leans on types that another brings in. */
const PROJECTS = [
  ["a bundler", BUNDLER, ["compute.ts", "python.ts", "tvm.ts", "llm.ts", "onnx.ts", "ort.ts"]],
  ["Node", NODE, ["compute.ts"]],
  ["Node", NODE, ["python.ts"]],
  ["Node", NODE, ["tvm.ts"]],
  ["Node", NODE, ["llm.ts"]],
  ["Node", NODE, ["onnx.ts"]],
  ["Node", NODE, ["ort.ts"]],
];

for (const typescript of TYPESCRIPTS) {
  describe(`installed with ${typescript}`, () => {
    let app;

    before(async () => (app = await App.with([typescript])));

    for (const [host, options, files] of PROJECTS) {
      it(`compiles ${files.join(", ")} strictly for ${host}`, async () => {
        app.write("tsconfig.json", JSON.stringify({ compilerOptions: { ...STRICT, ...options }, files }));
        assert.equal((await app.run("tsc", [])).stdout, "");
      });
    }
  });
}

describe("installed with package linters", () => {
  let app;

  before(async () => (app = await App.with(PACKAGE_LINTERS)));

  it("passes publint, with warnings as errors", () => app.run("publint", ["run", "--strict", tarball()]));

  it("passes arethetypeswrong as a package of ES modules", () =>
    app.run("attw", [tarball(), "--profile", "esm-only", "--no-definitely-typed"]));
});
