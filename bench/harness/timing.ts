// Times one run, and summarises many.

/** "wall" runs to the end of the final wait; "calls" only until the thread is free again. */
export type Clock = "wall" | "calls";

export async function time(run: () => Promise<unknown>, clock: Clock): Promise<number> {
  const start = performance.now();
  const done = run();
  const called = performance.now();
  await done;
  return (clock === "calls" ? called : performance.now()) - start;
}

/** Shows progress: says how long a row took, once it is done. */
export async function logged<Value>(row: string, run: () => Promise<Value>): Promise<Value> {
  const start = performance.now();
  const value = await run();
  console.error(`${row}: ${((performance.now() - start) / 1000).toFixed(1)} s`);
  return value;
}

export function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}
