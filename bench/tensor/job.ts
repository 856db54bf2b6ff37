// The operations that the tensor suite times, and the random f32 inputs that they are given.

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

export interface Input {
  shape: number[];
  data: Float32Array<ArrayBuffer>;
}

export interface Job {
  op: Op;
  inputs: Input[];
  outputShape: number[];
}

export const CHAIN_OFFSET = 0.25;
export const EPSILON = 1e-5;

export const sizeOf = (shape: number[]): number => shape.reduce((size, length) => size * length, 1);

// Inputs are overlapping windows on one stream, which is made once. A prime step keeps their rows from lining up.
const WINDOW_STEP = 10_007;
let stream = new Float32Array(0);

/** Uniform in [-1, 1), and the same in every process. */
export function randomInputs(shapes: number[][]): Input[] {
  const needed = Math.max(...shapes.map(sizeOf)) + shapes.length * WINDOW_STEP;
  if (stream.length < needed) stream = randomStream(needed);
  return shapes.map((shape, i) => ({
    shape,
    data: stream.subarray(i * WINDOW_STEP, i * WINDOW_STEP + sizeOf(shape)),
  }));
}

function randomStream(length: number) {
  const values = new Float32Array(length);
  for (let i = 0, state = 0x2545f491; i < length; i++) {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    values[i] = state / 2 ** 31;
  }
  return values;
}
