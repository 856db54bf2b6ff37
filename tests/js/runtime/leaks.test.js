// Memory stays flat in long loops, and what is dropped without dispose() is reclaimed.

import { expect } from "chai";
import { KiB, MiB, pattern, range, readU32, u32 } from "../support/bytes.js";
import { openContext, openSpied } from "../support/contexts.js";
import { collect, collectUntil, growWasm, wasmBytes } from "../support/heap.js";
import { expectWorking, INCREMENT, incrementer, scaler } from "../support/kernels.js";

describe("memory", () => {
  it("stays flat over 1,000 rounds of allocate, dispatch, read and dispose", async () => {
    const { gpu, spy } = await openSpied();
    const scale = await scaler(gpu);
    const round = (i) => {
      const words = 4096 - (i % 50) * 64;
      const [input, output] = [gpu.buffer(new Uint32Array(words).fill(i)), gpu.buffer(4 * words)];
      scale(input, output, 2);
      const read = output.read(Uint32Array);
      input.dispose();
      output.dispose();
      return read.then((result) => expect(result.at(-1)).to.equal(2 * i));
    };
    const rounds = async (count) => {
      for (let i = 0; i < count; i += 10) await Promise.all(range(10).map((j) => round(i + j)));
      const { liveBytes, pooledBytes } = gpu.stats();
      return { liveBytes, pooledBytes, buffers: spy.alive("buffer").length };
    };
    const warm = await rounds(200);
    const heap = growWasm(gpu);
    expect(await rounds(1000)).to.deep.equal({ ...warm, liveBytes: 0 });
    expect(wasmBytes(gpu) - heap).to.be.at.most(64 * KiB);
  });

  it("stays flat when every dispatch binds a range that none bound before", async () => {
    const gpu = await openContext();
    const kernel = await gpu.kernel(INCREMENT);
    const buffer = gpu.buffer(MiB);
    const bindRanges = async (first, count) => {
      for (let i = first; i < first + count; i++) {
        kernel.run({ data: { buffer, size: 4 * i }, amount: 1 }, 1);
      }
      await gpu.sync();
    };
    await bindRanges(1, 10_000);
    const heap = growWasm(gpu);
    await bindRanges(10_001, 20_000);
    expect(wasmBytes(gpu) - heap).to.be.at.most(512 * KiB);
    expect([...(await buffer.read(Uint32Array, 0, 1))]).to.deep.equal([30_000]);
  });

  it("holds 100,000 live handles while the heap grows under their uploads", async () => {
    const gpu = await openContext();
    const { memory } = gpu;
    const buffer = gpu.buffer(16 * 100_000);
    const before = growWasm(gpu);
    for (let i = 0; i < 100_000; i++) {
      const pointer = memory.alloc(16);
      memory.view(Uint32Array, pointer, 4).set([i, i + 1, i + 2, i + 3]);
      if (i % 100 === 0) memory.upload(pointer, 16, buffer, 16 * i);
    }
    const words = await buffer.read(Uint32Array);
    expect(wasmBytes(gpu)).to.be.above(before);
    for (let i = 0; i < 100_000; i += 100) {
      expect([...words.subarray(4 * i, 4 * i + 4)]).to.deep.equal([i, i + 1, i + 2, i + 3]);
    }
  });

  it("holds 5,000 live buffers, and gives them all back", async () => {
    const gpu = await openContext({ poolBytes: 0 });
    const buffers = range(5000).map((i) => gpu.buffer(u32(i, i + 1)));
    for (let i = 0; i < 5000; i += 499) expect(await readU32(buffers[i])).to.deep.equal([i, i + 1]);
    for (const buffer of buffers) buffer.dispose();
    await gpu.sync();
    expect(gpu.stats()).to.include({ liveBytes: 0, pooledBytes: 0 });
  });

  it("is reclaimed from buffers, bound kernels and sequences that are dropped", async () => {
    const gpu = await openContext();
    const kernel = await gpu.kernel(INCREMENT);
    const litter = () => {
      const data = gpu.buffer(pattern(1000));
      kernel.bind({ data, amount: 1 }).run(1);
      gpu.record(() => kernel.run({ data, amount: 2 }, 1)).submit();
    };
    range(20).forEach(litter);
    expect(gpu.stats().liveBytes).to.be.at.least(20_000);
    await gpu.sync();
    await collectUntil(() => gpu.stats().liveBytes === 0);
    await expectWorking(gpu);
  });

  it("is not reclaimed from what a bound kernel or a sequence still uses", async () => {
    const gpu = await openContext();
    const increment = await incrementer(gpu);
    const [out, target] = [gpu.buffer(4), u32(0)];
    const amount = () => gpu.buffer(u32(5));
    const bound = (await gpu.kernel(INCREMENT)).bind({ data: out, amount: amount() });
    const ranged = (await gpu.kernel(INCREMENT)).bind({ data: out, amount: { buffer: amount() } });
    const sequence = ((input) =>
      gpu.record((recording) => {
        increment(input);
        recording.download(input, target);
      }))(gpu.buffer(u32(7)));
    await collect();
    range(4).forEach(() => gpu.buffer(u32(99)));
    bound.run(1);
    ranged.run(1);
    sequence.submit();
    await sequence.wait();
    expect([await readU32(out), [...target]]).to.deep.equal([[10], [8]]);
  });

  it("is not reclaimed twice from a disposed buffer whose wrapper is collected", async () => {
    const gpu = await openContext();
    range(10).forEach(() => gpu.buffer(4).dispose());
    const kept = range(10).map((i) => gpu.buffer(u32(i)));
    await collect();
    range(10).forEach(() => gpu.buffer(u32(99)));
    expect(await Promise.all(kept.map(readU32))).to.deep.equal(range(10).map((i) => [i]));
  });
});
