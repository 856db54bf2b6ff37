// Compares a sample of an output with the reference.
import { sizeOf } from "../harness/arrays.js";
import { WrongResult } from "../harness/outcomes.js";
import type { Job } from "./job.js";
import { reference, rowOf, unravel } from "./reference.js";

/** Where the reference is slow, sampling stops early. */
const SAMPLES = { most: 130, fewest: 8, ms: 25 };

// As a share of the result's root mean square. It passes f32 sums in any order, and fails TF32 and f16.
export const TOLERANCE = 1e-4;

function toleranceOf({ op, half }: Job, inHalves: boolean): number {
  if (inHalves) return 5e-2;
  // Its chances may be rounded to the operands' type for the second product.
  if (op === "attention" && half) return 2e-3;
  // Peers take twiddles from WGSL's sin and cos, which are good only to 2^-11.
  if (op === "fft" || op === "rfft") return 2e-3;
  // Peers find a pixel's place in float32, which in a large image is off by 10^-4 of a pixel.
  if (op === "resize") return 1e-3;
  // The rounding of millions of terms adds up, while their signs cancel.
  if (op === "sumAll") return 1e-3;
  return ["argmax", "topk", "take", "transpose", "maxPool", "sort", "argsort"].includes(op) ? 0 : TOLERANCE;
}

/** `inHalves` is for a contender that rounds its sums or its result to a half type. */
export function check(job: Job, output: ArrayLike<number>, inHalves = false): void {
  const size = sizeOf(job.outputShape);
  if (output.length !== size) throw new WrongResult(`${output.length} elements, not ${size}`);
  const element = reference(job);
  const expected = new Map<number, number>();
  const deadline = performance.now() + SAMPLES.ms;
  for (let i = 0; i < SAMPLES.fewest || (i < SAMPLES.most && performance.now() < deadline); i++) {
    // The ends are where a partial tile goes wrong.
    const index = [0, size - 1][i] ?? Math.floor(Math.random() * size);
    if (!expected.has(index)) expected.set(index, element(unravel(index, job.outputShape), index));
  }
  const allowed = (Math.hypot(...expected.values()) / Math.sqrt(expected.size)) * toleranceOf(job, inHalves);
  for (const [index, wanted] of expected) {
    const got = job.op === "argmax" ? rowOf(job.inputs[0], index)[output[index]] : output[index];
    // Negated, so that NaN fails.
    if (!(Math.abs(got - wanted) <= allowed))
      throw new WrongResult(`element ${index} is ${got}, not ${wanted}`);
  }
}
