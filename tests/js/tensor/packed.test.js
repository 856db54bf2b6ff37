// Packed matrices: products and rows read in place, quantising, and their lifetimes.

import { expect } from "chai";
import { KiB, range } from "../support/bytes.js";
import { openContext, openDevice, openSpied, statsSince } from "../support/contexts.js";
import { throwsCode } from "../support/errors.js";
import { needFeatures, SUBGROUP_MATRIX } from "../support/features.js";
import { Random } from "../support/random.js";
import { store } from "./reference/dtypes.js";
import { expectTensor, expectValues } from "./support/compare.js";
import { randomMatrix, TYPES } from "./support/gguf.js";
import { isLeftToNode } from "./support/property.js";
import { expectNear, linear, randomFloats } from "./support/sums.js";
import { BARRIER_FREE, COMPATIBLE, openVariant, SCALE, SOME_TILES, TIMEOUT_MS } from "./support/variants.js";

async function expectProduct(gpu, random, type, [m, n, k], share) {
  const [packed, weights] = await randomMatrix(gpu, random, type, [n, k]);
  const [rows, since] = [randomFloats(random, m * k), statsSince(gpu)];
  const product = gpu
    .tensor(rows, { shape: [m, k] })
    .linear(packed)
    .realize();
  expect(since().dispatches).to.equal(1);
  await expectNear(product, linear(rows, weights, k, share), `${type} ${[m, n, k]}`);
}

/** What ggml's reference code makes of a block, in float32. */
function quantized(format, block) {
  const top = block.reduce((top, x) => (Math.abs(x) > Math.abs(top) ? x : top), 0);
  const scale = Math.fround(format === "Q4_0" ? top / -8 : Math.abs(top) / 127);
  return block.map((x) => {
    const ratio = scale && Math.fround(x * Math.fround(1 / scale));
    const level =
      format === "Q4_0"
        ? Math.min(15, Math.floor(Math.fround(ratio + 8.5))) - 8
        : Math.sign(ratio) * Math.round(Math.abs(ratio));
    return level * store.float16(scale);
  });
}

describe("tensor products with packed matrices", function () {
  this.timeout(TIMEOUT_MS);

  it("one row times every type agrees with the reference", async function () {
    if (isLeftToNode(BARRIER_FREE)) this.skip();
    const [gpu, random] = [await openVariant(BARRIER_FREE), new Random(1)];
    for (const [type, [, weights]] of Object.entries(TYPES))
      for (const [n, blocks] of [
        [2, 1],
        [37, 3],
        [16, 9],
      ])
        await expectProduct(gpu, random, type, [1, n, blocks * weights]);
  });

  // A kernel compiles slowly on a software adapter, so at scale 1 each variant takes one type.
  for (const [variant, type, ...shapes] of [
    [BARRIER_FREE, "Q5_1", [3, 5, 64], [21, 6, 96]],
    [BARRIER_FREE, "Q8_0", [1, 1, 64], [5, 1, 32]],
    [COMPATIBLE, "Q4_K", [1, 4099, 256]],
    [COMPATIBLE, "Q4_0", [2, 7, 576], [2, 3, 1024]],
    ...SOME_TILES.map((tile) => [tile, "Q6_K", [40, 37, 512], [17, 70, 256]]),
  ]) {
    it(`${shapes.join(" and ")} agree with the reference ${variant.name}`, async function () {
      if (isLeftToNode(variant)) this.skip();
      const [gpu, random] = [await openVariant(variant), new Random(2)];
      for (const each of SCALE > 1 ? Object.keys(TYPES) : [type])
        for (const [m, n, k] of shapes)
          await expectProduct(gpu, random, each, [m, n, Math.ceil(k / TYPES[each][1]) * TYPES[each][1]]);
    });
  }

  it("a prompt goes through subgroup matrices with optional features", async function () {
    await needFeatures(this, "shader-f16", "subgroups", SUBGROUP_MATRIX);
    const { gpu, spy } = await openSpied({ precision: "half" });
    gpu.$home.core.tuneKernels({ barriers: true, tile: 2 });
    const shaders = spy.log("createShaderModule");
    for (const type of SCALE > 1 ? Object.keys(TYPES) : ["Q4_K"])
      await expectProduct(gpu, new Random(3), type, [40, 37, 256], 2 ** -10);
    expect(shaders.at(-1)[0].code).to.include("subgroupMatrix");
  });

  it("a bias and what follows join the product's dispatch, for any batch", async () => {
    const [gpu, random] = [await openContext(), new Random(4)];
    const [packed, weights] = await randomMatrix(gpu, random, "Q4_0", [5, 64]);
    const [rows, bias] = [randomFloats(random, 6 * 64), randomFloats(random, 5)];
    const [x, b, since] = [gpu.tensor(rows, { shape: [2, 3, 64] }), gpu.tensor(bias), statsSince(gpu)];
    const y = x.linear(packed, b).relu().realize();
    expect([y.shape, since().dispatches]).to.deep.equal([[2, 3, 5], 1]);
    const values = linear(rows, weights, 64).values.map((sum, at) => Math.max(sum + bias[at % 5], 0));
    await expectNear(y, { values, slack: 1e-5 });
    expect(gpu.zeros([0, 64]).linear(packed).shape).to.deep.equal([0, 5]);
  });

  it("rows are taken from either end, and are NaN out of range, also past the binding limit", async () => {
    const device = await openDevice();
    const limits = { maxStorageBufferBindingSize: 64 * KiB };
    for (const name in device.limits) limits[name] ??= device.limits[name];
    Object.defineProperty(device, "limits", { value: limits });
    const [gpu, random] = [await openContext({ device }), new Random(5)];
    for (const n of [3, 600, 1301]) {
      const [packed, weights] = await randomMatrix(gpu, random, "Q4_0", [n, 192]);
      const ids = [0, -1, n, n - 2, -n - 1, n >> 1];
      const taken = packed.take(gpu.tensor(Int32Array.from(ids), { shape: [2, 3] }));
      const rowOf = (id) => (id >= -n && id < n ? (id + n) % n : n);
      await expectTensor(
        taken,
        "float32",
        [2, 3, 192],
        (at) => weights[rowOf(ids[Math.floor(at / 192)]) * 192 + (at % 192)] ?? NaN,
      );
      const row = randomFloats(random, 192);
      await expectNear(gpu.tensor(row).linear(packed), linear(row, weights, 192));
      if (n > 3) throwsCode("limit", () => packed.unpack(), 64 * KiB);
    }
  });

  for (const format of ["Q4_0", "Q8_0"]) {
    it(`quantize("${format}") rounds as llama.cpp does, and keeps NaN`, async () => {
      const [gpu, random] = [await openContext(), new Random(6)];
      // With scales that are powers of two, no GPU's division can move a tie.
      const top = format === "Q4_0" ? 2 : 127 / 64;
      const blocks = range(9).map((at) => [...randomFloats(random, 32).with(at, at % 2 ? top : -top)]);
      blocks[1].fill(0);
      blocks[2][7] = NaN;
      const packed = gpu.tensor(blocks.flat(), { shape: [3, 96] }).quantize(format);
      const expected = blocks.flatMap((block, at) =>
        at === 2 ? block.map(() => NaN) : quantized(format, block),
      );
      expect(packed.format).to.equal(format);
      await expectTensor(packed.unpack(), "float32", [3, 96], expected);
    });
  }

  it("nibbles with scales, and perhaps zeros, are packed as ONNX means them", async () => {
    const gpu = await openContext();
    const [bytes, x] = [gpu.full([2, 48], 0xc3, "uint8"), gpu.tensor(range(96).map((at) => 1 + (at % 2)))];
    const scales = gpu.tensor([
      [1, 2, 4],
      [0.5, 0.25, 1],
    ]);
    await expectValues(
      x.linear(
        bytes.$packNibbles(
          scales,
          gpu.tensor([
            [1, 2, 3],
            [4, 5, 6],
          ]),
        ),
      ),
      [2208, 312],
    );
    await expectValues(x.linear(bytes.$packNibbles(scales.cast("float16"))), [336, 84]);
    throwsCode("invalid-argument", () => bytes.$packNibbles(scales.transpose()), "nibbles");
  });

  it("it is no tensor, and wrong arguments are named", async () => {
    const [gpu, other] = [await openContext(), await openContext()];
    const [x, packed] = [gpu.ones([2, 32]), gpu.ones([2, 32]).quantize("Q4_0")];
    throwsCode("invalid-argument", () => x.add(packed), "PackedMatrix");
    throwsCode("invalid-argument", () => x.matmul(packed), "Tensor");
    throwsCode("invalid-argument", () => gpu.ones([31]).linear(packed), "[31]", "[2, 32]");
    throwsCode("invalid-argument", () => other.ones([32]).linear(packed), "another context");
    throwsCode("invalid-argument", () => packed.take(x), "int32");
    throwsCode("invalid-argument", () => packed.take(gpu.arange(1), 1), "arguments");
    throwsCode("invalid-argument", () => x.quantize("Q4_K"), "Q4_K", "Q8_0");
    throwsCode("invalid-argument", () => gpu.ones([2, 48]).quantize("Q8_0"), 32, "[2, 48]");
  });

  it("scopes free it, work that was asked for outlives it, and a replay packs again", async () => {
    const gpu = await openContext();
    const [weights, x] = [gpu.full([2, 32], 1).realize(), gpu.ones([32]).realize()];
    const before = gpu.stats().liveBytes;
    const [packed] = gpu.scope(() => [weights.quantize("Q4_0"), weights.quantize("Q4_0")].slice(1));
    const y = x.linear(packed);
    packed.dispose();
    throwsCode("disposed", () => x.linear(packed), "weight");
    throwsCode("disposed", () => packed.unpack());
    await expectValues(y, [32, 32]);
    y.dispose();
    expect(gpu.stats().liveBytes).to.equal(before);

    const outer = weights.quantize("Q4_0");
    const sequence = gpu.record(() => [weights.quantize("Q4_0"), x.linear(outer)]);
    for (const value of [2, -4]) {
      weights.assign(value);
      x.assign(value);
      sequence.submit();
      await expectValues(sequence.result[0].unpack(), () => value);
      await expectValues(sequence.result[1], () => 32 * value);
    }
  });
});
