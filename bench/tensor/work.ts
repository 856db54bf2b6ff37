// Describes a row's work on tensors: its job, its unit and its check.
import { sizeOf } from "../harness/arrays.js";
import type { Work } from "../timebox/types.js";
import { check } from "./check.js";
import { type Half, type Job, type Operation, randomInputs } from "./job.js";

type Unit = Work<Job>["unit"];

export const teraflops = (multiplyAdds: number): Unit => ({
  name: "TFLOP/s",
  from: (ms) => (2 * multiplyAdds) / ms / 1e9,
});

/** Counts the least traffic that the work needs: each input read once, and the output written once. */
export function bandwidth(shapes: number[][]): Unit {
  const bytes = shapes.reduce((sum, shape) => sum + 4 * sizeOf(shape), 0);
  return { name: "GB/s", from: (ms) => bytes / ms / 1e6 };
}

export function work(
  title: string,
  unit: Unit,
  operation: Operation,
  shapes: number[][],
  outputShape: number[],
  half?: Half,
): Work<Job> {
  return {
    title,
    unit,
    check,
    job: () => ({ ...operation, inputs: randomInputs(shapes, half), outputShape, half }),
  };
}
