// Reads see the moment they were asked for, cost one wait, and copy once.

import { expect } from "chai";
import { expectBytes, MiB, pattern, range, readU32, u32 } from "../support/bytes.js";
import { openContext, openSpied } from "../support/contexts.js";
import { rejectsCode, throwsCode } from "../support/errors.js";
import { countWaits } from "../support/gates.js";
import { growWasm, wasmBytes } from "../support/heap.js";
import { expectWorking, incrementer } from "../support/kernels.js";

describe("a read", () => {
  it("sees the buffer as it was at the call", async () => {
    const gpu = await openContext();
    const buffer = gpu.buffer(u32(1));
    const first = readU32(buffer);
    buffer.write(u32(2));
    const second = readU32(buffer);
    buffer.dispose();
    gpu.buffer(u32(3));
    expect(await Promise.all([first, second])).to.deep.equal([[1], [2]]);
  });

  it("leaves the context usable while it is pending", async () => {
    const gpu = await openContext();
    const increment = await incrementer(gpu);
    const [a, b] = [gpu.buffer(u32(1)), gpu.buffer(4)];
    const pending = readU32(a);
    b.write(u32(9));
    increment(b);
    expect(gpu.stats().dispatches).to.equal(1);
    expect([await pending, await readU32(b)]).to.deep.equal([[1], [10]]);
  });

  it("gets its own bytes among 16 at once", async () => {
    const gpu = await openContext();
    for (const round of [0, 100]) {
      const data = range(16).map((i) => new Uint8Array([4, 4096, 12][i % 3]).fill(round + i));
      const results = await Promise.all(data.map((bytes) => gpu.buffer(bytes).read()));
      results.forEach((bytes, i) => expectBytes(bytes, data[i], `read ${i}`));
    }
  });

  it("returns an array that owns exactly its bytes", async () => {
    const gpu = await openContext();
    const first = await gpu.buffer(u32(1, 2, 3)).read(Uint32Array, 4);
    await gpu.buffer(u32(4, 5, 6)).read();
    growWasm(gpu);
    expect([...new Uint32Array(first.buffer)]).to.deep.equal([2, 3]);
  });

  it("costs one wait after 100 dispatches", async () => {
    const { gpu, spy } = await openSpied();
    const increment = await incrementer(gpu);
    const data = gpu.buffer(4);
    const outcome = await countWaits(spy, () => {
      for (let i = 0; i < 100; i++) increment(data);
      return readU32(data);
    });
    expect(outcome).to.deep.equal({ waits: 1, result: [100] });
  });

  it("shares one wait with the reads started beside it", async () => {
    const { gpu, spy } = await openSpied();
    const buffers = range(8).map((i) => gpu.buffer(u32(i)));
    const outcome = await countWaits(spy, () => Promise.all(buffers.map(readU32)));
    expect(outcome).to.deep.equal({ waits: 1, result: range(8).map((i) => [i]) });
  });

  it("moves 64 MiB up and down without passing through wasm memory", async () => {
    const gpu = await openContext();
    const before = growWasm(gpu);
    const data = new Uint32Array(16 * MiB);
    for (let i = 0; i < data.length; i++) data[i] = i + 1;
    const buffer = gpu.buffer(data);
    const target = new Uint32Array(data.length);
    for (let round = 0; round < 10; round++) {
      target.fill(0);
      await buffer.readInto(target);
      let wrong = 0;
      for (let i = 0; i < data.length; i++) if (target[i] !== data[i]) wrong += 1;
      expect(wrong).to.equal(0);
    }
    expect((await buffer.read(Uint32Array)).at(-1)).to.equal(data.length);
    expect(wasmBytes(gpu) - before).to.be.below(MiB);
  });

  it("rejects when its target is detached meanwhile", async () => {
    const gpu = await openContext();
    const target = new Uint8Array(16);
    const read = gpu.buffer(pattern(16)).readInto(target);
    structuredClone(target.buffer, { transfer: [target.buffer] });
    await rejectsCode("invalid-argument", read, /detached/);
    await expectWorking(gpu);
  });

  it("is refused before any GPU work when allowReadback is false", async () => {
    const { gpu, spy } = await openSpied({ allowReadback: false });
    const increment = await incrementer(gpu);
    const data = gpu.buffer(u32(1));
    const pointer = gpu.memory.alloc(4);
    increment(data);
    spy.reset();
    throwsCode("invalid-state", () => data.read(), "allowReadback");
    throwsCode("invalid-state", () => data.readInto(u32(0)));
    throwsCode("invalid-state", () => gpu.memory.download(data, 0, pointer, 4));
    throwsCode("invalid-state", () => gpu.record((sequence) => sequence.download(data, u32(0))));
    expect(spy.called()).to.deep.equal([]);
    await gpu.sync();
    expect(spy.count("dispatchWorkgroups")).to.equal(1);
  });
});
