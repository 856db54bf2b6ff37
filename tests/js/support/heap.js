// Measures and grows the runtime's wasm memory, and drives the garbage collector.

import { expect } from "chai";
import { PAGE } from "./bytes.js";
import { afterTest } from "./cleanup.js";
import { host } from "./host.js";
import { turn } from "./promises.js";

export function wasmBytes(gpu) {
  const pointer = gpu.memory.alloc(1);
  const { byteLength } = gpu.memory.viewRawBytes(pointer, 1).buffer;
  gpu.memory.free(pointer);
  return byteLength;
}

/**
 * Allocates until the memory grows, and holds the blocks until the test ends. All tests share one
 * wasm instance, so without this, room left by an earlier test would hide growth.
 */
export function growWasm(gpu) {
  const before = wasmBytes(gpu);
  const blocks = [];
  afterTest(() => blocks.forEach((pointer) => gpu.memory.free(pointer)));
  while (wasmBytes(gpu) === before) blocks.push(gpu.memory.alloc(PAGE));
  return wasmBytes(gpu);
}

/** Collects, and lets finalizers run. */
export async function collect() {
  for (let round = 0; round < 3; round++) {
    await turn();
    await host.gc();
    await turn();
  }
}

export async function collectUntil(done) {
  for (let round = 0; round < 20 && !done(); round++) await collect();
  expect(done(), `after collecting: ${done}`).to.equal(true);
}
