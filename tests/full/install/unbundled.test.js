// The installed package runs in a browser as it lies in node_modules.
import assert from "node:assert/strict";
import { renameSync } from "node:fs";
import { openFolder, withChromium } from "../../../scripts/browser.js";
import { App, COMPUTED, expectLoadError, MODULES } from "./support/app.js";
import { expectFileWorks } from "./support/pages.js";

const POLICY = "script-src 'self' 'wasm-unsafe-eval'";

describe("installed with no bundler", () => {
  let app;

  before(async () => {
    app = await App.with([]);
    // By path, since an import map reaches no worker, and the policy forbids one.
    for (const name of [...MODULES, "worker"].map((name) => `${name}.js`))
      app.write(
        name,
        app.read(name).replace(/"sluice-gpu(.*?)"/g, '"./node_modules/sluice-gpu/dist$1/index.js"'),
      );
    renameSync(app.path("index.html"), app.path("plain.html"));
    const policy = `<meta http-equiv="Content-Security-Policy" content="${POLICY}">`;
    app.write("strict.html", app.read("plain.html").replace("<script", `${policy}<script`));
  });

  it("works from a module script, and draws on an OffscreenCanvas in a module worker", () =>
    expectFileWorks(app.folder, "plain.html"));

  it(`works under ${POLICY}, with no violation`, async () => {
    const initScript = () => {
      const seen = [];
      globalThis.violations = new Promise((resolve) => {
        addEventListener("securitypolicyviolation", ({ blockedURI }) => {
          seen.push(blockedURI);
          if (blockedURI === "inline") resolve(seen);
        });
      });
    };
    // A violation of the test's own, reported last, shows that the policy is in force.
    const violate = () => {
      const script = Object.assign(document.createElement("script"), { text: "violations = []" });
      document.body.append(script);
      return globalThis.violations;
    };
    const inspect = async (page) => assert.deepEqual(await page.evaluate(violate), ["inline"]);
    await expectFileWorks(app.folder, "strict.html", { initScript, inspect });
  });

  it("gives the URL and the remedy when the wasm is not there, and the remedy works", async () => {
    const wasm = "node_modules/sluice-gpu/pkg/sluice_bg.wasm";
    const attempt = async (wasm) => {
      const { compute } = await import("/compute.js");
      return compute({ wasm }).catch(({ name, message }) => ({ name, message }));
    };
    renameSync(app.path(wasm), app.path("moved.wasm"));
    await withChromium(async (browser) => {
      const page = await openFolder(browser, app.folder);
      expectLoadError(await page.evaluate(attempt), new URL(wasm, page.url()).href);
      expectLoadError(await page.evaluate(attempt, "/wrong.wasm"), "/wrong.wasm");
      expectLoadError(await page.evaluate(attempt, "/plain.html"), "/plain.html");
      assert.deepEqual(await page.evaluate(attempt, "/moved.wasm"), COMPUTED);
    }).finally(() => renameSync(app.path("moved.wasm"), app.path(wasm)));
  });
});
