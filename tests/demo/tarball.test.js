// What `npm pack` puts in the tarball, and how large that is. tests/full/install runs it in each host.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { homedir, tmpdir } from "node:os";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { buildSync } from "esbuild";
import ts from "typescript";
import { root } from "../../scripts/process.js";
import { pack } from "./support/tarball.js";

/** What a visitor downloads: the wasm, and the JS as a bundler minifies it, both gzipped. */
const BUDGET_BYTES = 350_000;
/** The same for what `sluice-gpu/onnx` adds to that. */
const ONNX_BUDGET_BYTES = 200_000;

describe("the packed tarball", () => {
  let project, installed, files;

  before(() => {
    project = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "sluice-user-")));
    installed = join(project, "node_modules/sluice-gpu");
    const tarball = pack(project);
    files = tarball.files;
    // Unpacked by hand, so that the test needs no network.
    fs.mkdirSync(installed, { recursive: true });
    execFileSync("tar", ["-xzf", tarball.path, "-C", installed, "--strip-components=1"]);
  });

  after(() => fs.rmSync(project, { recursive: true, force: true }));

  it("holds the build, the manual and the licences, and nothing else", () => {
    const loose = files.filter((path) => !/^(dist|docs|pkg)\//.test(path));
    assert.deepEqual(loose.sort(), ["LICENSE-APACHE", "LICENSE-MIT", "README.md", "package.json"]);
  });

  it("has no `any` in the declarations that a user's compiler reaches", () => {
    const entries = [".", "llm", "onnx", "ort", "python", "tvm"].map((entry) =>
      join(installed, "dist", entry, "index.d.ts"),
    );
    const sources = ts.createProgram(entries, { module: ts.ModuleKind.NodeNext, types: [] }).getSourceFiles();
    const ours = sources.filter(({ fileName }) => fileName.startsWith(installed));
    assert.ok(ours.some(({ text }) => text.includes("class WebGpuContext")));
    const found = [];
    for (const source of ours) {
      const visit = (node) => {
        if (node.kind === ts.SyntaxKind.AnyKeyword) {
          const { line } = source.getLineAndCharacterOfPosition(node.end);
          found.push(`${source.fileName.slice(installed.length + 1)}:${line + 1}`);
        }
        ts.forEachChild(node, visit);
      };
      visit(source);
    }
    assert.deepEqual(found, []);
  });

  for (const name of ["llm", "onnx", "ort", "python", "tvm"]) {
    it(`gives sluice-gpu/${name} only to those who import it`, () => {
      const reaches = (entry) => {
        const stdin = { contents: `export * from "${entry}";`, resolveDir: project };
        const { metafile } = buildSync({ stdin, bundle: true, format: "esm", write: false, metafile: true });
        return Object.keys(metafile.inputs).some((path) => path.includes(`dist/${name}/`));
      };
      assert.deepEqual(["sluice-gpu", `sluice-gpu/${name}`].map(reaches), [false, true]);
    });
  }

  it("has no path of the machine that built it in its wasm", () => {
    const wasm = fs.readFileSync(join(installed, "pkg/sluice_bg.wasm"), "latin1");
    assert.ok(wasm.includes("@workgroup_size"), "Text in the wasm can be found.");
    for (const folder of [root, `${homedir()}/.`]) assert.ok(!wasm.includes(folder), folder);
  });

  it("binds its scripts to this very wasm, as short names would mean other things in another", () => {
    const wasm = new WebAssembly.Module(fs.readFileSync(join(installed, "pkg/sluice_bg.wasm")));
    const [module, ...others] = new Set(WebAssembly.Module.imports(wasm).map(({ module }) => module));
    assert.deepEqual(others, []);
    assert.match(module, /^sluice-[0-9a-f]{8}$/);
    assert.ok(fs.readFileSync(join(installed, "pkg/sluice.js"), "utf8").includes(module));
  });

  it(`is at most ${BUDGET_BYTES / 1000} KB of wasm and JS, gzipped`, () => {
    const stdin = { contents: 'export * from "sluice-gpu";', resolveDir: project };
    const { outputFiles } = buildSync({ stdin, bundle: true, minify: true, format: "esm", write: false });
    const gzipped = (bytes) => gzipSync(bytes, { level: 9 }).length;
    const js = gzipped(outputFiles[0].contents);
    const wasm = gzipped(fs.readFileSync(join(installed, "pkg/sluice_bg.wasm")));
    console.log(`      wasm ${wasm} + JS ${js} = ${wasm + js} bytes`);
    assert.ok(wasm + js <= BUDGET_BYTES, `${wasm + js} bytes is over the budget of ${BUDGET_BYTES}`);
  });

  it(`grows by at most ${ONNX_BUDGET_BYTES / 1000} KB with sluice-gpu/onnx`, () => {
    const gzipped = (bytes) => gzipSync(bytes, { level: 9 }).length;
    const [alone, both] = ["", 'export * from "sluice-gpu/onnx";'].map((more) => {
      const stdin = { contents: `export * from "sluice-gpu"; ${more}`, resolveDir: project };
      return gzipped(
        buildSync({ stdin, bundle: true, minify: true, format: "esm", write: false }).outputFiles[0].contents,
      );
    });
    const wasm = fs.readFileSync(join(installed, "dist/onnx/onnx.wasm"));
    console.log(`      wasm ${gzipped(wasm)} + JS ${both - alone} bytes`);
    assert.ok(gzipped(wasm) + both - alone <= ONNX_BUDGET_BYTES);
    for (const folder of [root, `${homedir()}/.`]) assert.ok(!wasm.includes(folder), folder);
  });
});
