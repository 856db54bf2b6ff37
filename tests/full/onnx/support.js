// Has Python write cases, and holds a model's results against theirs.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import * as fs from "node:fs";
import { join } from "node:path";
import { loadOnnx } from "sluice-gpu/onnx";
import { root, runAside } from "../../../scripts/process.js";
import { setUpVenv } from "../../../scripts/setup/venv.js";

/** The counts in docs/onnx.md are those of this series of ONNX's cases. */
const ONNX_SERIES = "1.24";

const here = join(root, "tests/full/onnx");

/** The cases of one of the scripts here. They are kept in build/ until a script changes. */
export async function casesOf(script, ...args) {
  const hash = createHash("sha256").update([ONNX_SERIES, ...args].join());
  for (const file of ["kit.py", script]) hash.update(fs.readFileSync(join(here, file)));
  const folder = join(root, "build/onnx-cases", `${script}-${hash.digest("hex").slice(0, 12)}`);
  if (!fs.existsSync(join(folder, "index.json"))) {
    fs.mkdirSync(folder, { recursive: true });
    const python = await setUpVenv("onnx", { onnx: ONNX_SERIES, onnxruntime: null });
    await runAside(python, ["-B", join(here, script), folder, ...args]);
  }
  return JSON.parse(fs.readFileSync(join(folder, "index.json"), "utf8"));
}

const numbersOf = ({ data }) => new Float64Array(new Uint8Array(Buffer.from(data, "base64")).buffer);

/** Sums are float32 here, and rounded once. A reference in a half type rounds at every step. */
const HALF_TOLERANCES = { float16: 2e-3, bfloat16: 2e-2 };

/** Each element may be off by `atol`, by `rtol` of itself, and by `share` of the largest. Integers by `steps`. */
function assertClose(name, actual, expected, { rtol = 0, atol = 0, share = 0, steps = 0, rough }) {
  if (rough) return 0;
  const wanted = numbersOf(expected);
  const largest = wanted.reduce((most, it) => (Number.isFinite(it) ? Math.max(most, Math.abs(it)) : most), 0);
  const slack = atol + largest * Math.max(share, HALF_TOLERANCES[expected.type] ?? 0);
  let worst = 0;
  wanted.forEach((value, at) => {
    if (actual[at] === value || (Number.isNaN(value) && Number.isNaN(actual[at]))) return;
    const error = Math.abs(actual[at] - value);
    const allowed = expected.type.includes("float") ? slack + rtol * Math.abs(value) : steps;
    assert.ok(
      Number.isFinite(value) && error <= allowed,
      `${name}[${at}] is ${actual[at]}, and not ${value}`,
    );
    worst = Math.max(worst, error / largest);
  });
  return worst;
}

/** Runs a model once, and gives its dispatches and its largest error as a share of the largest value. */
async function checkRun(gpu, model, { feeds, expected }, tolerance) {
  const tensors = {};
  let outputs = {};
  try {
    for (const { name, dtype } of model.inputs) {
      tensors[name] = gpu.tensor(numbersOf(feeds[name]), { shape: feeds[name].shape, dtype });
    }
    const before = gpu.stats().dispatches;
    outputs = await model.run(tensors);
    const result = { dispatches: gpu.stats().dispatches - before, error: 0 };
    for (const { name, dtype } of model.outputs) {
      assert.deepEqual([outputs[name].dtype, outputs[name].shape], [dtype, expected[name].shape], name);
      result.error = Math.max(
        result.error,
        assertClose(name, await outputs[name].data(), expected[name], tolerance),
      );
    }
    return result;
  } finally {
    for (const tensor of [...Object.values(tensors), ...Object.values(outputs)]) tensor.dispose();
  }
}

/** With three `rounds`, each run is made plainly, recorded, and replayed. Nothing may be left on the GPU. */
export async function checkCase(gpu, { path, runs }, tolerance, rounds = 3) {
  const [before, results] = [gpu.stats().liveBytes, []];
  const model = await loadOnnx(gpu, path);
  try {
    assert.ok(
      runs.length > 0,
      "it has inputs or outputs that are no tensors of numbers, and was not refused",
    );
    for (let round = 0; round < rounds; round++) {
      for (const run of runs) results.push(await checkRun(gpu, model, run, tolerance));
    }
  } finally {
    model.dispose();
  }
  assert.equal(gpu.stats().liveBytes, before, "bytes are left on the GPU");
  return results;
}
