// The benchmark's comparison of this build of the package with another.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { bundleForNode } from "../../scripts/bench-bundle.js";
import { buildFolder } from "../../scripts/outputs.js";
import { root } from "../../scripts/process.js";

describe("the benchmark against another build", () => {
  const bundle = join(buildFolder, "bench-test");
  let other;

  before(() => bundleForNode(bundle, { withPage: true }));
  beforeEach(() => (other = fs.mkdtempSync(join(tmpdir(), "sluice-other-"))));
  afterEach(() => fs.rmSync(other, { recursive: true }));

  /** Makes the other build: this one, with `change` run after its entry point. */
  function copyWith(change) {
    for (const name of ["package.json", "dist", "pkg"])
      fs.cpSync(join(root, name), join(other, name), { recursive: true });
    const imports = 'import { Tensor, WebGpuContext } from "./index.js";';
    fs.appendFileSync(join(other, "dist/index.js"), `${imports}\n${change}`);
  }

  function compare(...rows) {
    const options = ["--against", other, "--passes=1", "--budget=5", "--json", join(other, "bench.json")];
    return spawnSync(process.execPath, [join(bundle, "standalone.js"), ...rows, ...options], {
      encoding: "utf8",
    });
  }

  it("gives each row's ratio, and lists those that cost more here", () => {
    copyWith(`const { stats } = WebGpuContext.prototype;
      WebGpuContext.prototype.stats = function () {
        const found = stats.call(this);
        return { ...found, peakBytes: found.peakBytes * 0.8 };
      };`);
    const { status, stdout } = compare("smollm-memory", "main-thread");
    assert.equal(status, 0, stdout);
    assert.match(stdout, /\| smollm-memory \| MB \| [\d.]+ \| [\d.]+ \| 1\.250 \|/);
    assert.match(stdout, /More than 5% over the other build: smollm-memory\nNot measured: main-thread\n/);
  });

  it("fails on the rows whose results are wrong, and goes on", () => {
    copyWith("Tensor.prototype.add = Tensor.prototype.sub;");
    const { status, stdout } = compare("replay", "add", "transpose", "minilm-1x16");
    assert.equal(status, 1);
    assert.match(stdout, /add failed:\*\* the other build: Wrong result/);
    assert.match(stdout, /minilm-1x16 failed:\*\* Wrong result: by the other build's/);
    assert.match(stdout, /Not measured: add minilm-1x16\n/);
  });

  it("runs the other build in Chromium too", () => {
    copyWith("Tensor.prototype.add = Tensor.prototype.sub;");
    const { status, stdout } = compare("--chromium", "--software", "add", "transpose-points");
    assert.equal(status, 1);
    assert.match(stdout, /add failed:\*\* the other build: Wrong result/);
    assert.match(stdout, /Not measured: add\n/);
  });

  it("refuses a folder that is no build of the package", () => {
    const { status, stderr } = compare("add");
    assert.equal(status, 2);
    assert.match(stderr, /is not sluice-gpu/);
  });
});
