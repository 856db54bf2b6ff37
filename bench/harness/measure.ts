// Warms a trial up and samples it, within a budget of time.
import { median } from "./timing.js";

export interface Repeatable {
  /** Does the job `count` times, then waits for the GPU. One that works in another process gives its own ms. */
  run(count: number): Promise<number | void>;
  /** One job takes seconds, and the trial has warmed itself up. It is run twice, and the faster counts. */
  slow?: boolean;
}

export interface Timing {
  /** How many times each sample of the last round did the job. */
  count: number;
  /** For one job, like the median. */
  samplesMs: number[];
  medianMs: number;
}

const SAMPLES = 7;
// A median needs three.
const FEWEST_SAMPLES = 3;
// A short run is mostly the final wait, so it says too little about a long one to jump straight there.
const GROWTH = 8;
// Chromium hears of finished work up to 3 ms late, which must not be much of a sample.
const SHORTEST_SAMPLE_MS = typeof document === "undefined" ? 0 : 40;

export async function measure(trial: Repeatable, budgetMs: number, warmUpMs = budgetMs / 3): Promise<Timing> {
  if (trial.slow) {
    const samplesMs = [await sample(trial, 1), await sample(trial, 1)];
    return { count: 1, samplesMs, medianMs: Math.min(...samplesMs) };
  }
  const sampleMs = Math.max(budgetMs / SAMPLES, SHORTEST_SAMPLE_MS);
  let count = 1;
  for (let spent = 0, settled = false; spent < warmUpMs || !settled;) {
    const ms = await sample(trial, count);
    spent += ms;
    settled = ms > sampleMs / 3;
    count = Math.min(Math.ceil((count * sampleMs) / ms), count * GROWTH);
  }

  const samplesMs: number[] = [];
  for (let spent = 0; spent < budgetMs || samplesMs.length < FEWEST_SAMPLES;) {
    const ms = await sample(trial, count);
    spent += ms;
    samplesMs.push(ms / count);
  }
  return { count, samplesMs, medianMs: median(samplesMs) };
}

/** Two rounds as one. */
export function pooled(earlier: Timing, later: Timing): Timing {
  const samplesMs = [...earlier.samplesMs, ...later.samplesMs];
  return { count: later.count, samplesMs, medianMs: median(samplesMs) };
}

async function sample(trial: Repeatable, count: number): Promise<number> {
  const start = performance.now();
  return (await trial.run(count)) ?? performance.now() - start;
}
