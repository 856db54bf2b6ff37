// The networks, written once on layers that each contender supplies, and their data.
import { nthSeed, randomFloats } from "../harness/random.js";

export type Network = { batch: number; classes: number } & (
  | { kind: "dense"; widths: number[] }
  /** A block for each width. One that widens also halves the sides. */
  | { kind: "resnet"; side: number; widths: number[] }
  | { kind: "transformer"; length: number; width: number; heads: number; layers: number }
);

export interface Data {
  shape: number[];
  data: Float32Array<ArrayBuffer> | Int32Array<ArrayBuffer>;
}

/** With `memory`, a trial's runs report the MiB that a step needs in place of their time. */
export type Job = Network & { params: Data[]; x: Data; labels: Data; memory: boolean };

export const RATE = 1e-3;
export const EPSILON = 1e-5;

/** Matrices are [in, out], and images and filters are laid out as in PyTorch. Tokens are rows. */
export interface Layers<T> {
  add(a: T, b: T): T;
  relu(x: T): T;
  /** By tanh. */
  gelu(x: T): T;
  linear(x: T, weight: T, bias: T): T;
  /** Padded by half the window. */
  conv(x: T, weight: T, stride: number): T;
  /** By the batch's own moments. */
  batchNorm(x: T, weight: T, bias: T): T;
  layerNorm(x: T, weight: T, bias: T): T;
  /** The mean of each channel. */
  pool(x: T): T;
  /** From ids [batch, length] to rows. */
  embed(ids: T, tokens: T, places: T): T;
  /** Causal, from rows that hold q, k and v side by side. */
  attention(qkv: T, shape: [batch: number, length: number, heads: number, dim: number]): T;
}

/** `next` gives the parameters in turn. It is told their shape and how they start. */
export function logitsOf<T>(
  net: Network,
  on: Layers<T>,
  input: T,
  next: (shape: number[], centre: number, reach: number) => T,
): T {
  const linear = (x: T, from: number, to: number, reach = from ** -0.5) =>
    on.linear(x, next([from, to], 0, reach), next([to], 0, 0));
  const affine = (width: number) => [next([width], 1, 0), next([width], 0, 0)] as const;
  const conv = (x: T, from: number, to: number, size: number, stride: number) =>
    on.batchNorm(on.conv(x, next([to, from, size, size], 0, from ** -0.5 / size), stride), ...affine(to));
  let [x, width] = [input, net.kind === "transformer" ? net.width : net.widths[0]];
  if (net.kind === "dense") {
    for (const to of net.widths.slice(1)) [x, width] = [on.relu(linear(x, width, to)), to];
  } else if (net.kind === "resnet") {
    x = on.relu(conv(x, 3, width, 3, 1));
    for (const to of net.widths) {
      const main = conv(on.relu(conv(x, width, to, 3, to === width ? 1 : 2)), to, to, 3, 1);
      [x, width] = [on.relu(on.add(main, to === width ? x : conv(x, width, to, 1, 2))), to];
    }
    x = on.pool(x);
  } else {
    x = on.embed(x, next([net.classes, width], 0, 1), next([net.length, width], 0, 1));
    for (let layer = 0; layer < net.layers; layer++) {
      const qkv = linear(on.layerNorm(x, ...affine(width)), width, 3 * width);
      x = on.add(
        linear(on.attention(qkv, [net.batch, net.length, net.heads, width / net.heads]), width, width),
        x,
      );
      const wide = on.gelu(linear(on.layerNorm(x, ...affine(width)), width, 4 * width));
      x = on.add(linear(wide, 4 * width, width), x);
    }
    x = on.layerNorm(x, ...affine(width));
  }
  return linear(x, width, net.classes, 0);
}

/** Gives `params` in turn. */
export function inTurn<T>(params: T[]): () => T {
  let at = 0;
  return () => params[at++];
}

export function jobOf(net: Network, memory: boolean): Job {
  let seed = 0;
  const floats = (shape: number[], centre = 0, reach = 1): Data => ({
    shape,
    data: randomFloats(
      shape.reduce((count, side) => count * side),
      nthSeed(++seed),
      centre,
      reach,
    ),
  });
  const classes = (shape: number[]) => ({
    shape,
    data: Int32Array.from(floats(shape, 0.5, 0.499).data, (share) => share * net.classes),
  });
  const params: Data[] = [];
  const nothing = new Proxy({} as Layers<unknown>, { get: () => () => {} });
  logitsOf(net, nothing, undefined, (...start) => params.push(floats(...start)));
  const x =
    net.kind === "transformer"
      ? classes([net.batch, net.length])
      : floats(net.kind === "dense" ? [net.batch, net.widths[0]] : [net.batch, 3, net.side, net.side]);
  return {
    ...net,
    params,
    x,
    labels: classes([net.kind === "transformer" ? x.data.length : net.batch]),
    memory,
  };
}
