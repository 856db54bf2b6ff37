// Small kernels that many tests share.

import { expect } from "chai";
import { f32, readF32 } from "./bytes.js";

/** A kernel that runs `body` once for each index `i` of the array `over`. */
export function forEach(over, declarations, body) {
  return `${declarations}
    @compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3u) {
      let i = id.x;
      if (i < arrayLength(&${over})) { ${body} }
    }`;
}

/** A kernel of one thread, with an array `out` of `type` at group 0, binding 0. */
export function once(declarations, body, type = "u32") {
  return `${declarations}
    @group(0) @binding(0) var<storage, read_write> out: array<${type}>;
    @compute @workgroup_size(1) fn main() { ${body} }`;
}

export const ADD = forEach(
  "sum",
  `@group(0) @binding(0) var<storage, read> a: array<f32>;
   @group(0) @binding(1) var<storage, read> b: array<f32>;
   @group(0) @binding(2) var<storage, read_write> sum: array<f32>;`,
  "sum[i] = a[i] + b[i];",
);

export const INCREMENT = forEach(
  "data",
  `@group(0) @binding(0) var<storage, read_write> data: array<u32>;
   @group(0) @binding(1) var<uniform> amount: u32;`,
  "data[i] += amount;",
);

export const SCALE = forEach(
  "dst",
  `@group(0) @binding(0) var<storage, read> src: array<u32>;
   @group(0) @binding(1) var<storage, read_write> dst: array<u32>;
   @group(0) @binding(2) var<uniform> factor: u32;`,
  "dst[i] = src[i] * factor;",
);

/** `increment(data, amount)`, on every word of a buffer. */
export async function incrementer(gpu, options) {
  const kernel = await gpu.kernel(INCREMENT, options);
  return (data, amount = 1) => kernel.run({ data, amount }, data.byteLength / 4);
}

/** `scale(src, dst, factor)`, on every word of `dst`. */
export async function scaler(gpu, options) {
  const kernel = await gpu.kernel(SCALE, options);
  return (src, dst, factor) => kernel.run({ src, dst, factor }, dst.byteLength / 4);
}

export async function expectWorking(gpu) {
  const add = await gpu.kernel(ADD);
  const [a, b, sum] = [gpu.buffer(f32(1, 2)), gpu.buffer(f32(3, 4)), gpu.buffer(8)];
  add.run({ a, b, sum }, 2);
  expect(await readF32(sum)).to.deep.equal([4, 6]);
  for (const object of [add, a, b, sum]) object.dispose();
}
