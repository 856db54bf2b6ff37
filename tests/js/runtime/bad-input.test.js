// Bad input throws a SluiceError at the call, and the work that is pending survives it.

import { expect } from "chai";
import { detachedView, MiB, readU32, u32, u8 } from "../support/bytes.js";
import { openAdopted, openContext } from "../support/contexts.js";
import { rejectsCode, throwsCode } from "../support/errors.js";
import { INCREMENT, once, SCALE } from "../support/kernels.js";

const NOT_SIZES = [-1, 1.5, NaN, "4", null, {}, 4n];

describe("bad input", () => {
  let gpu, spy, limits, increment, scale, a, b;

  beforeEach(async () => {
    ({ gpu, spy } = await openAdopted());
    ({ limits } = gpu.device);
    [increment, scale] = await Promise.all([gpu.kernel(INCREMENT), gpu.kernel(SCALE)]);
    [a, b] = [gpu.buffer(new Uint32Array(256).fill(1)), gpu.buffer(u32(2, 2, 2, 2))];
  });

  /** Runs `refusals` between two dispatches of one batch, which must come through untouched. */
  async function amidPendingWork(refusals) {
    const counter = gpu.buffer(4);
    spy.reset();
    increment.run({ data: counter, amount: 1 }, 1);
    refusals();
    increment.run({ data: counter, amount: 10 }, 1);
    expect(await readU32(counter)).to.deep.equal([11]);
    expect(spy.count("submit")).to.equal(1);
    expect(await readU32(a)).to.deep.equal(Array(256).fill(1));
    expect(await readU32(b)).to.deep.equal([2, 2, 2, 2]);
    await gpu.sync();
  }

  const refuses = (what, refusals) => it(`is refused: ${what}`, () => amidPendingWork(refusals));
  const invalid = (call, ...words) => throwsCode("invalid-argument", call, ...words);
  const outOfRange = (call, ...words) => throwsCode("out-of-range", call, ...words);
  const onData = (data, threads = 1) => increment.run({ data, amount: 1 }, threads);

  refuses("a negative, fractional or NaN size or offset", () => {
    for (const bad of NOT_SIZES) invalid(() => gpu.buffer(bad));
    for (const bad of NOT_SIZES.filter((value) => value !== null)) {
      invalid(() => b.write(u8(1), bad));
      invalid(() => b.read(Uint8Array, bad));
      invalid(() => b.read(Uint8Array, 0, bad));
      invalid(() => b.readInto(u8(1), bad));
      for (const key of ["from", "to", "size"]) invalid(() => b.copyTo(a, { [key]: bad }));
      for (const key of ["offset", "size"]) invalid(() => onData({ buffer: b, [key]: bad }));
    }
  });

  refuses("a buffer larger than the device allows", () => {
    const { maxBufferSize } = limits;
    throwsCode("limit", () => gpu.buffer(maxBufferSize + 4), maxBufferSize + 4, maxBufferSize);
    throwsCode("limit", () => gpu.buffer(2 ** 32 + 16));
    for (const huge of [2 ** 64, Infinity]) {
      throwsCode(["limit", "invalid-argument"], () => gpu.buffer(huge));
    }
  });

  refuses("a range outside a buffer, though inside its size class", () => {
    outOfRange(() => b.write(u8(1), 16), 16);
    outOfRange(() => b.write(u32(1, 2, 3, 4, 5)));
    outOfRange(() => b.write(u8(), 17));
    outOfRange(() => b.write(u32(1), 2 ** 32));
    outOfRange(() => b.read(Uint32Array, 4, 4));
    outOfRange(() => b.read(Uint8Array, 17));
    outOfRange(() => b.read(Uint32Array, 0, 2 ** 30 + 1));
    outOfRange(() => b.readInto(u32(0, 0), 9));
    outOfRange(() => a.copyTo(b, { size: 17 }));
    outOfRange(() => b.copyTo(a, { from: 1, size: 16 }));
    outOfRange(() => b.copyTo(b, { to: 13, size: 4 }));
    outOfRange(() => onData({ buffer: b, size: 20 }));
    outOfRange(() => onData({ buffer: a, offset: 1280 }));
  });

  refuses("data that is not bytes", () => {
    for (const bad of [undefined, null, [1, 2], "ab", { byteLength: 4 }, a]) {
      invalid(() => gpu.buffer(bad));
      invalid(() => b.write(bad));
      invalid(() => b.readInto(bad));
    }
    for (const Type of [Array, Object, "float32", 4]) invalid(() => b.read(Type));
    for (const target of [undefined, u32(1), {}, increment]) invalid(() => b.copyTo(target));
  });

  refuses("a read whose bytes are not whole elements", () => {
    invalid(() => b.read(Uint32Array, 1));
  });

  refuses("a detached view or buffer", () => {
    const store = new ArrayBuffer(8);
    const dataView = new DataView(store);
    structuredClone(store, { transfer: [store] });
    for (const detached of [detachedView(), store, dataView]) {
      invalid(() => gpu.buffer(detached), /detached/);
      invalid(() => b.write(detached), /detached/);
      invalid(() => b.readInto(detached), /detached/);
    }
  });

  refuses("a fill value that its type cannot hold", () => {
    for (const value of [-1, 1.5, NaN, 2 ** 32]) invalid(() => b.fill(value, "uint32"));
    invalid(() => b.fill(2 ** 31, "int32"));
    invalid(() => b.fill("1"));
    invalid(() => b.fill(1, "float64"), "float64");
  });

  refuses("a binding that is missing or unknown", () => {
    invalid(() => increment.run({ data: b }, 1), "amount");
    invalid(() => increment.run({ amount: 1 }, 1), "data");
    invalid(() => increment.run({ data: undefined, amount: 1 }, 1), "data");
    invalid(() => increment.run({ data: b, amount: 1, amuont: 1 }, 1), "amuont");
    for (const bindings of [undefined, null, 1, [b, 1]]) invalid(() => increment.run(bindings, 1));
  });

  refuses("a binding of the wrong kind", () => {
    for (const data of [1, [1], u32(1), "b", {}, { buffer: 1 }, scale]) {
      invalid(() => onData(data), "data");
    }
    for (const amount of ["1", [1, 2], {}, -1, 0.5]) {
      invalid(() => increment.run({ data: b, amount }, 1), "amount");
    }
  });

  refuses("a binding that is misaligned, empty or smaller than its type", () => {
    invalid(() => onData({ buffer: a, offset: 4 }), "data", 256);
    invalid(() => increment.run({ data: b, amount: { buffer: a, offset: 128 } }, 1), "amount");
    invalid(() => onData({ buffer: a, size: 6 }), "data");
    invalid(() => onData(gpu.buffer(0)), "data");
    invalid(() => onData({ buffer: a, offset: 1024 }), "data");
  });

  it("is refused: a buffer too small for the type it is bound to", async () => {
    const kernel = await gpu.kernel(
      once(
        `@group(0) @binding(1) var<storage> rows: array<mat4x4f>;
         @group(0) @binding(2) var<uniform> turn: mat4x4f;`,
        "out[0] = rows[0][0].x + turn[0].x;",
        "f32",
      ),
    );
    const out = gpu.buffer(4);
    await amidPendingWork(() => {
      invalid(() => kernel.run({ out, rows: b, turn: a }, 1), "rows", 64);
      invalid(() => kernel.run({ out, rows: a, turn: b }, 1), "turn", 64);
    });
  });

  refuses("a binding larger than the device binds", () => {
    const most = limits.maxStorageBufferBindingSize;
    throwsCode("limit", () => onData(gpu.buffer(most + 4)), "data", most + 4, most);
  });

  it("is refused: one buffer bound so that it aliases", async () => {
    const twice = await gpu.kernel(
      once("@group(1) @binding(0) var<storage, read_write> also: u32;", "out[0] = 0u; also = 0u;"),
    );
    const [head, tail] = [
      { buffer: a, size: 260 },
      { buffer: a, offset: 512 },
    ];
    await amidPendingWork(() => {
      invalid(() => scale.run({ src: b, dst: b, factor: 2 }, 4), "src", "dst");
      invalid(() => scale.run({ src: head, dst: tail, factor: 2 }, 4), "src", "dst");
      invalid(() => increment.run({ data: b, amount: b }, 1), "data", "amount");
      invalid(() => increment.dispatch({ data: b, amount: 1 }, { indirect: b }), "data");
      invalid(() => twice.run({ out: head, also: { buffer: a, offset: 256 } }, 1), "out", "also");
    });
  });

  refuses("a grid that is not one to three whole numbers", () => {
    for (const bad of [...NOT_SIZES, undefined, [], [1, -1], [1, 1, 0.5], [1, 1, 1, 1], ["1"]]) {
      invalid(() => increment.run({ data: b, amount: 1 }, bad));
      invalid(() => increment.dispatch({ data: b, amount: 1 }, bad));
    }
  });

  refuses("more workgroups than the device runs", () => {
    const most = limits.maxComputeWorkgroupsPerDimension;
    for (const grid of [most + 1, [1, most + 1], [1, 1, most + 1], 2 ** 32 + 1]) {
      throwsCode("limit", () => increment.dispatch({ data: b, amount: 1 }, grid), most);
    }
    throwsCode("limit", () => onData(b, most * 64 + 1), most);
    throwsCode("limit", () => onData(b, 2 ** 38 + 1));
  });

  refuses("an indirect grid that is misaligned or outside its buffer", () => {
    const dispatch = (grid) => increment.dispatch({ data: a, amount: 1 }, grid);
    invalid(() => dispatch({ indirect: b, offset: 2 }));
    invalid(() => dispatch({ indirect: u32(1, 1, 1) }));
    outOfRange(() => dispatch({ indirect: b, offset: 8 }));
  });

  it("is refused: a map, a signal or a promise in place of options", async () => {
    for (const options of [new Map([["size", 4]]), new AbortController().signal, Promise.resolve({})]) {
      invalid(() => b.copyTo(a, options), options.constructor.name);
      await rejectsCode("invalid-argument", gpu.kernel(INCREMENT, { constants: options }), "constants");
      await rejectsCode("invalid-argument", gpu.loadSafetensors(new Blob([]), options));
      await rejectsCode("invalid-argument", gpu.saveSafetensors({}, options), "options");
    }
  });

  it("is refused: a disposed object", async () => {
    const [buffer, kernel] = [gpu.buffer(16), await gpu.kernel(INCREMENT)];
    const pointer = gpu.memory.alloc(4);
    await amidPendingWork(() => {
      buffer.dispose();
      kernel.dispose();
      gpu.buffer(16);
      for (const use of [
        () => buffer.write(u32(1)),
        () => buffer.read(),
        () => buffer.readInto(u32(1)),
        () => buffer.fill(0),
        () => buffer.copyTo(b),
        () => b.copyTo(buffer),
        () => buffer.gpuBuffer,
        () => onData(buffer),
        () => gpu.memory.upload(pointer, 4, buffer),
        () => kernel.run({ data: b, amount: 1 }, 1),
        () => kernel.bind(),
      ]) {
        throwsCode("disposed", use);
      }
    });
  });

  it("is refused: an object of another context", async () => {
    const other = await openContext();
    const foreign = other.buffer(16);
    const pointer = gpu.memory.alloc(4);
    await amidPendingWork(() => {
      for (const use of [
        () => onData(foreign),
        () => onData({ buffer: foreign }),
        () => b.copyTo(foreign),
        () => foreign.copyTo(b),
        () => increment.bind({ data: foreign }),
        () => increment.dispatch({ data: b, amount: 1 }, { indirect: foreign }),
        () => gpu.memory.upload(pointer, 4, foreign),
        () => gpu.record((sequence) => sequence.download(foreign, u32(0))),
      ]) {
        invalid(use, /context/);
      }
    });
  });

  it("does not include the largest buffer, or part of one too large to bind whole", async () => {
    const buffer = gpu.buffer(limits.maxBufferSize);
    const offset = limits.maxBufferSize - 256;
    onData({ buffer, offset }, 64);
    buffer.write(u8(7), limits.maxBufferSize - 1);
    buffer.copyTo(buffer, { from: limits.maxBufferSize - 4, to: 130 * MiB + 1, size: 4 });
    expect([...(await buffer.read(Uint8Array, 130 * MiB, 6))]).to.deep.equal([0, 1, 0, 0, 7, 0]);
  });

  it("gives an Error with a name, a code and a stack", () => {
    const error = invalid(() => gpu.buffer(-1), -1);
    expect(error).to.be.instanceOf(Error);
    expect(error.name).to.equal("SluiceError");
    expect(error.stack).to.match(/\bbuffer\b/);
  });
});
