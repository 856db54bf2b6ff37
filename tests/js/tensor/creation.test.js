// Tensors are made from data as people have it, and read back in the same forms.

import { expect } from "chai";
import { Tensor } from "sluice-gpu";
import { detachedView, f32, range, readU8, u8 } from "../support/bytes.js";
import { openContext } from "../support/contexts.js";
import { throwsCode } from "../support/errors.js";
import { BYTES, DTYPES } from "./reference/dtypes.js";
import { expectTensor, expectValues } from "./support/compare.js";
import { property } from "./support/property.js";

const UNFIT = ["out-of-range", "invalid-argument"];

describe("tensor input", () => {
  let gpu;

  beforeEach(async () => {
    gpu = await openContext();
  });

  it("nested arrays give their shape, and come back as they went in", async () => {
    for (const [nested, shape] of [
      [7, []],
      [[], [0]],
      [
        [[], []],
        [2, 0],
      ],
      [
        [
          [1, -2, 3],
          [4, 5.5, 6],
        ],
        [2, 3],
      ],
      [[[[[[[[[1, 2]]]]]]]], [1, 1, 1, 1, 1, 1, 1, 2]],
    ]) {
      const x = gpu.tensor(nested);
      expect(x).to.be.instanceOf(Tensor);
      await expectTensor(x, "float32", shape, [nested].flat(8));
      expect(await x.array()).to.deep.equal(nested);
    }
  });

  it("nested booleans are bool, and come back as numbers", async () => {
    const x = gpu.tensor([[true], [false], [true]]);
    await expectTensor(x, "bool", [3, 1], [1, 0, 1]);
    expect(await x.array()).to.deep.equal([[1], [0], [1]]);
  });

  for (const [Type, dtype, values] of [
    [Float32Array, "float32", [1.5, -2, 2 ** -149]],
    [Float64Array, "float32", [0.1, -Infinity, NaN]],
    [Int8Array, "int32", [-128, 127, 1]],
    [Int16Array, "int32", [-32768, 32767, 1]],
    [Uint16Array, "int32", [0, 1, 65535]],
    [Int32Array, "int32", [-(2 ** 31), 2 ** 31 - 1, 2 ** 24 + 1]],
    [Uint32Array, "uint32", [0, 2 ** 32 - 1, 2 ** 24 + 1]],
    [Uint8Array, "uint8", [0, 255, 7]],
    [Uint8ClampedArray, "uint8", [0, 255, 7]],
    [BigInt64Array, "int32", [1n, -1n, 50256n]],
    [BigUint64Array, "uint32", [1n, 2n ** 32n - 1n, 50256n]],
  ]) {
    it(`a ${Type.name} is ${dtype}, also as part of a larger or a shared buffer`, async () => {
      const expected = values.map((value) => (dtype === "float32" ? Math.fround(value) : Number(value)));
      await expectTensor(gpu.tensor(Type.from(values)), dtype, [3], expected);
      for (const Memory of [ArrayBuffer, SharedArrayBuffer]) {
        const part = new Type(new Memory(64)).fill(values[1]).subarray(1, 4);
        part.set(values);
        await expectTensor(gpu.tensor(part, { shape: [3, 1] }), dtype, [3, 1], expected);
      }
    });
  }

  it("a dtype converts by value, and each is stored packed", async () => {
    for (const dtype of DTYPES) {
      for (const Type of [Array, Float32Array, Float64Array, Int32Array, Uint8Array]) {
        const x = gpu.tensor(Type.from([1, 0, 1, 1, 0, 0, 1, 0, 1]), { dtype, shape: [3, 3] });
        await expectTensor(x, dtype, [3, 3], [1, 0, 1, 1, 0, 0, 1, 0, 1], `${Type.name} as ${dtype}`);
        expect(x.buffer.byteLength).to.equal(9 * BYTES[dtype]);
      }
    }
  });

  it("bytes of every length come back exactly", async () => {
    for (const length of [0, 1, 2, 3, 5]) {
      const values = range(length).map((i) => 250 + i);
      await expectTensor(gpu.tensor(u8(...values)), "uint8", [length], values);
    }
  });

  it("an ArrayBuffer or a DataView is raw bytes, and a Uint16Array the raw bits of a half type", async () => {
    await expectTensor(gpu.tensor(f32(1, -2).buffer, { dtype: "float32" }), "float32", [2], [1, -2]);
    const unaligned = new DataView(u8(9, 1, 1, 0, 0, 9).buffer, 1, 4);
    await expectTensor(gpu.tensor(unaligned, { dtype: "int32" }), "int32", [1], [257]);
    const bits = Uint16Array.of(0x3c00, 0xc000, 0x7bff, 0x0001);
    await expectValues(gpu.tensor(bits, { dtype: "float16" }).mul(1), [1, -2, 65504, 2 ** -24]);
    throwsCode("invalid-argument", () => gpu.tensor(new ArrayBuffer(6), { dtype: "float32" }));
  });

  it("a value that an integer dtype cannot hold is refused, never wrapped", () => {
    for (const [data, dtype] of [
      [BigInt64Array.of(1n, 4294967301n), undefined],
      [BigInt64Array.of(-(2n ** 31n) - 1n), undefined],
      [BigUint64Array.of(2n ** 32n), undefined],
      [[256], "uint8"],
      [[-1], "uint32"],
      [[0.5], "int32"],
      [[NaN], "int32"],
      [Int32Array.of(-1), "uint32"],
      [Uint32Array.of(2 ** 31), "int32"],
      [f32(300), "uint8"],
    ]) {
      throwsCode(UNFIT, () => gpu.tensor(data, { dtype }));
    }
    throwsCode(UNFIT, () => gpu.full([2], 256, "uint8"), 256);
    expect(gpu.stats().liveBytes).to.equal(0);
  });

  it("ragged arrays, things that are not numbers and shapes that do not fit are refused", () => {
    const circular = [];
    circular.push(circular);
    for (const data of [
      [[1, 2], [3]],
      [[1], 2],
      [1, [2]],
      [[], [1]],
      [1, "2"],
      [1, null],
      Array(2),
      "12",
      {},
      undefined,
    ]) {
      throwsCode("invalid-argument", () => gpu.tensor(data));
    }
    throwsCode(["limit", "invalid-argument"], () => gpu.tensor(circular));
    throwsCode("invalid-argument", () => gpu.tensor(f32(1, 2, 3), { shape: [2, 2] }), "[2, 2]", 3);
    throwsCode("invalid-argument", () => gpu.tensor([1], { dtype: "float64" }), "float64");
    throwsCode("invalid-argument", () => gpu.tensor(detachedView()), /detached/);
    expect(gpu.stats().liveBytes).to.equal(0);
  });

  it("long rows of plain numbers give the same values and refusals as short ones", async () => {
    const numbers = range(100);
    const rowWith = (value) => numbers.map((number) => (number === 70 ? value : number));
    for (const [dtype, given, stored] of [
      ["float32", 1e39, Infinity],
      ["float32", -Infinity, -Infinity],
      ["float32", true, 1],
      ["float16", 1 + 2 ** -11 + 2 ** -40, 1 + 2 ** -10],
      ["int32", 2 ** 31 - 1, 2 ** 31 - 1],
    ]) {
      const x = gpu.tensor([numbers, rowWith(given)], { dtype });
      await expectTensor(x, dtype, [2, 100], [...numbers, ...rowWith(stored)]);
    }
    const holed = [...numbers];
    delete holed[70];
    for (const row of [holed, ...["2", null, undefined, [1], new Number(1)].map(rowWith)])
      throwsCode("invalid-argument", () => gpu.tensor([numbers, row]), "[1, 70]");
    throwsCode("out-of-range", () => gpu.tensor([numbers, rowWith(256)], { dtype: "uint8" }), 256, "[1, 70]");
    throwsCode("invalid-argument", () => gpu.tensor([numbers.map(Boolean), numbers]), "mixes");
  });

  it("the data is taken at the call, and what is read or returned is the caller's own", async () => {
    const [data, shape] = [f32(1, 2), [2, 1]];
    const x = gpu.tensor(data, { shape });
    data.fill(9);
    shape[0] = 9;
    (await x.data()).fill(9);
    Reflect.set(x.shape, 0, 9);
    await expectTensor(x, "float32", [2, 1], [1, 2]);
  });

  it("write takes typed and nested data of the tensor's size", async () => {
    for (const dtype of DTYPES) {
      const x = gpu.zeros([3, 1], dtype);
      x.write([[1], [0], [1]]);
      await expectValues(x, [1, 0, 1], dtype);
      x.write(Float64Array.of(0, 1, 1));
      throwsCode("invalid-argument", () => x.write([[1], [0]]), "[3, 1]");
      throwsCode("invalid-argument", () => x.write(f32(1, 1, 1, 1)), "[3, 1]");
      await expectValues(x, [0, 1, 1], dtype);
    }
  });

  it("a buffer becomes a tensor of exactly its size, and they share their bytes", async () => {
    const buffer = gpu.buffer(6);
    const x = gpu.tensor(buffer, { shape: [2, 3], dtype: "uint8" });
    buffer.write(u8(1, 2, 3, 4, 5, 6));
    x.assign(x.add(10));
    expect(await readU8(buffer)).to.deep.equal([11, 12, 13, 14, 15, 16]);
    for (const length of [5, 7])
      throwsCode("invalid-argument", () => gpu.tensor(buffer, { shape: [length], dtype: "uint8" }));
  });

  it("item reads a tensor of one element, of any rank", async () => {
    expect(await gpu.tensor([[2.5]], { dtype: "bfloat16" }).item()).to.equal(2.5);
    expect(
      await gpu
        .tensor(Uint32Array.of(2 ** 32 - 1))
        .max()
        .item(),
    ).to.equal(2 ** 32 - 1);
    const error = await (async () => gpu.tensor([1, 2]).item())().catch((reason) => reason);
    expect(error).to.include({ code: "invalid-argument" });
  });
});

describe("tensor constructors", () => {
  let gpu;

  beforeEach(async () => {
    gpu = await openContext();
  });

  it("zeros, ones and full fill every dtype, over old bytes in the pool", async () => {
    for (const dtype of [undefined, ...DTYPES]) {
      for (const shape of [[], [5, 3], [2, 0]]) {
        const size = shape.reduce((a, b) => a * b, 1);
        gpu.tensor(new Uint8Array(60).fill(255)).dispose();
        const seven = dtype === "bool" ? 1 : 7;
        for (const [x, value] of [
          [gpu.zeros(shape, dtype), 0],
          [gpu.ones(shape, dtype), 1],
          [gpu.full(shape, seven, dtype), seven],
        ]) {
          await expectTensor(x, dtype ?? "float32", shape, Array(size).fill(value));
        }
      }
    }
  });

  it("arange counts in int32 when it can, and in floats otherwise", async () => {
    await expectTensor(gpu.arange(4), "int32", [4], [0, 1, 2, 3]);
    await expectTensor(gpu.arange(5, -3, -3), "int32", [3], [5, 2, -1]);
    await expectTensor(gpu.arange(2 ** 31 - 3, 2 ** 31 - 1), "int32", [2], [2 ** 31 - 3, 2 ** 31 - 2]);
    await expectTensor(gpu.arange(3, 1), "int32", [0], []);
    await expectTensor(gpu.arange(0, 1.1, 0.25), "float32", [5], [0, 0.25, 0.5, 0.75, 1]);
    await expectValues(
      gpu
        .arange(24)
        .reshape([4, 6])
        .add(gpu.tensor([1])),
      (i) => i + 1,
    );
    await expectValues(gpu.arange(6).reshape([2, 3]).transpose().slice([1]), [1, 4, 2, 5]);
    for (const args of [[0, 5, 0], [NaN], [0, Infinity]])
      throwsCode([...UNFIT, "limit"], () => gpu.arange(...args));
  });

  const COUNT = 40_000;
  const average = (data, f) => data.reduce((sum, value, i) => sum + f(value, i), 0) / data.length;
  /** Five standard errors of a mean of values with this variance. */
  const margin = (variance) => 5 * Math.sqrt(variance / COUNT);

  it("rand is uniform on [0, 1), and unrelated to its neighbour and to the next seed", async () => {
    const [data, next] = await Promise.all([1, 2].map((seed) => gpu.rand([COUNT], { seed }).data()));
    expect(data.every((value) => value >= 0 && value < 1)).to.equal(true);
    for (const edge of [0.1, 0.5, 0.9]) {
      expect(average(data, (value) => value < edge)).to.be.closeTo(edge, margin(edge * (1 - edge)));
    }
    for (const [other, shift] of [
      [data, 1],
      [next, 0],
      [next, 1],
    ]) {
      expect(average(data, (value, i) => (value - 0.5) * (other.at(i - shift) - 0.5))).to.be.closeTo(
        0,
        margin(1 / 144),
      );
    }
  });

  it("randn has the moments of a normal distribution", async () => {
    const data = await gpu.randn([COUNT], { seed: 3 }).data();
    for (const [power, moment, variance] of [
      [1, 0, 1],
      [2, 1, 2],
      [4, 3, 96],
    ]) {
      expect(average(data, (value) => value ** power)).to.be.closeTo(moment, margin(variance));
    }
  });

  for (const name of ["rand", "randn"]) {
    it(`${name} repeats for a seed, differs without one, and is one draw however it is viewed`, async () => {
      const draw = (options) => gpu[name]([3, 5], options).array();
      expect(await draw({ seed: 9 })).to.deep.equal(await draw({ seed: 9 }));
      expect(await draw({ seed: 9 })).not.to.deep.equal(await draw({ seed: 9 + 2 ** 31 }));
      expect(await draw()).not.to.deep.equal(await draw());
      const x = gpu[name]([3, 5]);
      const [turned, twice] = [await x.transpose().array(), await x.broadcastTo([2, 3, 5]).array()];
      const plain = await x.array();
      expect(turned).to.deep.equal(range(5).map((j) => plain.map((row) => row[j])));
      expect(twice).to.deep.equal([plain, plain]);
    });
  }
});

describe("tensor ranges and seeded numbers", () => {
  property("arange follows NumPy in each dtype", { cases: 12 }, (g, random, index) => {
    const [start, step] = [random.between(0, 40) / 4, random.pick([1, 2, 0.75, 1.5])];
    const dtype = [undefined, "float32", "int32", "uint32", "uint8"][index % 5];
    return [
      g.arange(start, start + 30, step, dtype),
      g.arange(start, -9, -step, index % 2 ? "int32" : undefined),
    ];
  });

  property("a seed gives the numbers that it always has", { cases: 4 }, (g, random) => {
    const seed = random.word() * random.between(0, 2 ** 20);
    return [g.rand([3, 11], { seed }), g.randn([50], { seed })];
  });
});
