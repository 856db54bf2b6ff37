// The installed package goes through bundlers that have no configuration, into a page and a worker.
import assert from "node:assert/strict";
import { cpSync, readdirSync, rmSync } from "node:fs";
import { App } from "./support/app.js";
import { expectFileWorks, expectSiteWorks } from "./support/pages.js";
import { NEXT, VITES, WEBPACK } from "./support/versions.js";

describe("installed with webpack", () => {
  let app;

  before(async () => (app = await App.with(WEBPACK)));

  for (const mode of ["development", "production"]) {
    it(`works in a ${mode} build, with no warning about its code`, async () => {
      rmSync(app.path("dist"), { recursive: true, force: true });
      const { warnings } = await app.ask("webpack", ["./main.js", "--mode", mode, "--json"]);
      // webpack's hints about large files go by their size before gzip. The budget has its own test.
      const isHint = ({ message }) =>
        /^((asset|entrypoint) size limit|webpack performance recommendations)/.test(message);
      assert.deepEqual(
        warnings.filter((warning) => !isHint(warning)),
        [],
      );
      assert.equal(readdirSync(app.path("dist")).filter((name) => name.endsWith(".wasm")).length, 2);
      cpSync(app.path("index.html"), app.path("dist/page.html"));
      await expectFileWorks(app.path("dist"), "page.html");
    });
  }
});

for (const vite of VITES) {
  describe(`installed with ${vite}`, () => {
    const LOOPBACK = ["--host", "127.0.0.1", "--port", "0"];
    let app;

    before(async () => (app = await App.with([vite])));

    it("works on the dev server, with no warning", async () => {
      assert.equal(await app.serve("vite", LOOPBACK, expectSiteWorks), "");
    });

    it("works in a build, with no warning", async () => {
      assert.equal((await app.run("vite", ["build"])).stderr, "");
      await app.serve("vite", ["preview", ...LOOPBACK], expectSiteWorks);
    });
  });
}

describe("installed with Next.js", () => {
  const env = { NEXT_TELEMETRY_DISABLED: "1" };

  it("is imported by a client component that the build renders, and works in the browser", async () => {
    const app = await App.with(NEXT);
    cpSync(new URL("next", import.meta.url), app.folder, { recursive: true });
    // Next.js would install TypeScript for these.
    for (const name of readdirSync(app.folder)) if (name.endsWith(".ts")) rmSync(app.path(name));
    const { stdout, stderr } = await app.run("next", ["build"], env);
    assert.doesNotMatch(stdout + stderr, /warning|sluice-gpu/i);
    assert.match(app.read(".next/server/app/index.html"), /<p>function,function,function<\/p>/);
    await app.serve("next", ["start", "--hostname", "127.0.0.1", "--port", "0"], expectSiteWorks, env);
  });
});
