// The operations that the tensor suite and the sweep time, and the random inputs that they are given.
import { type Input, sizeOf } from "../harness/arrays.js";
import { randomFloats } from "../harness/random.js";
import type { Formula } from "./formula.js";
import type { OrderOperation } from "./order/job.js";

type Pair = [number, number];

/** What each takes and gives is stated by its reference, in reference.ts. */
export type Operation =
  | { op: "linear"; packed?: Packed }
  | { op: "matvec" | "add" | "tiny" | "chain" | "softmax" | "layerNorm" | "rmsNorm" }
  | { op: "sumAll" | "sumRows" | "sumColumns" | "argmax" | "topk" | "take" }
  | OrderOperation
  | { op: "matmul"; transposed?: "a" | "b" }
  | { op: "attention"; causal?: boolean; byParts?: boolean }
  | { op: "conv2d"; stride: Pair; padding: Pair; groups: number }
  | { op: "convTranspose2d"; stride: Pair; padding: Pair; outputPadding: Pair; groups: number }
  | { op: "resize"; mode: "nearest" | "bilinear" | "bicubic"; antialias: boolean }
  | { op: "maxPool"; size: Pair; stride: Pair }
  | { op: "transpose"; axes: number[] }
  | { op: "cumsum"; axis: number }
  | { op: "formula"; formula: Formula };

export type Packed = "Q4_0" | "Q8_0";
export type Half = "float16" | "bfloat16";

/** With `half`, the inputs hold values that fit that type exactly, and are to be stored in it. */
export type Job = Operation & { inputs: Input[]; outputShape: number[]; half?: Half };

export const CHAIN_OFFSET = 0.25;
export const EPSILON = 1e-5;
/** Attention's fourth input, if it has one, is [queries, keys], and hides a key unless it is above this. */
export const MASK_LEVEL = -0.5;

// Inputs are overlapping windows on one stream, which is made once. A prime step keeps their rows from lining up.
const WINDOW_STEP = 10_007;
const SEED = 0x2545f491;
// bfloat16 has eight bits.
const HALF_STEPS = 128;
const streams = { fine: new Float32Array(0), coarse: new Float32Array(0) };

/** Uniform in [-1, 1), and the same in every process. */
export function randomInputs(shapes: number[][], half?: Half): Input[] {
  const needed = Math.max(...shapes.map(sizeOf)) + shapes.length * WINDOW_STEP;
  const kind = half ? "coarse" : "fine";
  if (streams[kind].length < needed) {
    const stream = (streams[kind] = randomFloats(Math.ceil(needed * 1.5), SEED));
    if (half)
      for (let i = 0; i < stream.length; i++) stream[i] = Math.round(stream[i] * HALF_STEPS) / HALF_STEPS;
  }
  return shapes.map((shape, i) => ({
    shape,
    data: streams[kind].subarray(i * WINDOW_STEP, i * WINDOW_STEP + sizeOf(shape)),
  }));
}

/** Weights that the format holds exactly, so that contenders without it do the same sums. Each block has its extreme. */
export function packable({ data, shape }: Input, format: Packed): Input {
  const [steps, lowest] = format === "Q4_0" ? [8, -8] : [128, -127];
  const level = (x: number, at: number) => (at % 32 ? Math.max(Math.floor(x * steps), lowest) : lowest);
  return { shape, data: data.map((x, at) => level(x, at) / steps) };
}

/** The rows of its first input that `take` takes, one for each element of its second. */
export function takenRows([table, picks]: Input[]): Int32Array<ArrayBuffer> {
  return Int32Array.from(picks.data, (pick) => Math.floor(Math.abs(pick) * (table.shape[0] - 1)));
}

/** Whether attention's query sees the key. Causal attention has as many of one as of the other. */
export function sees(
  { causal, inputs: [, , , mask] }: Job & { op: "attention" },
  query: number,
  key: number,
) {
  return !(causal && key > query) && (!mask || mask.data[query * mask.shape[1] + key] > MASK_LEVEL);
}

/** For contenders that hide keys by adding to the scores: one input of [queries, keys], or none. */
export function scoreBias(job: Job & { op: "attention" }): Input[] {
  if (!job.causal && job.inputs.length < 4) return [];
  const [queries, keys] = job.inputs.map(({ shape }) => shape[2]);
  const data = new Float32Array(queries * keys);
  for (let i = 0; i < data.length; i++) data[i] = sees(job, Math.floor(i / keys), i % keys) ? 0 : -1e4;
  return [{ shape: [queries, keys], data }];
}
