// The installed package runs outside a browser, and does nothing on a server that only imports it.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { rmSync } from "node:fs";
import { root } from "../../../scripts/process.js";
import { setUpDeno } from "../../../scripts/setup/deno.js";
import { App, COMPUTED, expectLoadError, INFERRED } from "./support/app.js";
import { DAWN } from "./support/versions.js";

describe("installed for Node", () => {
  let app;

  before(async () => (app = await App.with(DAWN)));

  it("works with the webgpu package, and the process ends by itself", async () => {
    assert.deepEqual(await app.ask("node", ["command.js"]), COMPUTED);
  });

  it("runs GGUF and ONNX files, with no other package", async () => {
    assert.deepEqual(await app.ask("node", ["models-command.js"]), INFERRED);
  });

  it("gives the path and the remedy when the wasm is not there", async () => {
    expectLoadError(await app.ask("node", ["command.js", "wrong.wasm"]), "wrong.wasm");
  });
});

describe("installed for Deno", () => {
  const RUN = ["run", "--unstable-webgpu", "--allow-read"];
  // The driver that the other tests name is Dawn's. Deno finds a GPU, or else lavapipe.
  const env = { VK_ICD_FILENAMES: undefined, DENO_NO_UPDATE_CHECK: "1" };
  let app;

  before(async () => {
    await setUpDeno();
    app = await App.with([]);
    env.DENO_DIR = app.path(".deno");
  });

  it("works on Deno's own WebGPU, and the process ends by itself", async () => {
    assert.deepEqual(await app.ask("deno", [...RUN, "command.js"], env), COMPUTED);
  });

  it("runs GGUF and ONNX files", async () => {
    assert.deepEqual(await app.ask("deno", [...RUN, "models-command.js"], env), INFERRED);
  });

  it("gives the path and the remedy when the wasm is not there", async () => {
    expectLoadError(await app.ask("deno", [...RUN, "command.js", "wrong.wasm"], env), "wrong.wasm");
  });

  // The rest starts child processes of Node, or needs errors to be raised just as the specification says.
  it("passes the JS suite's tests of buffers, kernels, sequences, files on disk and the main tensor kernels", () => {
    const grep =
      "^(a (buffer|read|kernel|bound|uniform|sequence)|tensor (matmul|reductions|fusion|attention|sources on disk))";
    const args = ["tests/js/run.js", "deno", "--grep", grep];
    const { status, stdout } = spawnSync("node", args, { cwd: root, env: { ...process.env, ...env } });
    assert.equal(status, 0, String(stdout).slice(-4000));
  });

  it("has types that Deno accepts", () =>
    app.run("deno", ["check", "compute.ts", "python.ts", "tvm.ts", "llm.ts", "onnx.ts", "ort.ts"], env));
});

describe("installed on a server that renders pages", () => {
  it("is imported at every entry point with no WebGPU and no wasm, and does nothing", async () => {
    const app = await App.with([]);
    const { exports } = JSON.parse(app.read("node_modules/sluice-gpu/package.json"));
    const modules = Object.keys(exports).filter((path) => !path.endsWith(".json"));
    const entries = modules.map((path) => path.replace(".", "sluice-gpu"));
    rmSync(app.path("node_modules/sluice-gpu/pkg/sluice_bg.wasm"));
    const { stdout, stderr } = await app.run("node", ["server.js", ...entries]);
    assert.deepEqual(JSON.parse(stdout), { exported: entries.map(() => true), calls: [], globals: [] });
    assert.equal(stderr, "");
  });
});
