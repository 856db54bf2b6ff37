// `sluice-gpu/llm`, as the chat example runs it.
import { WebGpuContext } from "sluice-gpu";
import { type LanguageModel, loadLanguageModel } from "sluice-gpu/llm";
import { CHECKED, type Job, type Open, promptOf, SAMPLES } from "../types.js";

async function sample(model: LanguageModel, { kind, depth, tokens }: Job, round: number): Promise<number> {
  // Decoding has the same prompt each round, which so stays in the cache.
  const ids = model.encode(kind === "prompt" ? promptOf(tokens, round) : promptOf(depth, 0));
  const times = [performance.now()];
  const stream = model.generate(ids, { maxTokens: kind === "prompt" ? 1 : tokens + 1 });
  while (!(await stream.next()).done) times.push(performance.now());
  return kind === "prompt" ? times[1] - times[0] : times[tokens + 1] - times[1];
}

export const open: Open = ({ gpu: entry, maxBatch }) =>
  Promise.resolve(async (job) => {
    // A context of its own, so that the peak is this model's alone.
    const gpu = await WebGpuContext.create({ gpu: entry, maxBatch, precision: "half" });
    try {
      const model = await loadLanguageModel(gpu, job.file, { context: job.depth + job.tokens });
      const logits = [...(await model.logits(model.encode(CHECKED.text))).subarray(0, CHECKED.logits)];
      // The first round compiles, and the GPU's clocks take a second to rise.
      let round = 0;
      await sample(model, job, round++);
      for (let ms = 0; ms < 1000;) ms += await sample(model, job, round++);
      const samplesMs: number[] = [];
      while (samplesMs.length < SAMPLES) samplesMs.push(await sample(model, job, round++));
      return { samplesMs, logits, peakBytes: gpu.stats().peakBytes };
    } finally {
      gpu.dispose();
    }
  });
