// Computes single elements of each operation's result in f64.
import { type Input, sizeOf } from "../harness/arrays.js";
import { type Algebra, evaluate } from "./formula.js";
import { CHAIN_OFFSET, EPSILON, type Job, sees, takenRows } from "./job.js";
import { isOrder, orderReference } from "./order/job.js";

/** An array whose elements are computed when they are asked for. */
interface Lazy {
  shape: number[];
  at: (coordinates: number[]) => number;
}

function sum(count: number, term: (i: number) => number): number {
  let total = 0;
  for (let i = 0; i < count; i++) total += term(i);
  return total;
}

/** The coordinates of a flat index. */
export function unravel(index: number, shape: number[]): number[] {
  const at = [...shape];
  for (let axis = shape.length - 1; axis >= 0; index = Math.floor(index / shape[axis--])) {
    at[axis] = index % shape[axis];
  }
  return at;
}

export function lazy({ shape, data }: Input): Lazy {
  return { shape, at: (at) => data[at.reduce((index, i, axis) => index * shape[axis] + i, 0)] };
}

/** Along the last axis, with the others counted as one. */
export function rowOf({ shape, data }: Input, row: number): Float32Array {
  return data.subarray(row * shape.at(-1)!, (row + 1) * shape.at(-1)!);
}

function dot(a: Float32Array, b: Float32Array): number {
  let total = 0;
  for (let i = 0; i < a.length; i++) total += a[i] * b[i];
  return total;
}

const sigmoid = (x: number) => 1 / (1 + Math.exp(-x));

const unary = (apply: (x: number) => number) => (x: Lazy) => ({
  shape: x.shape,
  at: (at: number[]) => apply(x.at(at)),
});

/** The operands have as many axes as each other. */
const binary = (apply: (a: number, b: number) => number) => (a: Lazy, b: Lazy) => {
  const read = (x: Lazy, at: number[]) => x.at(at.map((i, axis) => i % x.shape[axis]));
  return {
    shape: a.shape.map((length, axis) => Math.max(length, b.shape[axis])),
    at: (at: number[]) => apply(read(a, at), read(b, at)),
  };
};

export const lazily: Algebra<Lazy> = {
  add: binary((a, b) => a + b),
  sub: binary((a, b) => a - b),
  mul: binary((a, b) => a * b),
  square: unary((x) => x * x),
  sigmoid: unary(sigmoid),
  tanh: unary(Math.tanh),
  silu: unary((x) => x * sigmoid(x)),
  gelu: unary((x) => (x / 2) * (1 + Math.tanh(Math.sqrt(2 / Math.PI) * (x + 0.044715 * x ** 3)))),
  sum(x, axes) {
    const summed = x.shape.map((length, axis) => (axes.includes(axis) ? length : 1));
    return {
      shape: x.shape.map((length, axis) => length / summed[axis]),
      at: (at) => sum(sizeOf(summed), (term) => x.at(unravel(term, summed).map((i, axis) => i + at[axis]))),
    };
  },
  slice: (x, start, end) => ({
    shape: end.map((to, axis) => to - start[axis]),
    at: (at) => x.at(at.map((i, axis) => i + start[axis])),
  }),
  concat: (a, b, axis) => ({
    shape: a.shape.with(axis, a.shape[axis] + b.shape[axis]),
    at: (at) => (at[axis] < a.shape[axis] ? a.at(at) : b.at(at.with(axis, at[axis] - a.shape[axis]))),
  }),
};

/** The pixels that a place along an axis mixes, each with its weight, as in PyTorch. */
function resizeTaps(job: Job & { op: "resize" }, axis: number, place: number): number[][] {
  const side = job.inputs[0].shape[axis];
  const scale = side / job.outputShape[axis];
  if (job.mode === "nearest") return [[Math.floor(place * scale), 1]];
  const [centre, stretch] = [(place + 0.5) * scale - 0.5, job.antialias ? Math.max(scale, 1) : 1];
  const a = job.antialias ? -0.5 : -0.75;
  const cubic = (d: number) => (d < 1 ? (a + 2) * d ** 3 - (a + 3) * d ** 2 + 1 : a * (d - 1) * (d - 2) ** 2);
  const taps = [];
  for (let pixel = Math.ceil(centre - 2 * stretch); pixel < centre + 2 * stretch; pixel++) {
    const [inside, d] = [Math.min(Math.max(pixel, 0), side - 1), Math.abs(pixel - centre) / stretch];
    if (inside === pixel || !job.antialias)
      taps.push([inside, job.mode === "bicubic" ? cubic(d) : Math.max(1 - d, 0)]);
  }
  const total = taps.reduce((all, [, weight]) => all + weight, 0);
  return taps.map(([pixel, weight]) => [pixel, weight / total]);
}

/** Gives the element at some coordinates, which are also given as a flat index. */
export function reference(job: Job): (at: number[], index: number) => number {
  if (isOrder(job)) return orderReference(job);
  const [a, b, c] = job.inputs;
  const columns = a.shape.at(-1)!;
  switch (job.op) {
    // [batch?, m, k] by [batch?, k, n]. The last two axes of a transposed operand are stored the other way round.
    case "matmul":
      return (at) => {
        const [batch, row, column] = [0, ...at].slice(-3);
        const [m, n] = job.outputShape.slice(-2);
        const k = sizeOf(a.shape.slice(-2)) / m;
        const left = (i: number) =>
          a.data[batch * m * k + (job.transposed === "a" ? i * m + row : row * k + i)];
        const right = (i: number) =>
          b.data[batch * k * n + (job.transposed === "b" ? column * k + i : i * n + column)];
        return sum(k, (i) => left(i) * right(i));
      };
    // The weight is [out, in], and a bias is optional.
    case "linear":
    case "matvec":
      return ([row, out]) => dot(rowOf(a, row), rowOf(b, out)) + (c?.data[out] ?? 0);
    case "add":
    case "tiny":
      return (_, i) => a.data[i] + b.data[i];
    case "chain":
      return (_, i) => sigmoid(Math.max(a.data[i] * b.data[i] + CHAIN_OFFSET, 0) - b.data[i]);
    case "formula":
      return evaluate(job.formula, lazily, (index) => lazy(job.inputs[index])).at;
    case "softmax":
      return ([row], index) =>
        Math.exp(a.data[index]) / sum(columns, (i) => Math.exp(a.data[row * columns + i]));
    case "layerNorm":
    case "rmsNorm":
      return ([row, column]) => {
        const values = rowOf(a, row);
        const mean = job.op === "rmsNorm" ? 0 : sum(columns, (i) => values[i]) / columns;
        const variance = sum(columns, (i) => (values[i] - mean) ** 2) / columns;
        return (
          ((values[column] - mean) / Math.sqrt(variance + EPSILON)) * b.data[column] + (c?.data[column] ?? 0)
        );
      };
    case "sumAll":
      return () => sum(a.data.length, (i) => a.data[i]);
    case "sumRows":
      return ([row]) => sum(columns, (i) => a.data[row * columns + i]);
    case "sumColumns":
      return ([column]) => sum(a.shape[0], (i) => a.data[i * columns + column]);
    case "cumsum":
      return (at, index) => sum(at[job.axis] + 1, (i) => a.data[index - i * (job.axis === 0 ? columns : 1)]);
    // Of each row. `argmax` gives where the largest is, and is judged by the value there, as there may be ties.
    case "argmax":
    case "topk":
      return ([row, rank = 0]) => {
        const largest = new Array<number>(rank + 1).fill(-Infinity);
        for (const value of rowOf(a, row)) {
          if (value > largest[rank]) largest.fill(value, rank).sort((x, y) => y - x);
        }
        return largest[rank];
      };
    case "take": {
      const rows = takenRows(job.inputs);
      return ([row, column]) => rowOf(a, rows[row])[column];
    }
    case "transpose":
      return (at) => lazy(a).at(at.map((_, axis) => at[job.axes.indexOf(axis)]));
    // [batch, heads, length, size], where keys and values may have fewer heads.
    case "attention":
      return ([batch, head, query, column], index) => {
        const [, keyHeads, keys] = b.shape;
        const first = (batch * keyHeads + Math.floor((head * keyHeads) / a.shape[1])) * keys;
        const asked = rowOf(a, Math.floor(index / columns));
        const chances = Float64Array.from({ length: keys }, (_, key) =>
          sees(job, query, key) ? Math.exp(dot(asked, rowOf(b, first + key)) / Math.sqrt(columns)) : 0,
        );
        const weighted = sum(keys, (key) => chances[key] * c.data[(first + key) * columns + column]);
        return weighted / sum(keys, (key) => chances[key]);
      };
    // NCHW by [out, in / groups, height, width].
    case "conv2d":
      return ([batch, out, y, x]) => {
        const [[, channels, height, width], [outs, depth, rows, across]] = [a.shape, b.shape];
        const first = batch * channels + Math.floor((out * job.groups) / outs) * depth;
        const [top, left] = [y, x].map((i, axis) => i * job.stride[axis] - job.padding[axis]);
        const taps = depth * rows * across;
        return sum(taps, (tap) => {
          const [v, u] = [top + (Math.floor(tap / across) % rows), left + (tap % across)];
          if (v < 0 || v >= height || u < 0 || u >= width) return 0;
          const channel = first + Math.floor(tap / (rows * across));
          return a.data[(channel * height + v) * width + u] * b.data[out * taps + tap];
        });
      };
    // NCHW by [in, out / groups, height, width].
    case "convTranspose2d":
      return ([batch, out, y, x]) => {
        const [[, channels, height, width], [, outs, rows, across]] = [a.shape, b.shape];
        const depth = channels / job.groups;
        return sum(depth * rows * across, (term) => {
          const [within, ...tap] = unravel(term, [depth, rows, across]);
          const [v, u] = [y, x].map((i, axis) => (i + job.padding[axis] - tap[axis]) / job.stride[axis]);
          if (v % 1 || u % 1 || v < 0 || v >= height || u < 0 || u >= width) return 0;
          const channel = Math.floor(out / outs) * depth + within;
          return lazy(a).at([batch, channel, v, u]) * lazy(b).at([channel, out % outs, ...tap]);
        });
      };
    case "resize":
      return (at) => {
        const [rows, across] = [2, 3].map((axis) => resizeTaps(job, axis, at[axis]));
        const ofRow = (v: number) =>
          sum(across.length, (i) => across[i][1] * lazy(a).at([at[0], at[1], v, across[i][0]]));
        return sum(rows.length, (i) => rows[i][1] * ofRow(rows[i][0]));
      };
    case "maxPool":
      return ([batch, channel, y, x]) => {
        const window = Array.from({ length: sizeOf(job.size) }, (_, tap) => unravel(tap, job.size));
        const pixel = ([v, u]: number[]) =>
          lazy(a).at([batch, channel, y * job.stride[0] + v, x * job.stride[1] + u]);
        return Math.max(...window.map(pixel));
      };
  }
}
