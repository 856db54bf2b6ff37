// Computes single elements of each operation's result in f64, and compares a sample of an output with them.
import { type Input, sizeOf } from "../harness/arrays.js";
import { WrongResult } from "../harness/outcomes.js";
import { CHAIN_OFFSET, EPSILON, type Job, type Op } from "./job.js";

const SAMPLES = 128;
// As a share of the result's root mean square. It passes f32 sums in any order, and fails TF32 and f16.
export const TOLERANCE = 1e-4;
// The rounding of millions of terms adds up, while their signs cancel.
const SUM_ALL_TOLERANCE = 1e-3;

function sum(count: number, term: (i: number) => number): number {
  let total = 0;
  for (let i = 0; i < count; i++) total += term(i);
  return total;
}

/** The coordinates of a flat index. */
function unravel(index: number, shape: number[]): number[] {
  return shape.map((length, axis) => Math.floor(index / sizeOf(shape.slice(axis + 1))) % length);
}

function rowOf({ shape: [, columns], data }: Input, row: number) {
  return data.subarray(row * columns, (row + 1) * columns);
}

function dot(a: Float32Array, b: Float32Array): number {
  return sum(a.length, (i) => a[i] * b[i]);
}

const add = ([a, b]: Input[], _: number[], i: number) => a.data[i] + b.data[i];

const elements: Record<Op, (inputs: Input[], at: number[], index: number) => number> = {
  // [batch?, m, k] by [batch?, k, n].
  matmul([a, b], at) {
    const [batch, row, column] = [0, ...at].slice(-3);
    const [[m, k], [, n]] = [a.shape.slice(-2), b.shape.slice(-2)];
    return sum(k, (i) => a.data[(batch * m + row) * k + i] * b.data[(batch * k + i) * n + column]);
  },
  // Both take their weight as [out, in].
  linear: ([x, weight, bias], [row, out]) => dot(rowOf(x, row), rowOf(weight, out)) + bias.data[out],
  matvec: ([x, weight], [, out]) => dot(x.data, rowOf(weight, out)),
  add,
  tiny: add,
  chain: ([a, b], _, i) => 1 / (1 + Math.exp(b.data[i] - Math.max(a.data[i] * b.data[i] + CHAIN_OFFSET, 0))),
  softmax([x], [row, column]) {
    const values = rowOf(x, row);
    return Math.exp(values[column]) / sum(values.length, (i) => Math.exp(values[i]));
  },
  layerNorm([x, weight, bias], [row, column]) {
    const values = rowOf(x, row);
    const mean = sum(values.length, (i) => values[i]) / values.length;
    const variance = sum(values.length, (i) => (values[i] - mean) ** 2) / values.length;
    return (
      ((values[column] - mean) / Math.sqrt(variance + EPSILON)) * weight.data[column] + bias.data[column]
    );
  },
  sumAll: ([x]) => sum(x.data.length, (i) => x.data[i]),
  sumRows: ([x], [row]) => sum(x.shape[1], (i) => x.data[row * x.shape[1] + i]),
  sumColumns: ([x], [column]) => sum(x.shape[0], (i) => x.data[i * x.shape[1] + column]),
  transpose: ([x], [row, column]) => x.data[column * x.shape[1] + row],
  // NCHW by [out, in, 3, 3], padded by one.
  conv2d([image, weight], [batch, out, y, x]) {
    const [, channels, height, width] = image.shape;
    return sum(channels * 9, (tap) => {
      const [channel, v, u] = [Math.floor(tap / 9), y + (Math.floor(tap / 3) % 3) - 1, x + (tap % 3) - 1];
      if (v < 0 || v >= height || u < 0 || u >= width) return 0;
      const pixel = image.data[((batch * channels + channel) * height + v) * width + u];
      return pixel * weight.data[out * channels * 9 + tap];
    });
  },
};

export function check({ op, inputs, outputShape }: Job, output: Float32Array): void {
  const size = sizeOf(outputShape);
  if (output.length !== size) throw new WrongResult(`${output.length} elements, not ${size}`);
  // The ends are where a partial tile goes wrong.
  const random = Array.from({ length: SAMPLES }, () => Math.floor(Math.random() * size));
  const indices = [...new Set([0, size - 1, ...random])];
  const expected = indices.map((index) => elements[op](inputs, unravel(index, outputShape), index));
  const scale = Math.hypot(...expected) / Math.sqrt(expected.length);
  const allowed = scale * (op === "sumAll" ? SUM_ALL_TOLERANCE : TOLERANCE);
  for (const [i, index] of indices.entries()) {
    // Negated, so that NaN fails.
    if (!(Math.abs(output[index] - expected[i]) <= allowed)) {
      throw new WrongResult(`element ${index} is ${output[index]}, not ${expected[i]}`);
    }
  }
}
