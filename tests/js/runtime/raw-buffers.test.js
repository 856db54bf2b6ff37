// GPUBuffers that go out to the caller, and come in from the caller.

import { expect } from "chai";
import { pattern, readU32, readU8, u32, u8 } from "../support/bytes.js";
import { openAdopted, openDevice, readRaw } from "../support/contexts.js";
import { rejectsCode, throwsCode } from "../support/errors.js";
import { collectUntil } from "../support/heap.js";
import { Usage } from "../support/host.js";
import { expectWorking, INCREMENT, incrementer, SCALE, scaler } from "../support/kernels.js";

const GENERAL = Usage.STORAGE | Usage.COPY_SRC | Usage.COPY_DST;

describe("raw buffers", () => {
  let gpu, spy, device;

  beforeEach(async () => {
    ({ gpu, spy, device } = await openAdopted());
  });

  function rawBuffer(data, usage = GENERAL) {
    const buffer = device.createBuffer({ size: data.byteLength, usage, mappedAtCreation: true });
    new data.constructor(buffer.getMappedRange()).set(data);
    buffer.unmap();
    return buffer;
  }

  describe("an exported buffer", () => {
    it("has zeros past its end, whatever the pool or a kernel left there", async () => {
      const makers = [
        () => gpu.buffer(1200),
        () => gpu.buffer(new Uint8Array(1201)),
        () => gpu.zeros([301]).realize().buffer,
        () => gpu.tensor([1]).sub(1).realize().buffer,
      ];
      for (const make of makers) {
        for (const size of [256, 2048]) gpu.scope(() => gpu.buffer(size).fill(42));
        const words = await readRaw(device, make().gpuBuffer);
        expect(words.filter((word) => word !== 0)).to.deep.equal([]);
      }
    });

    it("serves every use, and is the same object each time", () => {
      const buffer = gpu.buffer(10);
      const all = GENERAL | Usage.UNIFORM | Usage.VERTEX | Usage.INDEX | Usage.INDIRECT;
      expect(buffer.gpuBuffer.usage & all).to.equal(all);
      expect(buffer.gpuBuffer.size).to.be.at.least(10);
      expect(buffer.gpuBuffer).to.equal(buffer.gpuBuffer);
    });

    it("holds zeros when it was made by size from pooled memory", async () => {
      gpu.buffer(pattern(8)).dispose();
      expect(await readRaw(device, gpu.buffer(8).gpuBuffer, 8)).to.deep.equal([0, 0]);
    });

    it("shows the caller's own writes to later work", async () => {
      const increment = await incrementer(gpu);
      gpu.buffer(pattern(8)).dispose();
      const buffer = gpu.buffer(8);
      device.queue.writeBuffer(buffer.gpuBuffer, 4, u32(5));
      increment(buffer);
      expect(await readU32(buffer)).to.deep.equal([1, 6]);
    });

    it("is destroyed by dispose, and never pooled", async () => {
      const buffer = gpu.buffer(u32(1));
      const raw = buffer.gpuBuffer;
      buffer.dispose();
      await gpu.sync();
      expect(spy.recordOf(raw).destroyed).to.equal(1);
      expect(gpu.stats().pooledBytes).to.equal(0);
      expect(gpu.buffer(u32(2)).gpuBuffer).not.to.equal(raw);
    });

    it("outlives its wrapper when that is only collected", async () => {
      let collected = false;
      const registry = new FinalizationRegistry(() => (collected = true));
      const raw = (() => {
        const buffer = gpu.buffer(u32(7));
        registry.register(buffer, undefined, registry);
        return buffer.gpuBuffer;
      })();
      await collectUntil(() => collected && gpu.stats().liveBytes === 0);
      registry.unregister(registry);
      gpu.buffer(u32(8));
      expect(await readRaw(device, raw, 4)).to.deep.equal([7]);
    });

    it("is the same storage when it is imported again", async () => {
      const kernel = await gpu.kernel(SCALE);
      const buffer = gpu.buffer(u32(3));
      const again = gpu.importBuffer(buffer.gpuBuffer);
      throwsCode("invalid-argument", () => kernel.run({ src: buffer, dst: again, factor: 2 }, 1));
      again.write(u32(4));
      again.dispose();
      expect(await readU32(buffer)).to.deep.equal([4]);
    });
  });

  describe("an imported buffer", () => {
    it("is worked on in place, with no copy", async () => {
      const increment = await incrementer(gpu);
      const raw = rawBuffer(u32(1, 2, 3));
      const buffer = gpu.importBuffer(raw);
      expect(buffer.byteLength).to.equal(12);
      increment(buffer, 10);
      buffer.write(u8(99), 4);
      gpu.flushCommands();
      expect(await readRaw(device, raw)).to.deep.equal([11, 99, 13]);
      expect(buffer.gpuBuffer).to.equal(raw);
    });

    it("is neither destroyed nor pooled by us", async () => {
      const raw = rawBuffer(new Uint32Array(64).fill(1));
      gpu.importBuffer(raw).dispose();
      gpu.buffer(pattern(256));
      gpu.importBuffer(raw);
      gpu.dispose();
      expect(await readRaw(device, raw, 4)).to.deep.equal([1]);
      expect(spy.recordOf(raw).destroyed).to.equal(0);
    });

    it("keeps program order across two imports of it", async () => {
      const scale = await scaler(gpu);
      const raw = rawBuffer(u32(1));
      const [first, second, out] = [gpu.importBuffer(raw), gpu.importBuffer(raw), gpu.buffer(4)];
      scale(first, out, 2);
      second.write(u32(5));
      expect([await readU32(out), await readU32(first)]).to.deep.equal([[2], [5]]);
    });

    it("keeps program order when it is disposed and imported again in one batch", async () => {
      const scale = await scaler(gpu);
      const raw = rawBuffer(u32(1));
      const [first, out] = [gpu.importBuffer(raw), gpu.buffer(4)];
      scale(first, out, 2);
      first.dispose();
      gpu.importBuffer(raw).write(u32(5));
      expect(await readU32(out)).to.deep.equal([2]);
    });

    it("has its usage flags checked at each use", async () => {
      const kernel = await gpu.kernel(INCREMENT);
      const ours = gpu.buffer(u32(1, 1, 1));
      const without = (flag) => gpu.importBuffer(rawBuffer(u32(1, 1, 1), GENERAL & ~flag));
      const refused = (flag, call) => throwsCode("invalid-argument", call, flag);
      kernel.run({ data: ours, amount: 1 }, 1);
      refused("STORAGE", () => kernel.run({ data: without(Usage.STORAGE), amount: 1 }, 1));
      refused("UNIFORM", () => kernel.run({ data: ours, amount: without(0) }, 1));
      refused("INDIRECT", () => kernel.dispatch({ data: ours, amount: 1 }, { indirect: without(0) }));
      refused("COPY_SRC", () => without(Usage.COPY_SRC).read());
      refused("COPY_SRC", () => without(Usage.COPY_SRC).copyTo(ours));
      refused("COPY_DST", () => without(Usage.COPY_DST).write(u32(1)));
      refused("COPY_DST", () => ours.copyTo(without(Usage.COPY_DST)));
      expect(await readU32(ours)).to.deep.equal([2, 2, 2]);
    });

    it("is read at odd offsets with COPY_SRC alone", async () => {
      const buffer = gpu.importBuffer(rawBuffer(u8(1, 2, 3, 4), Usage.COPY_SRC));
      expect([...(await buffer.read(Uint8Array, 1, 2))]).to.deep.equal([2, 3]);
      expect(await readU8(buffer)).to.deep.equal([1, 2, 3, 4]);
    });

    it("fails a read, rather than give stale bytes, once its owner has destroyed it", async () => {
      await gpu.buffer(u32(77)).read();
      const raw = rawBuffer(u32(5));
      const buffer = gpu.importBuffer(raw);
      raw.destroy();
      await rejectsCode("validation", buffer.read());
      await expectWorking(gpu);
    });

    it("reports a write that is lost because its owner has destroyed it", async () => {
      const raw = rawBuffer(u32(5));
      const buffer = gpu.importBuffer(raw);
      await gpu.sync();
      raw.destroy();
      buffer.write(u32(6));
      await rejectsCode("validation", gpu.sync());
    });

    it("fails a read when it belongs to another device", async () => {
      const other = await openDevice();
      const buffer = gpu.importBuffer(other.createBuffer({ size: 4, usage: GENERAL }));
      await rejectsCode("validation", buffer.read());
      await expectWorking(gpu);
    });

    it("is refused while its owner has it mapped, and pending work survives", async () => {
      const increment = await incrementer(gpu);
      const raw = device.createBuffer({ size: 4, usage: GENERAL, mappedAtCreation: true });
      const [buffer, ours] = [gpu.importBuffer(raw), gpu.buffer(u32(1))];
      increment(ours);
      throwsCode("invalid-state", () => increment(buffer), /mapped/);
      raw.unmap();
      increment(buffer);
      expect([await readU32(ours), await readU32(buffer)]).to.deep.equal([[2], [1]]);
    });

    it("must be a GPUBuffer", () => {
      for (const value of [undefined, null, 4, {}, u32(1), gpu.buffer(4)]) {
        throwsCode("invalid-argument", () => gpu.importBuffer(value));
      }
    });
  });
});
