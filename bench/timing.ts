// Times one run, and summarises many.
import type { Clock } from "./types.js";

export async function time(run: () => Promise<unknown>, clock: Clock): Promise<number> {
  const start = performance.now();
  const done = run();
  const called = performance.now();
  await done;
  return (clock === "calls" ? called : performance.now()) - start;
}

export function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}
