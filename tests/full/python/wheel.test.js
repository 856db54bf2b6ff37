// Builds the wheel of sluice_gpu, installs it, and uses it outside Pyodide as an editor would.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { root, run } from "../../../scripts/process.js";
import { setUpPip } from "../../../scripts/setup/pyodide.js";

describe("the wheel of sluice_gpu", function () {
  this.timeout(180_000);
  let folder, python, wheel;

  before(async () => {
    folder = fs.mkdtempSync(join(tmpdir(), "sluice-wheel-"));
    python = await setUpPip();
    const pip = (...args) => run(python, ["-m", "pip", "--quiet", "--disable-pip-version-check", ...args]);
    await pip("wheel", "--wheel-dir", folder, "./python");
    [wheel] = fs.readdirSync(folder);
    await pip("install", "--no-index", "--no-compile", "--target", folder, join(folder, wheel));
  });

  after(() => fs.rmSync(folder, { recursive: true, force: true }));

  it("has the npm package's version, every source file, and the mark of a typed package", () => {
    const { version } = JSON.parse(fs.readFileSync(join(root, "package.json"), "utf8"));
    assert.equal(wheel, `sluice_gpu-${version}-py3-none-any.whl`);
    const sources = fs.readdirSync(join(root, "python/sluice_gpu")).filter((name) => name.endsWith(".py"));
    assert.deepEqual(fs.readdirSync(join(folder, "sluice_gpu")).sort(), [...sources, "py.typed"].sort());
  });

  it("says what it needs when it is imported outside Pyodide", () => {
    const { stderr } = spawnSync(python, ["-B", "-c", "import sluice_gpu"], {
      cwd: folder,
      encoding: "utf8",
    });
    assert.match(stderr, /ImportError: sluice_gpu runs in Pyodide.*installPython/);
  });
});
