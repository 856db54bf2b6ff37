// Sluice's tensor ops, through the public API alone, with its defaults.
import { WebGpuContext, type Tensor } from "sluice-gpu";
import type { Setting } from "../../harness/types.js";
import type { Engine, Trial } from "../../timebox/types.js";
import { CHAIN_OFFSET, EPSILON, type Job, type Op } from "../job.js";

const ops: Record<Op, (...inputs: Tensor[]) => Tensor> = {
  matmul: (a, b) => a.matmul(b),
  linear: (x, weight, bias) => x.linear(weight, bias),
  matvec: (x, weight) => x.linear(weight),
  add: (a, b) => a.add(b),
  tiny: (a, b) => a.add(b),
  chain: (a, b) => a.mul(b).add(CHAIN_OFFSET).relu().sub(b).sigmoid(),
  softmax: (x) => x.softmax(),
  layerNorm: (x, weight, bias) => x.layerNorm(weight, bias, EPSILON),
  sumAll: (x) => x.sum(),
  sumRows: (x) => x.sum(1),
  sumColumns: (x) => x.sum(0),
  transpose: (x) => x.transpose(),
  conv2d: (image, weight) => image.conv2d(weight, undefined, { padding: 1 }),
};

export async function open(setting: Setting): Promise<Engine<Job>> {
  const gpu = await WebGpuContext.create({ ...setting, powerPreference: "high-performance" });
  return { ways: (job) => ({ eager: () => trial(gpu, job) }) };
}

function trial(gpu: WebGpuContext, job: Job): Trial {
  const inputs = job.inputs.map(({ data, shape }) => gpu.tensor(data, { shape }));
  const op = ops[job.op];
  // Only the chain has intermediate results to dispose.
  const compute = job.op === "chain" ? () => gpu.scope(() => op(...inputs)) : () => op(...inputs);
  let output: Tensor | undefined;
  return {
    async run(count) {
      const before = gpu.stats().dispatches;
      for (let i = 0; i < count; i++) {
        output?.dispose();
        output = compute().realize();
      }
      await gpu.sync();
      // A result that stayed a view, or was dropped unread, would be right when read and yet cost nothing here.
      const dispatches = gpu.stats().dispatches - before;
      if (dispatches < count) throw new Error(`${count} ops made only ${dispatches} dispatches.`);
    },
    result: async () => (await output!.data()) as Float32Array,
    dispose: () => [...inputs, output].forEach((tensor) => tensor?.dispose()),
  };
}
