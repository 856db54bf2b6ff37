// Reference ranges and random numbers.

import { isFloat } from "./dtypes.js";
import { add, cos, log, mul, neg, sqrt } from "./elementwise.js";
import { count, Tensor } from "./tensor.js";
import { ULP } from "./tolerances.js";

export function arange(start, stop, step = 1, dtype) {
  if (stop === undefined) [start, stop] = [0, start];
  const length = Math.max(Math.ceil((stop - start) / step), 0);
  dtype ??= [start, stop, step].every(Number.isInteger) ? "int32" : "float32";
  const places = Array.from({ length }, (_, i) => i);
  if (isFloat(dtype)) return add(mul(Tensor.of(places, [length], "float32"), step), start);
  const [first, second] = [start, start + step].map(Math.trunc);
  const values = places.map((i) => first + i * (second - first));
  return Tensor.of(values, [length], dtype);
}

export function linspace(start, stop, length = 50, endpoint = true) {
  const [result, steps] = [new Tensor([length], "float32"), Math.max(length - endpoint, 1)];
  const slack = 2 * ULP * Math.max(Math.abs(start), Math.abs(stop));
  for (let i = 0; i < length; i++) {
    if (i % steps === 0) result.set(i, Math.fround(i ? stop : start), 0);
    else result.set(i, start + ((stop - start) * i) / steps, slack);
  }
  return result;
}

export function eye(rows, columns = rows, k = 0, dtype = "float32") {
  const at = (_, i) => Number(i % columns === Math.floor(i / columns) + k);
  return Tensor.of(Array.from({ length: rows * columns }, at), [rows, columns], dtype);
}

/** The last step of MurmurHash3. */
function murmur(x) {
  x = Math.imul(x ^ (x >>> 16), 0x85ebca6b);
  x = Math.imul(x ^ (x >>> 13), 0xc2b2ae35);
  return x ^ (x >>> 16);
}

/** The first output of SplitMix64. */
function splitMix(seed) {
  const step = (bits, shift, factor) => BigInt.asUintN(64, (bits ^ (bits >> shift)) * factor);
  const start = BigInt.asUintN(64, seed + 0x9e3779b97f4a7c15n);
  return step(step(step(start, 30n, 0xbf58476d1ce4e5b9n), 27n, 0x94d049bb133111ebn), 31n, 1n);
}

/** These are the numbers of the first release, which a seed must go on giving. */
function uniform(shape, seed) {
  const [low, high] = [0n, 32n].map((shift) => Number(BigInt.asUintN(32, splitMix(seed) >> shift)));
  const at = (_, i) => (murmur(murmur((murmur(i) + low) | 0) ^ high) >>> 8) / 2 ** 24;
  return Tensor.of(Array.from({ length: count(shape) }, at), shape, "float32");
}

export const rand = (shape, { seed }) => uniform(shape, BigInt(seed));

export function randn(shape, { seed }) {
  const [u, v] = [62n, 61n].map((bit) => uniform(shape, BigInt(seed) ^ (1n << bit)));
  return mul(sqrt(mul(log(add(neg(u), 1)), -2)), cos(mul(v, 2 * Math.PI)));
}
