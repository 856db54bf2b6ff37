// Writes, reads, copies and fills at any offset and length.

import { expect } from "chai";
import { bytesOf, expectBytes, f32, KiB, pattern, range } from "../support/bytes.js";
import { readF32, readU32, readU8, u32, u8 } from "../support/bytes.js";
import { openContext, openSpied } from "../support/contexts.js";
import { incrementer, once } from "../support/kernels.js";

const EDGES = range(10);

describe("a buffer", () => {
  let gpu;

  beforeEach(async () => {
    gpu = await openContext();
  });

  /** Leaves non-zero bytes in the pooled buffers that these sizes will get. */
  async function dirtyPool(...sizes) {
    const buffers = sizes.map((size) => gpu.buffer(new Uint8Array(size).fill(0xaa)));
    for (const buffer of buffers) buffer.dispose();
    await gpu.sync();
  }

  it("gives back exactly the bytes it was made from, whatever their length", async () => {
    for (const length of [1, 2, 3, 4, 5, 255, 256, 257, 4 * KiB + 1, 100_003]) {
      const buffer = gpu.buffer(pattern(length));
      expect(buffer.byteLength).to.equal(length);
      const bytes = await buffer.read();
      expect(bytes).to.be.instanceOf(Uint8Array);
      expectBytes(bytes, pattern(length));
    }
  });

  it("reads as any type of array, with no bit changed", async () => {
    for (const data of [
      new Uint16Array([0, 1, 2]),
      new Uint16Array(range(9).map((i) => 0x3c00 + i)),
      new Int8Array([-1, 2, -3]),
      new Uint8ClampedArray([1, 255]),
      new Int32Array([16777217, -1]),
      new Float64Array([0.1, -2]),
      new BigInt64Array([1n, -1n, 50256n, 4294967301n]),
    ]) {
      expect(await gpu.buffer(data).read(data.constructor)).to.deep.equal(data);
    }
  });

  it("keeps NaN payloads and negative zero through upload, copy and read", async () => {
    const bits = u32(0x7fc00001, 0x80000000);
    const target = gpu.buffer(8);
    gpu.buffer(new Float32Array(bits.buffer)).copyTo(target);
    expectBytes(await target.read(Float32Array), bits);
  });

  it("takes the bytes of any view or buffer, shared or not", async () => {
    for (const Store of [ArrayBuffer, SharedArrayBuffer]) {
      const store = new Store(32);
      new Uint8Array(store).set(pattern(32));
      const views = [new DataView(store, 3, 7), new Float32Array(store, 8, 3), new Uint8Array(store, 1)];
      for (const data of [store, ...views]) {
        expectBytes(await gpu.buffer(data).read(), data);
        const written = gpu.buffer(data.byteLength);
        written.write(data);
        expectBytes(await written.read(), data);
      }
    }
  });

  it("takes a view of a resizable ArrayBuffer", async () => {
    const view = new Uint8Array(new ArrayBuffer(8 * KiB, { maxByteLength: 16 * KiB }));
    view.set(pattern(8 * KiB));
    expectBytes(await gpu.buffer(view).read(), view);
  });

  it("takes shared memory even where writeBuffer refuses it", async () => {
    const { gpu, spy } = await openSpied();
    spy.hook("writeBuffer", (proceed, [, , data]) => {
      if ((data.buffer ?? data) instanceof SharedArrayBuffer) throw new TypeError("shared view");
      return proceed();
    });
    const shared = new Float32Array(new SharedArrayBuffer(16));
    shared.set([1, 2, 3, 4]);
    expect(await readF32(gpu.buffer(shared))).to.deep.equal([1, 2, 3, 4]);
  });

  it("changes only the bytes that a write covers", async () => {
    const buffer = gpu.buffer(new Uint8Array(8).fill(255));
    buffer.write(u8(1, 2, 3));
    expect(await readU8(buffer)).to.deep.equal([1, 2, 3, 255, 255, 255, 255, 255]);
    buffer.write(u8(7), 5);
    expect(await readU8(buffer)).to.deep.equal([1, 2, 3, 255, 255, 7, 255, 255]);
  });

  it("is written at every offset and length, small and large", async () => {
    const expected = pattern(8 * KiB + 19);
    const buffer = gpu.buffer(expected);
    const checks = [];
    for (const offset of EDGES) {
      for (const length of [...EDGES, ...range(4).map((extra) => 8 * KiB + 7 + extra)]) {
        const data = pattern(length, checks.length + 1);
        buffer.write(data, offset);
        expected.set(data, offset);
        checks.push([buffer.read(), expected.slice(), `${length} bytes at ${offset}`]);
      }
    }
    for (const [read, bytes, what] of checks) expectBytes(await read, bytes, what);
  });

  it("is read at every offset and length", async () => {
    const data = pattern(19);
    const buffer = gpu.buffer(data);
    for (const offset of EDGES) {
      const reads = EDGES.map((length) => buffer.read(Uint8Array, offset, length));
      for (const length of EDGES) {
        expectBytes(await reads[length], data.subarray(offset, offset + length), `at ${offset}`);
      }
      expectBytes(await buffer.read(Uint8Array, offset), data.subarray(offset));
    }
  });

  it("counts a read's offset in bytes and its length in elements", async () => {
    const data = pattern(19);
    const words = await gpu.buffer(data).read(Uint32Array, 3, 2);
    expect(words).to.deep.equal(new Uint32Array(data.slice(3, 11).buffer));
  });

  it("is read into any view, and leaves the bytes around that view alone", async () => {
    const data = pattern(32);
    const buffer = gpu.buffer(data);
    for (const Store of [ArrayBuffer, SharedArrayBuffer]) {
      for (const viewOf of [
        (store) => store,
        (store) => new DataView(store, 1, 6),
        (store) => new Float32Array(store, 4, 2),
      ]) {
        const store = new Store(16);
        const target = viewOf(store);
        await buffer.readInto(target, 5);
        const expected = new Uint8Array(16);
        expected.set(data.subarray(5, 5 + target.byteLength), target.byteOffset ?? 0);
        expectBytes(store, expected);
      }
    }
  });

  for (const within of [false, true]) {
    it(`copies like memmove ${within ? "within itself" : "to another"} at every alignment`, async () => {
      const checks = [];
      for (const from of range(6)) {
        for (const to of range(6)) {
          for (const size of [0, 1, 2, 3, 4, 5, 8, 11, 1030]) {
            const data = pattern(1035, checks.length);
            const expected = within ? data.slice() : pattern(1035, 999);
            const source = gpu.buffer(data);
            const target = within ? source : gpu.buffer(expected);
            source.copyTo(target, { from, to, size });
            expected.set(data.subarray(from, from + size), to);
            checks.push([target.read(), expected, `${size} bytes from ${from} to ${to}`]);
            source.dispose();
            target.dispose();
          }
        }
      }
      for (const [read, expected, what] of checks) expectBytes(await read, expected, what);
    });
  }

  it("copies the rest of itself when no size is given", async () => {
    const [source, target] = [gpu.buffer(u8(1, 2, 3)), gpu.buffer(8)];
    source.copyTo(target);
    source.copyTo(target, { from: 1, to: 5 });
    expect(await readU8(target)).to.deep.equal([1, 2, 3, 0, 0, 2, 3, 0]);
  });

  it("copies and fills more words than one row of workgroups covers", async () => {
    const words = 65535 * 64 + 65;
    const [source, target] = [gpu.buffer(4 * words), gpu.buffer(4 * words)];
    source.fill(0x04030201, "uint32");
    source.copyTo(target, { from: 1 });
    const expected = new Uint32Array(words).fill(0x01040302);
    expected[words - 1] = 0x00040302;
    expectBytes(await target.read(), expected);
  });

  it("is filled with exact values of each type", async () => {
    const buffer = gpu.buffer(pattern(12));
    for (const value of [1.5, 0, -0, 3.4028234663852886e38, 3e38, -Infinity, NaN]) {
      buffer.fill(value);
      expect(await readF32(buffer)).to.deep.equal([...f32(value, value, value)]);
    }
    buffer.fill(-16777217, "int32");
    expect([...(await buffer.read(Int32Array))]).to.deep.equal(Array(3).fill(-16777217));
    buffer.fill(0xffffffff, "uint32");
    expect(await readU32(buffer)).to.deep.equal(Array(3).fill(0xffffffff));
  });

  it("is filled on the GPU, with no upload of its size", async () => {
    const { gpu, spy } = await openSpied();
    const writes = spy.log("writeBuffer");
    const buffer = gpu.buffer(256 * KiB);
    buffer.fill(7, "uint32");
    expectBytes(await buffer.read(), new Uint32Array(64 * KiB).fill(7));
    const sizes = writes.map(([, , data, , size]) => size ?? bytesOf(data).length);
    expect(Math.max(0, ...sizes)).to.be.below(4 * KiB);
  });

  it("starts as zeros when its memory comes from the pool, however it is first used", async () => {
    const increment = await incrementer(gpu);
    const expectedAfter = [
      [() => {}, u32(0, 0, 0, 0)],
      [(buffer) => increment(buffer), u32(1, 1, 1, 1)],
      [(buffer) => buffer.write(u32(5), 4), u32(0, 5, 0, 0)],
      [(buffer) => buffer.write(u8(5), 9), u32(0, 0, 0x500, 0)],
      [(buffer) => gpu.buffer(u32(6)).copyTo(buffer, { to: 12 }), u32(0, 0, 0, 6)],
      [(buffer) => buffer.copyTo(buffer, { from: 1, to: 6, size: 5 }), u32(0, 0, 0, 0)],
    ];
    for (const [use, expected] of expectedAfter) {
      await dirtyPool(16, 16);
      const buffer = gpu.buffer(16);
      use(buffer);
      expectBytes(await buffer.read(), expected, String(use));
    }
  });

  it("shows a kernel zeros, not pooled bytes, after an odd length", async () => {
    const kernel = await gpu.kernel(
      once("@group(0) @binding(1) var<storage> packed: array<u32>;", "out[0] = packed[1];"),
    );
    const out = gpu.buffer(u32(1));
    await dirtyPool(8);
    kernel.run({ out, packed: gpu.buffer(u8(1, 2, 3, 4, 5)) }, 1);
    expect(await readU32(out)).to.deep.equal([5]);
  });

  it("shows arrayLength its own size, not its size class", async () => {
    const kernel = await gpu.kernel(once("", "out[0] = arrayLength(&out);"));
    for (const words of [1, 3, 65, 67, 66, 1000]) {
      const out = gpu.buffer(4 * words);
      kernel.run({ out }, 1);
      expect((await readU32(out))[0]).to.equal(words);
      out.dispose();
    }
  });

  it("works when empty", async () => {
    const other = gpu.buffer(u32(1));
    for (const empty of [gpu.buffer(0), gpu.buffer(f32()), gpu.buffer(new ArrayBuffer(0))]) {
      expect(empty.byteLength).to.equal(0);
      empty.write(u8());
      empty.fill(1);
      empty.copyTo(other);
      other.copyTo(empty, { size: 0 });
      await empty.readInto(u8());
      expect(await empty.read(Float32Array)).to.deep.equal(f32());
      empty.dispose();
    }
    other.write(u8(), 4);
    expect(await other.read(Uint8Array, 4)).to.have.length(0);
    expect(await readU32(other)).to.deep.equal([1]);
  });

  it("is named by its label in errors", () => {
    const buffer = gpu.buffer(4, { label: "weights" });
    expect(() => buffer.write(u32(1, 2))).to.throw("weights");
  });
});
