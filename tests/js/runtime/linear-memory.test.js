// Transfers between the GPU and wasm memory, the runtime's own and other modules'.

import { expect } from "chai";
import { expectBytes, f32, KiB, MiB, PAGE, pattern, range } from "../support/bytes.js";
import { readF32, readU32, u32, u8 } from "../support/bytes.js";
import { openContext, openSpied } from "../support/contexts.js";
import { throwsCode } from "../support/errors.js";
import { Gate } from "../support/gates.js";
import { growWasm } from "../support/heap.js";
import { host } from "../support/host.js";
import { scaler } from "../support/kernels.js";

function attached(gpu, shared) {
  const raw = new WebAssembly.Memory({ initial: 1, maximum: 2048, shared });
  return { memory: gpu.attachMemory(raw), pointer: 1024, grow: () => raw.grow((64 * MiB) / PAGE) };
}

/** Each gives a memory, a pointer to 16 KiB of it, and a way to make it grow. */
const MEMORIES = {
  "the runtime's own memory": (gpu) => ({
    memory: gpu.memory,
    pointer: gpu.memory.alloc(16 * KiB),
    grow: () => growWasm(gpu),
  }),
  "an attached memory": (gpu) => attached(gpu, false),
  "an attached shared memory": (gpu) => attached(gpu, true),
};

describe("linear memory", () => {
  for (const [name, open] of Object.entries(MEMORIES)) {
    describe(name, () => {
      let gpu, spy, memory, pointer, grow;

      beforeEach(async () => {
        ({ gpu, spy } = await openSpied());
        ({ memory, pointer, grow } = open(gpu));
      });

      it("gives borrowed views and owned loads", () => {
        memory.storeRawBytes(pointer, u32(1, 2));
        const owned = memory.loadRawBytes(pointer, 8);
        memory.view(Uint32Array, pointer + 4, 1)[0] = 9;
        expectBytes(memory.viewRawBytes(pointer, 8), u32(1, 9));
        grow();
        expectBytes(owned.buffer, u32(1, 2));
        expect(owned.buffer).to.be.instanceOf(ArrayBuffer);
      });

      it("keeps views and uploads right after it grows", async () => {
        memory.view(Float32Array, pointer, 4).set([1, 2, 3, 4]);
        grow();
        const buffer = gpu.buffer(16);
        memory.upload(pointer, 16, buffer);
        expect(await readF32(buffer)).to.deep.equal([1, 2, 3, 4]);
        expect(memory.view(Float32Array, pointer, 4)).to.deep.equal(f32(1, 2, 3, 4));
      });

      // Dawn for Node crashes on a view of shared memory.
      const copies = host.name === "node" && name.includes("shared");

      it(`hands writeBuffer ${copies ? "an unshared copy" : "a subarray"} of itself`, async () => {
        const buffer = gpu.buffer(8 * KiB);
        memory.storeRawBytes(pointer, pattern(8 * KiB));
        const sources = [];
        spy.hook("writeBuffer", (proceed, [, , data, offset = 0]) => {
          sources.push({ store: data.buffer ?? data, start: (data.byteOffset ?? 0) + offset });
          return proceed();
        });
        memory.upload(pointer, 8 * KiB, buffer);
        const [{ store, start }] = sources;
        if (copies) expect(store).to.be.instanceOf(ArrayBuffer);
        else expect([store === memory.viewRawBytes(pointer, 1).buffer, start]).to.deep.equal([true, pointer]);
        expectBytes(await buffer.read(), pattern(8 * KiB));
      });

      it("uploads and downloads odd ranges, and leaves their neighbours alone", async () => {
        const buffer = gpu.buffer(new Uint8Array(11).fill(255));
        memory.storeRawBytes(pointer, u8(...range(16)));
        memory.upload(pointer + 1, 6, buffer, 3);
        await memory.download(buffer, 2, pointer + 7, 8);
        expectBytes(
          memory.viewRawBytes(pointer, 16),
          u8(0, 1, 2, 3, 4, 5, 6, 255, 1, 2, 3, 4, 5, 6, 255, 15),
        );
      });

      it("uploads in program order, with the bytes it held at the call", async () => {
        const scale = await scaler(gpu);
        const [a, b] = [gpu.buffer(u32(1)), gpu.buffer(4)];
        scale(a, b, 2);
        memory.storeRawBytes(pointer, u32(5));
        memory.upload(pointer, 4, a);
        memory.storeRawBytes(pointer, u32(6));
        expect([await readU32(a), await readU32(b)]).to.deep.equal([[5], [2]]);
      });

      it("receives a download although it grew meanwhile", async () => {
        const download = memory.download(gpu.buffer(pattern(KiB)), 0, pointer, KiB);
        grow();
        await download;
        expectBytes(memory.viewRawBytes(pointer, KiB), pattern(KiB));
      });

      it("stores a view of itself like memmove", () => {
        memory.storeRawBytes(pointer, u8(1, 2, 3, 4, 5));
        memory.storeRawBytes(pointer + 1, memory.viewRawBytes(pointer, 4));
        expectBytes(memory.viewRawBytes(pointer, 5), u8(1, 1, 2, 3, 4));
      });

      it("refuses bad pointers, sizes and types", () => {
        const buffer = gpu.buffer(16);
        for (const bad of [-16, 1.5, NaN, "16", undefined]) {
          throwsCode("invalid-argument", () => memory.viewRawBytes(bad, 4));
          throwsCode("invalid-argument", () => memory.loadRawBytes(pointer, bad));
          throwsCode("invalid-argument", () => memory.storeRawBytes(bad, u8(1)));
          throwsCode("invalid-argument", () => memory.upload(bad, 4, buffer));
          throwsCode("invalid-argument", () => memory.download(buffer, 0, pointer, bad));
        }
        throwsCode("invalid-argument", () => memory.view(Float32Array, pointer + 2, 1));
        throwsCode("invalid-argument", () => memory.view(Array, pointer, 1));
        throwsCode("invalid-argument", () => memory.storeRawBytes(pointer, [1, 2]));
      });

      it("refuses ranges that leave the memory or the buffer", () => {
        const [small, large] = [gpu.buffer(16), gpu.buffer(PAGE)];
        throwsCode("out-of-range", () => memory.viewRawBytes(pointer, PAGE));
        throwsCode("out-of-range", () => memory.viewRawBytes(2 ** 32 + pointer, 4));
        throwsCode("out-of-range", () => memory.view(Float64Array, pointer, 2 ** 29 + 1));
        throwsCode("out-of-range", () => memory.storeRawBytes(pointer, pattern(PAGE)));
        throwsCode("out-of-range", () => memory.upload(pointer, PAGE, large));
        throwsCode("out-of-range", () => memory.download(large, 0, pointer, PAGE));
        throwsCode("out-of-range", () => memory.upload(pointer, 16, small, 1));
        throwsCode("out-of-range", () => memory.download(small, 1, pointer, 16));
      });
    });
  }

  describe("the runtime's allocator", () => {
    let gpu, spy, memory;

    beforeEach(async () => {
      ({ gpu, spy } = await openSpied());
      ({ memory } = gpu);
    });

    it("gives separate blocks on 16-byte boundaries", () => {
      const sizes = [0, 0, 1, 3, 16, 17, 1000];
      const pointers = sizes.map((size) => memory.alloc(size));
      expect(pointers.filter((pointer) => pointer % 16 !== 0)).to.deep.equal([]);
      expect(new Set(pointers).size).to.equal(sizes.length);
      sizes.forEach((size, i) => memory.storeRawBytes(pointers[i], pattern(size, i)));
      sizes.forEach((size, i) => expectBytes(memory.loadRawBytes(pointers[i], size), pattern(size, i)));
    });

    it("refuses ranges and frees outside its live blocks", () => {
      const pointer = memory.alloc(32);
      const refusals = ["out-of-range", "invalid-argument"];
      throwsCode("out-of-range", () => memory.storeRawBytes(pointer + 30, u32(1)));
      throwsCode("out-of-range", () => memory.loadRawBytes(pointer, 33));
      throwsCode("out-of-range", () => memory.viewRawBytes(0, 4));
      throwsCode(refusals, () => memory.free(pointer + 16));
      memory.free(pointer);
      throwsCode(refusals, () => memory.free(pointer));
      throwsCode("out-of-range", () => memory.viewRawBytes(pointer, 4));
    });

    it("refuses sizes that are not sizes, or can never fit", () => {
      for (const bad of [-1, 1.5, NaN, "4"]) throwsCode("invalid-argument", () => memory.alloc(bad));
      for (const huge of [2 ** 32 - 16, 2 ** 32 + 16]) {
        throwsCode(["limit", "out-of-memory"], () => memory.alloc(huge));
      }
      expect(memory.alloc(16)).to.be.above(0);
    });

    it("refuses a view that growth has detached", () => {
      const view = memory.view(Float32Array, memory.alloc(16), 4);
      const buffer = gpu.buffer(16);
      growWasm(gpu);
      throwsCode("invalid-argument", () => buffer.write(view), /detached/);
      throwsCode("invalid-argument", () => gpu.buffer(view), /detached/);
    });

    it("loses no upload, whenever it grows", async () => {
      const [buffer, pointer] = [gpu.buffer(8), memory.alloc(8)];
      memory.storeRawBytes(pointer, pattern(8));
      // Learning a buffer's class takes an allocation, and any allocation may be the one that grows it.
      const grow = () => (growWasm(gpu), ArrayBuffer);
      Object.defineProperty(memory.viewRawBytes(pointer, 8).buffer, "constructor", { get: grow });
      memory.upload(pointer, 8, buffer);
      growWasm(gpu);
      expectBytes(await buffer.read(), pattern(8));
    });

    it("keeps a freed block from reuse while a download into it is pending", async () => {
      const gate = new Gate(spy);
      const pointer = memory.alloc(KiB);
      const download = memory.download(gpu.buffer(pattern(KiB)), 0, pointer, KiB);
      memory.free(pointer);
      const others = range(64).map(() => memory.alloc(KiB));
      for (const other of others) memory.viewRawBytes(other, KiB).fill(7);
      gate.open();
      await download;
      expect(others).not.to.include(pointer);
      for (const other of others) {
        expectBytes(memory.viewRawBytes(other, KiB), new Uint8Array(KiB).fill(7));
      }
    });

    it("gives positive, working pointers above 2 GiB", async () => {
      const { pointer, words } = await host.isolated(async (load) => {
        const gpu = await (await load()).WebGpuContext.create();
        for (let i = 0; i < 3; i++) gpu.memory.alloc(768 * 2 ** 20);
        const pointer = gpu.memory.alloc(2 ** 20);
        const buffer = gpu.buffer(16);
        gpu.memory.view(Uint32Array, pointer, 4).set([1, 2, 3, 0xffffffff]);
        gpu.memory.upload(pointer, 16, buffer);
        await gpu.memory.download(buffer, 0, pointer + 16, 16);
        return { pointer, words: [...gpu.memory.view(Uint32Array, pointer + 16, 4)] };
      });
      expect(pointer).to.be.above(2 ** 31);
      expect(words).to.deep.equal([1, 2, 3, 0xffffffff]);
    });

    it("takes a view of its own memory even when that very call makes it grow", async () => {
      const { grew, wrong } = await host.isolated(async (load) => {
        const gpu = await (await load()).WebGpuContext.create();
        const pointer = gpu.memory.alloc(4096);
        const size = () => gpu.memory.viewRawBytes(pointer, 1).buffer.byteLength;
        const before = size();
        const buffers = [];
        gpu
          .record(() => {
            for (let i = 0; i < 1000; i++) {
              buffers.push(gpu.buffer(gpu.memory.view(Uint32Array, pointer, 1024).fill(i + 1)));
            }
          })
          .submit();
        const reads = await Promise.all(buffers.map((buffer) => buffer.read(Uint32Array)));
        const isWrong = (words, i) => words.length !== 1024 || words.some((word) => word !== i + 1);
        return { grew: size() > before, wrong: reads.filter(isWrong).length };
      });
      expect({ grew, wrong }).to.deep.equal({ grew: true, wrong: 0 });
    });
  });

  describe("attaching", () => {
    it("reaches pointers above 2 GiB, and refuses their signed form", async () => {
      const gpu = await openContext();
      const raw = new WebAssembly.Memory({ initial: 32769 });
      const memory = gpu.attachMemory(raw);
      const buffer = gpu.buffer(16);
      new Uint32Array(raw.buffer, 2147483664, 4).set([1, 2, 3, 0xffffffff]);
      memory.upload(2147483664, 16, buffer);
      await memory.download(buffer, 0, 2147483680, 16);
      expectBytes(new Uint8Array(raw.buffer, 2147483680, 16), u32(1, 2, 3, 0xffffffff));
      throwsCode("invalid-argument", () => memory.upload(-2147483632, 16, buffer));
    });

    it("sees the pages that a memory gains, and loads zeros past its end", async () => {
      const gpu = await openContext();
      for (const shared of [false, true]) {
        const raw = new WebAssembly.Memory({ initial: 1, maximum: 2, shared });
        const memory = gpu.attachMemory(raw);
        memory.storeRawBytes(PAGE - 2, u8(1, 2));
        expectBytes(memory.loadRawBytes(PAGE - 2, 4), u8(1, 2, 0, 0));
        expectBytes(memory.loadRawBytes(PAGE + 8, 2), u8(0, 0));
        raw.grow(1);
        memory.storeRawBytes(PAGE, u8(3));
        expectBytes(memory.viewRawBytes(PAGE - 2, 4), u8(1, 2, 3, 0));
      }
    });

    it("takes only a WebAssembly.Memory, and cannot allocate in it", async () => {
      const gpu = await openContext();
      for (const value of [undefined, {}, new ArrayBuffer(16)]) {
        throwsCode("invalid-argument", () => gpu.attachMemory(value));
      }
      const { memory } = attached(gpu, false);
      throwsCode(["invalid-state", "unsupported"], () => memory.alloc(16));
      throwsCode(["invalid-state", "unsupported"], () => memory.free(16));
    });
  });
});
