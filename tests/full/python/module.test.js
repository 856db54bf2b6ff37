// Runs the Python tests of cases/ in Pyodide in Chromium, on the main thread and in a worker.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { launchChromium, openFolder } from "../../../scripts/browser.js";
import { root } from "../../../scripts/process.js";
import { PYODIDE_FILES, pyodideFolder, setUpNumpy } from "../../../scripts/setup/pyodide.js";

const here = fileURLToPath(new URL(".", import.meta.url));
const sources = Object.fromEntries(
  fs
    .readdirSync(join(here, "cases"))
    .filter((name) => name.endsWith(".py"))
    .map((name) => [name, fs.readFileSync(join(here, "cases", name), "utf8")]),
);
sources["manual.txt"] = fs
  .readFileSync(join(root, "docs/python.md"), "utf8")
  .match(/```python\n([^]*?)```/)[1];
const WITHOUT_NUMPY = "test_without_numpy.py";
const files = Object.keys(sources).filter((name) => name.startsWith("test_") && name !== WITHOUT_NUMPY);
// These compile hundreds of kernels, and have nothing to do with the realm.
const ONLY_ONCE = /^test_(numpy_|masks)/;
const trials = {
  scale: Number(process.env.SLUICE_TENSOR_SCALE ?? 1),
  seed: Number(process.env.SLUICE_TENSOR_SEED ?? 0),
};

describe("sluice_gpu in Pyodide", function () {
  this.timeout(180_000 * trials.scale);
  let site, browser, numpy;

  before(async () => {
    site = fs.mkdtempSync(join(tmpdir(), "sluice-python-"));
    numpy = await setUpNumpy();
    fs.cpSync(numpy, join(site, basename(numpy)));
    for (const file of PYODIDE_FILES) fs.cpSync(join(pyodideFolder, file), join(site, "pyodide", file));
    fs.cpSync(join(root, "pkg/sluice_bg.wasm"), join(site, "pkg/sluice_bg.wasm"));
    await build({
      entryPoints: ["page.js", "worker.js"].map((name) => join(here, "realm", name)),
      outdir: site,
      bundle: true,
      format: "esm",
      external: ["/pyodide/*"],
    });
    browser = await launchChromium();
  });

  after(async () => {
    await browser?.close();
    fs.rmSync(site, { recursive: true, force: true });
  });

  for (const realm of ["the main thread", "a worker"]) {
    describe(`on ${realm}`, () => {
      let page;
      const errors = [];
      const ask = (...request) => page.evaluate((request) => globalThis.ask(...request), request);

      function describeFile(file, prepare) {
        describe(file, () => {
          if (prepare) before(prepare);
          for (const [, name] of sources[file].matchAll(/^(?:async )?def (test_\w+)/gm)) {
            it(name.slice(5).replaceAll("_", " "), async () => {
              const failure = await ask("test", file.slice(0, -3), name);
              if (failure) assert.fail(failure);
              assert.deepEqual(errors.splice(0), []);
            });
          }
        });
      }

      before(async () => {
        page = await openFolder(browser, site);
        page.on("pageerror", (error) => errors.push(error.message));
        // Python's unraisable exceptions and warnings come this way too.
        page.on("console", (line) => ["error", "warning"].includes(line.type()) && errors.push(line.text()));
        await page.evaluate(async (inWorker) => {
          globalThis.ask = (await import("/page.js")).connect(inWorker);
        }, realm === "a worker");
        assert.equal(
          await ask("start", sources, trials),
          realm === "a worker" ? "DedicatedWorkerGlobalScope" : "Window",
        );
      });

      after(() => page?.close());

      it("installs and imports with no network", async () => {
        const requests = [];
        page.on("request", (request) => requests.push(request.url()));
        await ask("install");
        assert.deepEqual(requests, []);
      });

      it("reports a failing test", async () => {
        assert.match(await ask("test", "support", "fail"), /AssertionError: on purpose/);
      });

      describeFile(WITHOUT_NUMPY);
      for (const file of files.filter((file) => realm !== "a worker" || !ONLY_ONCE.test(file)))
        describeFile(file, () => ask("load", `/${basename(numpy)}`));
    });
  }
});
