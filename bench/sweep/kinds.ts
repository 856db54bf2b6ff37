// Makes the sweep's rows from their lengths, with one function for each kind of work.
import { sizeOf } from "../harness/arrays.js";
import { evaluate, type Formula } from "../tensor/formula.js";
import { type Half, type Job, type Operation, packable, type Packed } from "../tensor/job.js";
import { lazily } from "../tensor/reference.js";
import { bandwidth, teraflops, work } from "../tensor/work.js";
import type { Row, Work } from "../timebox/types.js";

export interface SweepRow extends Row<Job> {
  half?: Half;
  /** A row that does the same work in a plainer way, and so should be no faster. */
  rival?: string;
}

type Extras = Pick<SweepRow, "half" | "rival">;

/** For a software adapter. What is odd stays odd. */
const shrink = (length: number) => (length <= 8 ? length : 2 * Math.ceil(Math.log2(length)) + (length % 2));
export const show = (...shapes: number[][]) => shapes.map((shape) => `[${shape.join()}]`).join(" ");

export function row(
  id: string,
  lengths: number[],
  make: (lengths: number[]) => Work<Job>,
  extras?: Extras,
): SweepRow {
  return { id, work: (software) => make(software ? lengths.map(shrink) : lengths), ...extras };
}

/** Work that memory bounds. `shapes` gives those of the inputs, then that of the output. */
export function streaming(
  id: string,
  lengths: number[],
  operation: Operation,
  shapes: (lengths: number[]) => number[][],
) {
  return row(id, lengths, (cut) => {
    const all = shapes(cut);
    return work(show(all[0]), bandwidth(all), operation, all.slice(0, -1), all.at(-1)!);
  });
}

/** `lengths` is [batch?, m, k, n]. */
export function matmul(id: string, lengths: number[], options: Extras & { transposed?: "a" | "b" } = {}) {
  const { transposed, ...extras } = options;
  const make = (cut: number[]) => {
    const [batch, [m, k, n]] = [cut.slice(0, -3), cut.slice(-3)];
    const a = [...batch, ...(transposed === "a" ? [k, m] : [m, k])];
    const b = [...batch, ...(transposed === "b" ? [n, k] : [k, n])];
    const title = `${show(a)}${transposed === "a" ? "ᵀ" : ""} ${show(b)}${transposed === "b" ? "ᵀ" : ""}`;
    return work(
      title,
      teraflops(sizeOf(cut)),
      { op: "matmul", transposed },
      [a, b],
      [...batch, m, n],
      extras.half,
    );
  };
  return row(`matmul-${id}`, lengths, make, extras);
}

/** `lengths` is [rows, in, out]. */
export function linear(id: string, lengths: number[], { bias, ...extras }: Extras & { bias?: boolean } = {}) {
  const make = ([m, k, n]: number[]) => {
    const shapes = [[m, k], [n, k], ...(bias ? [[n]] : [])];
    return work(show(...shapes), teraflops(m * k * n), { op: "linear" }, shapes, [m, n], extras.half);
  };
  return row(`linear-${id}`, lengths, make, extras);
}

/** `lengths` is [rows, in, out]. Peers multiply the same weights as float32. */
export function packedLinear(id: string, lengths: number[], packed: Packed) {
  return row(`packed-${id}-${packed.toLowerCase()}`, lengths, ([m, cut, n]) => {
    const k = Math.ceil(cut / 32) * 32;
    const shapes = [
      [m, k],
      [n, k],
    ];
    const plain = work(
      `${show(...shapes)} ${packed}`,
      teraflops(m * k * n),
      { op: "linear", packed },
      shapes,
      [m, n],
    );
    const withWeights = (job: Job) => ({
      ...job,
      inputs: job.inputs.with(1, packable(job.inputs[1], packed)),
    });
    return { ...plain, job: () => withWeights(plain.job()) };
  });
}

interface Attention extends Extras {
  keys?: number;
  /** How many heads share one of keys. */
  group?: number;
  causal?: boolean;
  masked?: boolean;
  byParts?: boolean;
}

/** `lengths` is [batch, heads, queries, size]. */
export function attention(id: string, [batch, heads, queries, size]: number[], options: Attention = {}) {
  const { keys = queries, group = 1, causal, masked, byParts, ...extras } = options;
  const make = ([batch, keyHeads, queries, keys, cut]: number[]) => {
    // Some peers have no other heads.
    const size = Math.ceil(cut / 8) * 8;
    const [q, k] = [
      [batch, keyHeads * group, queries, size],
      [batch, keyHeads, keys, size],
    ];
    const title = `${q.join() === k.join() ? show(q) : show(q, k)}${causal ? " causal" : ""}${masked ? " masked" : ""}`;
    const unit = teraflops(sizeOf(q) * keys * (causal ? 1 : 2));
    const shapes = [q, k, k, ...(masked ? [[queries, keys]] : [])];
    return work(title, unit, { op: "attention", causal, byParts }, shapes, q, extras.half);
  };
  return row(
    `${byParts ? "parts" : "attention"}-${id}`,
    [batch, heads / group, queries, keys, size],
    make,
    extras,
  );
}

/** Attention, and the same by `matmul` and `softmax`. */
export function attentionAndParts(id: string, lengths: number[], options: Attention = {}) {
  return [
    attention(id, lengths, { ...options, rival: `parts-${id}` }),
    attention(id, lengths, { ...options, byParts: true }),
  ];
}

const slide = (length: number, window: number, stride: number) => Math.floor((length - window) / stride) + 1;

/** The kernel is square, or flat on an image of one row. Padding keeps the size, unless it is given. */
export function conv(
  id: string,
  image: number[],
  outs: number | "depthwise",
  side: number | "whole",
  { stride = 1, padding = side === "whole" ? 1 : side >> 1 } = {},
) {
  const depthwise = outs === "depthwise";
  return row(`${depthwise ? "depthwise" : "conv"}-${id}`, [depthwise ? image[1] : outs, ...image], (cut) => {
    const [outs, batch, channels, height, width] = cut;
    const kernel = side === "whole" ? [height, width] : [height === 1 ? 1 : side, side];
    const pads: [number, number] = [height === 1 ? 0 : padding, padding];
    const groups = depthwise ? channels : 1;
    const shapes = [cut.slice(1), [outs, channels / groups, ...kernel]];
    const output = [
      batch,
      outs,
      ...[height, width].map((n, axis) => slide(n + 2 * pads[axis], kernel[axis], stride)),
    ];
    const title = `${show(...shapes)}${stride > 1 ? ` stride ${stride}` : ""}`;
    const unit = teraflops(sizeOf(output) * sizeOf(shapes[1].slice(1)));
    return work(
      title,
      unit,
      { op: "conv2d", stride: [stride, stride], padding: pads, groups },
      shapes,
      output,
    );
  });
}

export const maxPool = (id: string, image: number[], size: number, stride: number) =>
  streaming(`pool-${id}`, image, { op: "maxPool", size: [size, size], stride: [stride, stride] }, (cut) => [
    cut,
    cut.map((length, axis) => (axis < 2 ? length : slide(length, size, stride))),
  ]);

export const softmax = (id: string, shape: number[]) =>
  streaming(`softmax-${id}`, shape, { op: "softmax" }, (cut) => [cut, cut]);

export const layerNorm = (id: string, shape: number[]) =>
  streaming(`norm-${id}`, shape, { op: "layerNorm" }, (cut) => [cut, [cut[1]], [cut[1]], cut]);

export const rmsNorm = (id: string, shape: number[]) =>
  streaming(`norm-${id}`, shape, { op: "rmsNorm" }, (cut) => [cut, [cut[1]], cut]);

export const cumsum = (id: string, shape: number[], axis: number) =>
  streaming(`cumsum-${id}`, shape, { op: "cumsum", axis }, (cut) => [cut, cut]);

export const argmax = (id: string, shape: number[]) =>
  streaming(`argmax-${id}`, shape, { op: "argmax" }, (cut) => [cut, [cut[0]]]);

export const topk = (id: string, shape: number[], k: number) =>
  streaming(`topk-${id}`, [...shape, k], { op: "topk" }, (cut) => [cut.slice(0, 2), [cut[0], cut[2]]]);

export const transpose = (id: string, shape: number[], axes: number[]) =>
  streaming(`transpose-${id}`, shape, { op: "transpose", axes }, (cut) => [
    cut,
    axes.map((axis) => cut[axis]),
  ]);

export const take = (id: string, table: number[], count: number) =>
  row(`take-${id}`, [...table, count], ([rows, width, count]) => {
    const [shapes, output] = [
      [[rows, width], [count]],
      [count, width],
    ];
    return work(show(...shapes), bandwidth([output, output]), { op: "take" }, shapes, output);
  });

/** `write` gives the formula, then the shapes of its inputs, which all have as many axes. */
export const formula = (
  id: string,
  lengths: number[],
  write: (...lengths: number[]) => [Formula, ...number[][]],
) =>
  row(id, lengths, (cut) => {
    const [formula, ...shapes] = write(...cut);
    const { shape } = evaluate(formula, lazily, (index) => ({ shape: shapes[index], at: () => NaN }));
    return work(show(...shapes), bandwidth([...shapes, shape]), { op: "formula", formula }, shapes, shape);
  });
