// Times a model's runs, each until the GPU has finished it.
import type { Tensor, WebGpuContext } from "sluice-gpu";
import type { OnnxFeed, OnnxModel } from "sluice-gpu/onnx";
import type { PageJob } from "../shell/jobs.js";

/** The first compiles the kernels, and the second is recorded. */
const WARMING = 2;
const TIMED = { least: 3, most: 100, forMs: 1000 };
/** An output shows this many of its elements. */
const SHOWN = 6;

export interface Timing {
  firstMs: number;
  /** Of the runs after the warming ones, quickest first. */
  laterMs: number[];
  dispatches: number;
  outputs: Map<string, { shape: readonly number[]; start: readonly number[] }>;
}

async function glimpse(gpu: WebGpuContext, [name, output]: [string, Tensor]) {
  const start = await gpu.scope(() =>
    output
      .flatten()
      .slice([0], [Math.min(SHOWN, output.size)])
      .cast("float32")
      .data(Float32Array),
  );
  return [name, { shape: output.shape, start: [...start] }] as const;
}

export async function time(
  gpu: WebGpuContext,
  model: OnnxModel,
  feeds: Record<string, OnnxFeed>,
  { signal, show }: PageJob,
): Promise<Timing> {
  const times: number[] = [];
  await gpu.sync();
  for (let spent = 0; ;) {
    signal.throwIfAborted();
    show(`run ${times.length + 1}`);
    const [start, before] = [performance.now(), gpu.stats().dispatches];
    const outputs = Object.entries(await model.run(feeds));
    try {
      for (const [, output] of outputs) output.realize();
      await gpu.sync();
      const count = times.push(performance.now() - start) - WARMING;
      if (count > 0) spent += times.at(-1)!;
      if (count < TIMED.least || (count < TIMED.most && spent < TIMED.forMs)) continue;
      return {
        firstMs: times[0],
        laterMs: times.slice(WARMING).sort((a, b) => a - b),
        dispatches: gpu.stats().dispatches - before,
        outputs: new Map(await Promise.all(outputs.map((output) => glimpse(gpu, output)))),
      };
    } finally {
      for (const [, output] of outputs) output.dispose();
    }
  }
}
