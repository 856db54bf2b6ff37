// Freed buffers are reused under a cap, and the rest are destroyed.

import { expect } from "chai";
import { KiB, MiB, pattern, range, readU32, u32 } from "../support/bytes.js";
import { openContext, openSpied, statsSince } from "../support/contexts.js";
import { Usage } from "../support/host.js";
import { scaler } from "../support/kernels.js";

describe("the pool", () => {
  it("hands a freed buffer to the next request of its size class", async () => {
    const gpu = await openContext();
    gpu.buffer(pattern(1000)).dispose();
    const since = statsSince(gpu);
    gpu.buffer(pattern(996)).dispose();
    gpu.buffer(pattern(1000)).dispose();
    expect(since().buffersCreated).to.equal(0);
    gpu.buffer(pattern(100_000));
    expect(since().buffersCreated).to.equal(1);
  });

  it("moves bytes between live and pooled, and remembers the peak", async () => {
    const gpu = await openContext();
    const buffer = gpu.buffer(pattern(100_000));
    const { liveBytes } = gpu.stats();
    expect(liveBytes).to.be.within(100_000, 200_000);
    expect(gpu.stats()).to.include({ pooledBytes: 0, peakBytes: liveBytes });
    buffer.dispose();
    await gpu.sync();
    expect(gpu.stats()).to.include({ liveBytes: 0, pooledBytes: liveBytes, peakBytes: liveBytes });
  });

  it("takes a buffer that is disposed twice only once", async () => {
    const gpu = await openContext();
    const first = gpu.buffer(u32(1));
    first.dispose();
    const second = gpu.buffer(u32(2));
    first.dispose();
    first[Symbol.dispose]();
    const third = gpu.buffer(u32(3));
    expect([await readU32(second), await readU32(third)]).to.deep.equal([[2], [3]]);
  });

  it("destroys what does not fit under poolBytes", async () => {
    const { gpu, spy } = await openSpied({ poolBytes: 256 * KiB });
    const buffers = range(10).map(() => gpu.buffer(pattern(64 * KiB)));
    for (const buffer of buffers) buffer.dispose();
    await gpu.sync();
    expect(gpu.stats().pooledBytes).to.equal(256 * KiB);
    expect(spy.alive("buffer").filter(({ size }) => size === 64 * KiB)).to.have.length(4);
  });

  it("destroys each of 200 large buffers at once when its cap is 0", async () => {
    const { gpu, spy } = await openSpied({ poolBytes: 0 });
    for (let i = 0; i < 200; i++) gpu.buffer(2 * MiB).dispose();
    const large = spy.created.filter(({ size }) => size >= 2 * MiB);
    expect(large.map(({ destroyed }) => destroyed)).to.deep.equal(Array(200).fill(1));
    expect(gpu.stats()).to.include({ liveBytes: 0, pooledBytes: 0 });
  });

  it("destroys a buffer that pending work uses only after the submit", async () => {
    const { gpu, spy } = await openSpied({ poolBytes: 0 });
    const scale = await scaler(gpu);
    const [x, y] = [gpu.buffer(new Uint32Array(1024).fill(3)), gpu.buffer(8)];
    const physical = spy.created.find(({ size }) => size === 4096);
    scale(x, y, 2);
    x.dispose();
    expect(physical.destroyed).to.equal(0);
    expect(await readU32(y)).to.deep.equal([6, 6]);
    expect(physical.destroyed).to.equal(1);
  });

  it("does not let buffers that await destruction pile up in one batch", async () => {
    const { gpu, spy } = await openSpied({ poolBytes: 0, maxBatch: 100_000 });
    const sink = gpu.buffer(4);
    let most = 0;
    for (let i = 0; i < 16; i++) {
      const buffer = gpu.buffer(64 * MiB);
      buffer.copyTo(sink, { size: 4 });
      buffer.dispose();
      most = Math.max(most, spy.alive("buffer").filter(({ size }) => size >= 64 * MiB).length);
    }
    expect(most).to.be.at.most(8);
    await gpu.sync();
  });

  describe("under a loop whose temporaries pass the default cap", () => {
    // Nothing touches these buffers, so they cost no real memory.
    const turn = (gpu, size = 128 * MiB) => gpu.scope(() => void range(6).map(() => gpu.buffer(size)));
    const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

    it("makes no buffer from the third turn on, with or without awaits, and shrinks afterwards", async () => {
      const { gpu, spy } = await openSpied();
      await gpu.sync();
      turn(gpu);
      expect(gpu.stats().pooledBytes).to.equal(512 * MiB);
      turn(gpu);
      const since = statsSince(gpu);
      for (let i = 0; i < 10; i++) {
        turn(gpu);
        if (i >= 5) await gpu.sync();
      }
      expect(since().buffersCreated).to.equal(0);
      expect(gpu.stats().pooledBytes).to.equal(768 * MiB);
      while (gpu.stats().pooledBytes > 512 * MiB) await pause(50);
      expect(spy.alive("buffer").filter(({ size }) => size === 128 * MiB)).to.have.length(4);
    });

    it("makes room at once when other sizes are needed", async () => {
      const gpu = await openContext();
      range(3).forEach(() => turn(gpu));
      range(5).map(() => gpu.buffer(64 * MiB));
      expect(gpu.stats().pooledBytes).to.equal(512 * MiB);
    });

    it("holds to a cap that was asked for", async () => {
      const gpu = await openContext({ poolBytes: 512 * MiB });
      range(3).forEach(() => turn(gpu));
      expect(gpu.stats().pooledBytes).to.equal(512 * MiB);
    });
  });

  it("reuses read staging", async () => {
    const { gpu, spy } = await openSpied();
    const buffer = gpu.buffer(pattern(1000));
    const staging = () => spy.created.filter(({ usage }) => usage & Usage.MAP_READ).length;
    const before = staging();
    for (let i = 0; i < 20; i++) await buffer.read();
    expect(staging() - before).to.equal(1);
  });
});
