// Values at the edges of each type, where WGSL's built-in functions are not to be trusted.

import { expect } from "chai";
import { u32 } from "../support/bytes.js";
import { openContext, openSpied } from "../support/contexts.js";
import { halfFromBits } from "./reference/dtypes.js";
import { expectTensor, expectValues } from "./support/compare.js";
import { expectAgreement } from "./support/property.js";
import { CORE, openVariant, TIMEOUT_MS } from "./support/variants.js";

const LARGEST = 3.4028234663852886e38;
const ALL_BITS = Uint16Array.from({ length: 65536 }, (_, bits) => bits);

describe("tensor numerics", function () {
  this.timeout(TIMEOUT_MS);
  let gpu;

  beforeEach(async () => {
    gpu = await openContext();
  });

  const of = (dtype, ...values) => gpu.tensor(values, { dtype });
  const floats = (...values) => of("float32", ...values);

  it("tanh, erf and sigmoid saturate", async () => {
    const large = floats(44, -44, 89, 1000, -1e4, LARGEST, -Infinity);
    await expectValues(large.tanh(), [1, -1, 1, 1, -1, 1, -1]);
    await expectValues(large.erf(), [1, -1, 1, 1, -1, 1, -1]);
    await expectValues(floats(-1000, 1000, -Infinity, Infinity).sigmoid(), [0, 1, 0, 1]);
  });

  it("integers compare exactly with fractions that float32 would round", async () => {
    const x = of("int32", 16777216, 16777217);
    await expectValues(x.greater(16777216.5), [0, 1]);
    await expectValues(x.less(16777216.5), [1, 0]);
    await expectValues(x.equal(16777216.5), [0, 0]);
  });

  it("clamp ignores bounds that an integer type cannot pass", () =>
    expectValues(of("uint8", 0, 255).clamp(-5, 300), [0, 255]));

  it("a chain of powers can be reduced", async () => {
    const x = floats(1, -2, 0.5, 1.5);
    await expectValues(x.pow(2).pow(2).pow(2).pow(2).max(), [65536]);
  });

  it("gelu and silu become relu far from zero", async () => {
    const x = floats(2 ** 7, -(2 ** 7), 2 ** 50, -(2 ** 50), 2 ** 100, -(2 ** 100));
    for (const y of [x.gelu(), x.gelu("tanh"), x.silu()])
      await expectValues(y, [2 ** 7, 0, 2 ** 50, 0, 2 ** 100, 0]);
  });

  it("the activations are right all the way from -80 to 80", () =>
    expectAgreement(gpu, (g) => {
      const x = g.tensor(Array.from({ length: 3201 }, (_, i) => i / 20 - 80));
      return [x.exp(), x.tanh(), x.erf(), x.sigmoid(), x.silu(), x.gelu(), x.gelu("tanh"), x.sin(), x.cos()];
    }));

  it("every function of NaN is NaN", async () => {
    const names = "neg abs exp log sqrt rsqrt sin cos tanh erf floor ceil relu sigmoid silu gelu".split(" ");
    for (const name of names) await expectValues(floats(NaN)[name](), [NaN], name);
    await expectValues(floats(NaN).gelu("tanh"), [NaN]);
    await expectValues(floats(NaN, -5, 5).clamp(-1, 1), [NaN, -1, 1]);
  });

  it("outside its domain a function gives NaN or an infinity", async () => {
    await expectValues(floats(-1, 0, Infinity).log(), [NaN, -Infinity, Infinity]);
    await expectValues(floats(-1, 0, Infinity).sqrt(), [NaN, 0, Infinity]);
    await expectValues(floats(-1, 0, Infinity).rsqrt(), [NaN, Infinity, 0]);
    await expectValues(floats(-Infinity, -200, 200, Infinity).exp(), [0, 0, Infinity, Infinity]);
    await expectValues(floats(1, -1, 0).div(0), [Infinity, -Infinity, NaN]);
    await expectValues(of("int32", 1, -1, 0).div(of("int32", 0)), [Infinity, -Infinity, NaN]);
  });

  it("pow takes zero and negative bases", async () => {
    await expectValues(floats(-2, -2, -3, 0, 0).pow(floats(2, 3, 0, 0, 2)), [4, -8, 1, 1, 0]);
    await expectValues(floats(-2).pow(0.5), [NaN]);
    await expectValues(
      floats(NaN, 1, NaN, 2, 0, -1, -1).pow(floats(0, NaN, 2, NaN, -1, 2 ** 24 - 1, 2 ** 40)),
      [1, 1, NaN, NaN, Infinity, -1, 1],
    );
    await expectValues(
      floats(2, 0.5, Infinity, Infinity, -Infinity).pow(floats(Infinity, Infinity, 0.5, -1, 3)),
      [Infinity, 0, Infinity, 0, -Infinity],
    );
  });

  it("an integer to a negative power is 0, but for 1 and -1", () =>
    expectTensor(
      of("int32", 2, 1, -1, -1, 0).pow(of("int32", -1, -5, -5, -4, -1)),
      "int32",
      [5],
      [0, 1, -1, 1, 0],
    ));

  it("relu, maximum and minimum pass NaN on, and no comparison holds for it", async () => {
    await expectValues(floats(NaN, -1, 2).relu(), [NaN, 0, 2]);
    const [a, b] = [floats(NaN, 1, NaN), floats(1, NaN, NaN)];
    for (const name of ["maximum", "minimum"]) await expectValues(a[name](b), [NaN, NaN, NaN], name);
    for (const name of ["equal", "less", "greater"]) await expectValues(a[name](b), [0, 0, 0], name);
    await expectValues(a.equal(a), [0, 1, 0]);
  });

  it("moving a float keeps its bits", async () => {
    const bits = [0x7fc00001, 0x80000000, 0x00000001, 0xff800000];
    const x = gpu.tensor(u32(...bits).buffer, { dtype: "float32", shape: [2, 2] });
    const target = gpu.zeros([2, 2]);
    target.assign(x);
    const moved = [
      x,
      target,
      x.transpose().realize().transpose(),
      x.take(of("int32", 0, 1)),
      gpu.concat([x.slice([0], [1]), x.slice([1])]),
    ];
    for (const tensor of moved) expect([...(await tensor.buffer.read(Uint32Array))]).to.deep.equal(bits);
  });

  it("the largest floats, infinities and NaN work as constants", async () => {
    for (const value of [LARGEST, -LARGEST, 3e38, -Infinity, Infinity, NaN]) {
      const exact = Math.fround(value);
      await expectValues(gpu.full([3], value), [exact, exact, exact]);
      await expectValues(floats(0).add(value), [exact]);
      await expectValues(floats(1, Infinity).clamp(-Infinity, value), [Math.min(1, exact), exact]);
    }
  });

  it("integers never pass through floats", async () => {
    const odd = 2 ** 24 + 1;
    const x = of("int32", odd, odd - 1);
    await expectValues(x.add(of("int32", 1)), [odd + 1, odd]);
    await expectValues(x.add(odd).sub(1), [2 * odd - 1, 2 * odd - 2]);
    await expectValues(x.equal(odd), [1, 0]);
    await expectValues(x.clamp(0, odd).abs().floor().relu().cast("uint32"), [odd, odd - 1]);
    await expectValues(gpu.concat([x.sum().reshape([1]), x.max(0, true)]), [2 * odd - 1, odd]);
    await expectValues(of("int32", odd - 1, odd).argmax(), [1]);
    await expectValues(of("uint32", 2 ** 32 - 1, 2 ** 31).greater(2 ** 31), [1, 0]);
    await expectValues(gpu.full([1], 2 ** 32 - 1, "uint32"), [2 ** 32 - 1]);
  });

  it("integers compare rightly with numbers that their type cannot hold", async () => {
    const bytes = of("uint8", 0, 44, 255);
    await expectValues(bytes.less(300), [1, 1, 1]);
    await expectValues(bytes.equal(300), [0, 0, 0]);
    await expectValues(bytes.greater(-1), [1, 1, 1]);
    await expectValues(of("uint32", 0, 2 ** 32 - 1).equal(-1), [0, 0]);
    await expectValues(of("uint32", 0, 2 ** 32 - 1).less(2 ** 32), [1, 1]);
    await expectValues(of("int32", 2 ** 31 - 1).less(2 ** 31), [1]);
    await expectValues(of("int32", 2 ** 31 - 1).equal(2 ** 31), [0]);
    await expectValues(of("int32", -(2 ** 31)).greater(-(2 ** 31) - 1), [1]);
    await expectValues(of("int32", 5).less(Infinity), [1]);
    await expectValues(of("int32", 0).equal(NaN), [0]);
  });

  it("uint8 wraps at every step of a chain, but its sum and mean do not", async () => {
    const x = of("uint8", 200, 100, 255);
    await expectTensor(x.add(100).maximum(50), "uint8", [3], [50, 200, 99]);
    await expectTensor(x.sum(), "int32", [], [555]);
    await expectValues(of("uint32", 2 ** 31, 2 ** 31).mean(), [2 ** 31]);
  });

  it("a cast to an integer truncates and saturates, and NaN gives 0", async () => {
    const x = floats(1.9, -1.9, 300.5, 3e9, -3e9, 1e20, Infinity, -Infinity, NaN);
    const [top, bottom, all] = [2 ** 31 - 1, -(2 ** 31), 2 ** 32 - 1];
    await expectValues(x.cast("int32"), [1, -1, 300, top, bottom, top, top, bottom, 0]);
    await expectValues(x.cast("uint32"), [1, 0, 300, 3e9, 0, all, all, 0, 0]);
    await expectValues(x.cast("uint8"), [1, 255, 44, 255, 0, 255, 255, 0, 0]);
    await expectValues(floats(0, -0, 0.25, NaN).cast("bool"), [0, 0, 1, 1]);
    await expectValues(of("int32", 256, 0).cast("bool"), [1, 0]);
  });

  for (const dtype of ["float16", "bfloat16"]) {
    // bfloat16's subnormals are float32's, which WGSL may flush.
    const isSafe = (bits) => dtype === "float16" || (bits & 0x7f80) !== 0;

    it(`every ${dtype} bit pattern is read and widened exactly`, async () => {
      await expectValues(gpu.tensor(ALL_BITS, { dtype }), (bits) => halfFromBits(bits, dtype));
      const safe = ALL_BITS.filter(isSafe);
      await expectValues(gpu.tensor(safe, { dtype }).cast("float32"), (i) => halfFromBits(safe[i], dtype));
    });

    it(`${dtype} rounds to nearest and ties to even, on the GPU and on upload`, async () => {
      const beyond = dtype === "float16" ? 2 ** 16 : 2 ** 128;
      const values = [Infinity, NaN, LARGEST, 0];
      for (let bits = 0; Number.isFinite(halfFromBits(bits, dtype)); bits++) {
        const middle = (halfFromBits(bits, dtype) + Math.min(halfFromBits(bits + 1, dtype), beyond)) / 2;
        if (isSafe(bits)) values.push(middle, -middle, middle * (1 + 2 ** -23), -middle * (1 - 2 ** -23));
      }
      await expectAgreement(gpu, (g) => [g.tensor(values).cast(dtype), g.tensor(values).cast(dtype).mul(1)]);
      const pastTie = 1 + (dtype === "float16" ? 2 ** -11 : 2 ** -8) + 2 ** -40;
      await expectAgreement(gpu, (g) => [g.tensor([pastTie], { dtype }), g.full([1], pastTie, dtype)]);
      const finite = values.filter((value) => Math.abs(value) < beyond * 0.99);
      await expectAgreement(gpu, (g) => [
        g.tensor(finite, { dtype }),
        g.tensor(Float32Array.from(finite), { dtype }),
      ]);
    });
  }

  it("shaders hold no literal that Chrome refuses, and call tanh only on a clamped value", async () => {
    const { gpu, spy } = await openSpied();
    const calls = spy.log("createShaderModule");
    const x = gpu.tensor([[1, 2, 3]]);
    const results = [
      x.clamp(-LARGEST, LARGEST),
      x.tanh(),
      x.gelu("tanh"),
      x.max(),
      x.softmax(),
      gpu.full([1], LARGEST),
    ];
    await Promise.all(results.map((result) => result.data()));
    const text = calls.map(([{ code }]) => code.replace(/\/\/.*/g, "")).join("\n");
    expect(text).to.include("tanh");
    expect(text).not.to.match(/\d{30}|3\.4028235e\+?38|enable f16/);
    expect(text).not.to.match(/\btanh\((?!clamp\()/);
  });
});

describe("tensor numerics along an axis", function () {
  this.timeout(TIMEOUT_MS);

  for (const variant of CORE) {
    it(`softmax and max survive the lowest and the largest scores, ${variant.name}`, async () => {
      const gpu = await openVariant(variant);
      const x = gpu.tensor([
        [-LARGEST, -LARGEST],
        [0, -Infinity],
        [1000, 1000],
        [LARGEST, -LARGEST],
        [-Infinity, -Infinity],
      ]);
      await expectValues(x.softmax(), [0.5, 0.5, 1, 0, 0.5, 0.5, 1, 0, NaN, NaN]);
      await expectValues(x.max(1), [-LARGEST, 0, 1000, LARGEST, -Infinity]);
      await expectValues(x.neg().min(1), [LARGEST, 0, -1000, -LARGEST, Infinity]);
      await expectValues(x.argmax(1), [0, 0, 0, 0, 0]);
    });

    it(`half types accumulate in float32, ${variant.name}`, async () => {
      const gpu = await openVariant(variant);
      for (const dtype of ["float16", "bfloat16"]) {
        const filled = (value) => gpu.tensor(Array(4096).fill(value), { dtype });
        await expectTensor(filled(100).mean(), "float32", [], [100]);
        await expectTensor(filled(1).sum(), "float32", [], [4096]);
        await expectTensor(filled(100).matmul(filled(1)), "float32", [], [409_600]);
        await expectAgreement(gpu, (g) => g.tensor([300, -300], { dtype }).layerNorm());
      }
    });
  }
});
