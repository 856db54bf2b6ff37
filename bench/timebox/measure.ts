// Warms a trial up and samples it, within a budget of time.
import { median } from "../timing.js";
import type { Timing, Trial } from "./types.js";

const SAMPLES = 7;
// A median needs three.
const FEWEST_SAMPLES = 3;
// A short run is mostly the final wait, so it says too little about a long one to jump straight there.
const GROWTH = 8;

export async function measure(
  trial: Pick<Trial, "run" | "slow">,
  budgetMs: number,
  warmUpMs = budgetMs / 3,
): Promise<Timing> {
  if (trial.slow) {
    const samplesMs = [await time(trial, 1), await time(trial, 1)];
    return { count: 1, samplesMs, medianMs: Math.min(...samplesMs) };
  }
  const sampleMs = budgetMs / SAMPLES;
  let count = 1;
  for (let spent = 0, settled = false; spent < warmUpMs || !settled;) {
    const ms = await time(trial, count);
    spent += ms;
    settled = ms > sampleMs / 2;
    count = Math.min(Math.ceil((count * sampleMs) / ms), count * GROWTH);
  }

  const samplesMs: number[] = [];
  for (let spent = 0; spent < budgetMs || samplesMs.length < FEWEST_SAMPLES;) {
    const ms = await time(trial, count);
    spent += ms;
    samplesMs.push(ms / count);
  }
  return { count, samplesMs, medianMs: median(samplesMs) };
}

async function time(trial: Pick<Trial, "run" | "slow">, count: number): Promise<number> {
  const start = performance.now();
  return (await trial.run(count)) ?? performance.now() - start;
}
