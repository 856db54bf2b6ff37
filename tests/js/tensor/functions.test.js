// Division, bits and the rarer functions, at the values where WGSL's own are inexact or not defined.

import { expect } from "chai";
import { openContext } from "../support/contexts.js";
import { throwsCode } from "../support/errors.js";
import { expectTensor, expectValues } from "./support/compare.js";
import { expectAgreement } from "./support/property.js";
import { TIMEOUT_MS } from "./support/variants.js";

const [LOWEST, INF] = [-(2 ** 31), Infinity];
const spaced = (length, at) => Array.from({ length }, (_, i) => at(i));

/** Floats of both signs, from 2^-100 to the largest. */
const SIZES = spaced(4000, (i) => (-1) ** i * 2 ** (-100 + (227.99 * i) / 3999));

describe("tensor functions at the edges", function () {
  this.timeout(TIMEOUT_MS);
  let gpu;

  beforeEach(async () => {
    gpu = await openContext();
  });

  const of = (dtype, ...values) => gpu.tensor(values, { dtype });
  const floats = (...values) => of("float32", ...values);

  it("integers divide exactly, also by zero and the lowest by -1", async () => {
    const x = of("int32", 16777217, 2000000001, -7, 7, -7, 5, LOWEST, LOWEST, 1);
    const y = of("int32", 1, 3, 2, -2, -2, 0, -1, 3, LOWEST);
    await expectValues(x.floorDiv(y), [16777217, 666666667, -4, -4, 3, 0, LOWEST, -715827883, -1]);
    await expectValues(x.mod(y), [0, 0, 1, -1, -1, 0, 0, 1, LOWEST + 1]);
    await expectTensor(of("uint32", 2 ** 32 - 1).floorDiv(2), "uint32", [1], [2 ** 31 - 1]);
  });

  it("the remainder of floats is exact, however large the quotient", async () => {
    await expectValues(floats(1, 6, -1, 1, INF, 1, 0).floorDiv(floats(0.1, 3, INF, INF, 1, 0, 0)), [
      9,
      2,
      -1,
      0,
      NaN,
      INF,
      NaN,
    ]);
    await expectValues(floats(6, -1, 1, INF, 1, 1).mod(floats(3, INF, INF, 1, 0, NaN)), [
      0,
      INF,
      1,
      NaN,
      NaN,
      NaN,
    ]);
    await expectAgreement(gpu, (g) =>
      g.tensor(SIZES, { shape: [4000, 1] }).mod(g.tensor([0.1, -3, 6.283, 1e-20, 7e30])),
    );
    await expectAgreement(gpu, (g) => g.tensor(spaced(4000, (i) => (i - 2000) * 0.7)).floorDiv(0.1));
  });

  it("a shift by a negative count, or by 32 or more, moves every bit out", async () => {
    const counts = of("int32", 0, 1, 31, 32, 33, -1, LOWEST);
    await expectValues(of("int32", -5).shiftLeft(counts), [-5, -10, LOWEST, 0, 0, 0, 0]);
    await expectValues(of("int32", -5).shiftRight(counts), [-5, -3, -1, -1, -1, -1, -1]);
    await expectValues(of("uint32", 2 ** 32 - 1).shiftRight(counts.cast("uint32")), [
      2 ** 32 - 1,
      2 ** 31 - 1,
      1,
      0,
      0,
      0,
      0,
    ]);
    await expectValues(of("uint8", 129).shiftLeft(of("uint8", 1, 7, 8)), [2, 128, 0]);
    throwsCode("invalid-argument", () => floats(1).shiftLeft(1), "not floats");
  });

  it("round takes a half to the even neighbour", () =>
    expectValues(floats(0.5, 1.5, 2.5, -0.5, -2.5, 0.49999997, 2 ** 23 + 1, INF).round(), [
      0,
      2,
      2,
      0,
      -2,
      0,
      2 ** 23 + 1,
      INF,
    ]));

  it("logarithms of powers of their base are whole", async () => {
    await expectValues(floats(...spaced(254, (i) => 2 ** (i - 126))).log2(), (i) => i - 126);
    await expectValues(floats(...spaced(61, (i) => 10 ** (i - 30))).log10(), (i) => i - 30);
  });

  it("each function keeps its bound from the smallest numbers to the largest", async () => {
    const near = spaced(4001, (i) => i / 2000 - 1);
    const wide = spaced(3561, (i) => i / 20 - 89);
    for (const name of "expm1 log1p log2 log10 tan asin acos atan sinh cosh softplus".split(" "))
      await expectAgreement(gpu, (g) => g.tensor([...SIZES, ...near, ...wide])[name]());
  });

  it("atan2 knows the axes and the infinities", async () => {
    const values = [0, 1, -1, 3e38, -3e38, 1e-30, INF, -INF, NaN];
    await expectAgreement(gpu, (g) => g.tensor(values.slice(1), { shape: [8, 1] }).atan2(g.tensor(values)));
    await expectValues(floats(0, 0, 0).atan2(floats(0, 1, -1)), [0, 0, Math.fround(Math.PI)]);
  });

  it("NaN stays NaN, and infinities give the limits", async () => {
    const names = `round trunc sign reciprocal square log1p expm1 log2 log10 tan asin acos atan sinh cosh softplus
      leakyRelu elu hardSigmoid hardSwish isNaN isFinite logicalNot`;
    for (const name of names.split(/\s+/))
      await expectAgreement(gpu, (g) => g.tensor([NaN, INF, -INF, 1, -1, 2, -2, 3, -3, 0.5, 0])[name]());
  });

  it("a clone and its source are written apart", async () => {
    const x = floats(1, 2);
    const clone = x.clone();
    x.assign(5);
    clone.assign(clone.add(1));
    await expectValues(gpu.concat([x, clone]), [5, 5, 2, 3]);
    expect([x.ndim, gpu.zeros([]).ndim]).to.deep.equal([1, 0]);
  });

  it("a chain of them is one dispatch", async () => {
    const x = of("int32", 5, -9, 12);
    const y = x.floorDiv(2).bitwiseXor(x).mod(7).square().log2().round().greaterEqual(3).logicalOr(x.isNaN());
    await expectValues(y, [0, 1, 1]);
    expect(gpu.stats().dispatches).to.equal(1);
  });
});
