// Makes and compares test data.

import { expect } from "chai";

export const KiB = 1024;
export const MiB = 1024 * KiB;
export const PAGE = 64 * KiB;

export const u32 = (...values) => new Uint32Array(values);
export const f32 = (...values) => new Float32Array(values);
export const u8 = (...values) => new Uint8Array(values);

export const range = (length) => Array.from({ length }, (_, index) => index);

export const readU8 = async (buffer) => [...(await buffer.read())];
export const readU32 = async (buffer) => [...(await buffer.read(Uint32Array))];
export const readF32 = async (buffer) => [...(await buffer.read(Float32Array))];

/** Bytes that are never zero and have no short period, so a gap or a shift shows. */
export function pattern(length, salt = 0) {
  const bytes = new Uint8Array(length);
  for (let i = 0; i < length; i++) {
    bytes[i] = 1 + ((Math.imul(i + 1 + salt * 7919, 0x9e3779b1) >>> 8) % 255);
  }
  return bytes;
}

export function bytesOf(data) {
  return ArrayBuffer.isView(data)
    ? new Uint8Array(data.buffer, data.byteOffset, data.byteLength)
    : new Uint8Array(data);
}

/** Like `deep.equal`, but fast on megabytes, and it names the first byte that differs. */
export function expectBytes(actual, expected, what = "bytes") {
  const [got, wanted] = [bytesOf(actual), bytesOf(expected)];
  expect(got.length, `${what}: length`).to.equal(wanted.length);
  for (let i = 0; i < got.length; i++) {
    if (got[i] !== wanted[i]) {
      expect.fail(`${what}: byte ${i} of ${got.length} is ${got[i]}, not ${wanted[i]}`);
    }
  }
}

/** A view of a memory that has grown since. */
export function detachedView() {
  const memory = new WebAssembly.Memory({ initial: 1 });
  const view = new Uint8Array(memory.buffer, 0, 16);
  memory.grow(1);
  return view;
}
