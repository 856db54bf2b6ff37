// The training examples learn, and Python's safetensors library opens what Sluice saves.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { WebGpuContext } from "sluice-gpu";
import { adapterTask } from "../../build/examples/training/adapter.js";
import { reverseTask } from "../../build/examples/training/reverse.js";
import { shapesTask } from "../../build/examples/training/shapes.js";
import { initializer, train } from "../../build/examples/training/train.js";
import { root } from "../../scripts/process.js";
import { setUpVenv } from "../../scripts/setup/venv.js";

const PRINT = `
import json, sys, safetensors
tensors = safetensors.deserialize(sys.stdin.buffer.read())
print(json.dumps({name: [each["dtype"], each["shape"], bytes(each["data"]).hex()] for name, each in tensors}))`;

describe("training", () => {
  let gpu;
  before(async () => (gpu = await WebGpuContext.create()));
  after(() => gpu.dispose());

  /** The first report, and the last. */
  async function ends(task, steps) {
    const reports = [];
    for await (const report of train(gpu, task, steps)) reports.push(report);
    return [reports[0], reports.at(-1)];
  }

  it("has gradients that match central differences on more cases than `npm test` takes", () => {
    const args = ["tests/js/run.js", "node", "--grep", "^gradient rules"];
    execFileSync(process.execPath, args, {
      cwd: root,
      env: { ...process.env, SLUICE_TENSOR_SCALE: "2" },
      stdio: "inherit",
    });
  });

  // Their data is new in each run, so the bounds are far from what they reach.
  it("teaches a convolutional network four shapes", async () => {
    const [first, last] = await ends(shapesTask(gpu), 60);
    assert.ok(first.loss > 1 && last.loss < 0.5, JSON.stringify([first, last]));
  });

  it("teaches a transformer to reverse digits", async () => {
    const [first, last] = await ends(reverseTask(gpu), 100);
    assert.ok(first.loss > 2 && last.accuracy > 0.9, JSON.stringify([first, last]));
  });

  it("teaches a frozen, quantised decoder a text through an adapter", async () => {
    const [random, tensors] = [initializer(gpu), new Map()];
    const add = (name, tensor) => tensors.set(`model.${name}.weight`, tensor);
    add("embed_tokens", random(16, 32).mul(2));
    for (const name of ["norm", "layers.0.input_layernorm", "layers.0.post_attention_layernorm"])
      add(name, gpu.ones([32]));
    for (const name of ["q", "k", "v", "o"])
      add(`layers.0.self_attn.${name}_proj`, random("kv".includes(name) ? 16 : 32, 32));
    for (const name of ["gate", "up", "down"]) add(`layers.0.mlp.${name}_proj`, random(32, 32));
    const config = {
      hidden_size: 32,
      num_hidden_layers: 1,
      num_attention_heads: 4,
      rms_norm_eps: 1e-5,
      rope_theta: 1e4,
    };
    const [first, last] = await ends(adapterTask(gpu, config, tensors, [3, 1, 4, 15, 9, 2]), 80);
    assert.ok(last.loss < first.loss / 4, JSON.stringify([first, last]));
  });

  it("saves a file that Python's library opens", async () => {
    const of = (dtype) => gpu.tensor([1, 0, 1], { dtype });
    const tensors = {
      é: [of("bool"), of("bfloat16")],
      one: gpu.tensor(1),
      none: gpu.zeros([0, 2]),
      count: of("int32"),
    };
    const file = await gpu.saveSafetensors(tensors, { metadata: { format: "pt" } });
    const input = Buffer.from(await file.arrayBuffer());
    const python = await setUpVenv("safetensors", { safetensors: null });
    assert.deepEqual(JSON.parse(execFileSync(python, ["-c", PRINT], { input })), {
      "é.0": ["BOOL", [3], "010001"],
      "é.1": ["BF16", [3], "803f0000803f"],
      one: ["F32", [], "0000803f"],
      none: ["F32", [0, 2], ""],
      count: ["I32", [3], "010000000000000001000000"],
    });
  });
});
