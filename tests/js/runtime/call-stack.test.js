// The call stack gathers arguments, then stores them in wasm memory at once.

import { expect } from "chai";
import { expectBytes, PAGE, pattern, u32, u8 } from "../support/bytes.js";
import { openContext } from "../support/contexts.js";
import { throwsCode } from "../support/errors.js";

/** Another module's memory and allocator. Each allocation grows the memory, as a malloc may. */
function foreignModule() {
  const raw = new WebAssembly.Memory({ initial: 1 });
  const live = new Set();
  const allocator = {
    alloc(size) {
      const pointer = raw.grow(Math.ceil(size / PAGE) + 1) * PAGE;
      live.add(pointer);
      return pointer;
    },
    free(pointer) {
      expect(live.delete(pointer), `free of ${pointer}`).to.equal(true);
    },
  };
  return { raw, live, allocator };
}

describe("a call stack", () => {
  let gpu;

  beforeEach(async () => {
    gpu = await openContext();
  });

  it("stores each type of value, and shows them only after the commit", () => {
    const { raw, allocator } = foreignModule();
    const stack = gpu.attachMemory(raw).callStack(allocator);
    const at = stack.allocRawBytes(24);
    stack.storeI32(at, -2);
    stack.storeU32(at + 4, 0xffffffff);
    stack.storeF64(at + 8, 0.1);
    stack.storeF32(at + 16, 1.5);
    stack.storeRawBytes(at + 20, u8(1, 2, 3));
    const view = () => new DataView(raw.buffer, stack.ptrFromOffset(at), 24);
    expectBytes(view(), new Uint8Array(24));
    stack.commitToWasmMemory();
    expect(view().getInt32(0, true)).to.equal(-2);
    expect(view().getUint32(4, true)).to.equal(0xffffffff);
    expect(view().getFloat64(8, true)).to.equal(0.1);
    expect(view().getFloat32(16, true)).to.equal(1.5);
    expect(view().getUint32(20, true)).to.equal(0x030201);
  });

  it("keeps earlier values as it grows, and frees the blocks it leaves", () => {
    const { raw, live, allocator } = foreignModule();
    const memory = gpu.attachMemory(raw);
    const stack = memory.callStack(allocator);
    const sizes = [3, 100, 5000, 200_000];
    const offsets = sizes.map((size) => {
      const offset = stack.allocRawBytes(size);
      stack.storeRawBytes(offset, pattern(size, size));
      stack.commitToWasmMemory();
      return offset;
    });
    sizes.forEach((size, i) => {
      expectBytes(memory.loadRawBytes(stack.ptrFromOffset(offsets[i]), size), pattern(size, size));
    });
    stack.dispose();
    stack.dispose();
    expect([...live]).to.deep.equal([]);
  });

  it("uses the runtime's allocator in the runtime's memory", () => {
    const stack = gpu.memory.callStack();
    const offset = stack.allocRawBytes(5000);
    stack.storeRawBytes(offset, pattern(5000));
    stack.commitToWasmMemory();
    expectBytes(gpu.memory.loadRawBytes(stack.ptrFromOffset(offset), 5000), pattern(5000));
  });

  it("commits only as many bytes as it is told to", () => {
    const { raw, allocator } = foreignModule();
    const stack = gpu.attachMemory(raw).callStack(allocator);
    const at = stack.allocRawBytes(8);
    stack.storeRawBytes(at, u32(1, 2));
    stack.commitToWasmMemory(at + 4);
    expectBytes(new Uint8Array(raw.buffer, stack.ptrFromOffset(at), 8), u32(1, 0));
  });

  it("starts again from the same place after a reset", () => {
    const stack = gpu.memory.callStack();
    const first = stack.allocRawBytes(16);
    expect(stack.allocRawBytes(16)).to.be.at.least(first + 16);
    stack.reset();
    expect(stack.allocRawBytes(16)).to.equal(first);
  });

  it("lets its allocator call back into the context", () => {
    const allocator = {
      alloc: (size) => gpu.memory.alloc(size),
      free: (pointer) => gpu.memory.free(pointer),
    };
    const stack = gpu.memory.callStack(allocator);
    stack.allocRawBytes(8);
    const offset = stack.allocRawBytes(100_000);
    stack.storeU32(offset, 7);
    stack.commitToWasmMemory();
    expectBytes(gpu.memory.loadRawBytes(stack.ptrFromOffset(offset), 4), u32(7));
  });

  it("refuses bad sizes, offsets and values", () => {
    const stack = gpu.memory.callStack();
    const at = stack.allocRawBytes(8);
    for (const bad of [-1, 1.5, NaN]) {
      throwsCode("invalid-argument", () => stack.allocRawBytes(bad));
      throwsCode("invalid-argument", () => stack.storeI32(bad, 0));
      throwsCode("invalid-argument", () => stack.storeU32(at, bad));
    }
    throwsCode("invalid-argument", () => stack.storeI32(at, 2 ** 31));
    throwsCode("out-of-range", () => stack.storeF64(at + 4, 0));
    throwsCode("out-of-range", () => stack.storeRawBytes(at, pattern(PAGE)));
    throwsCode("out-of-range", () => stack.commitToWasmMemory(PAGE));
    stack.dispose();
    throwsCode("disposed", () => stack.allocRawBytes(4));
  });

  it("needs an allocator in an attached memory", () => {
    const memory = gpu.attachMemory(foreignModule().raw);
    throwsCode("invalid-argument", () => memory.callStack(), /allocator/);
  });
});
