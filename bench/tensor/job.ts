// The operations that the tensor suite times, and the random f32 inputs that they are given.
import { type Input, sizeOf } from "../harness/arrays.js";
import { randomFloats } from "../harness/random.js";

/** What each takes and gives is stated by its reference, in reference.ts. */
export type Op =
  | "matmul"
  | "linear"
  | "matvec"
  | "add"
  | "tiny"
  | "chain"
  | "softmax"
  | "layerNorm"
  | "sumAll"
  | "sumRows"
  | "sumColumns"
  | "transpose"
  | "conv2d";

export interface Job {
  op: Op;
  inputs: Input[];
  outputShape: number[];
}

export const CHAIN_OFFSET = 0.25;
export const EPSILON = 1e-5;

// Inputs are overlapping windows on one stream, which is made once. A prime step keeps their rows from lining up.
const WINDOW_STEP = 10_007;
const SEED = 0x2545f491;
let stream = new Float32Array(0);

/** Uniform in [-1, 1), and the same in every process. */
export function randomInputs(shapes: number[][]): Input[] {
  const needed = Math.max(...shapes.map(sizeOf)) + shapes.length * WINDOW_STEP;
  if (stream.length < needed) stream = randomFloats(needed, SEED);
  return shapes.map((shape, i) => ({
    shape,
    data: stream.subarray(i * WINDOW_STEP, i * WINDOW_STEP + sizeOf(shape)),
  }));
}
