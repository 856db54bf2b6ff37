// Products, quantifiers, norms, variances and log-sums agree with the reference.

import { DTYPES } from "./reference/dtypes.js";
import { expectValues } from "./support/compare.js";
import { cycle, eitherEnd, Fill, operand, randomShape, shuffled, stored } from "./support/operands.js";
import { expectAgreement, property } from "./support/property.js";
import { BARRIER_FREE, BASELINE, CHOSEN, openVariant, TIMEOUT_MS } from "./support/variants.js";

/** Floats whose products stay in range, and odd integers, whose products never wrap to zero. */
const factors = (random, dtype) => {
  const draw = Fill.full(random, dtype);
  return dtype.includes("float")
    ? () => random.pick([1, -1]) * 2 ** (draw() / 16)
    : () => 2 * Math.floor(draw() / 2) + 1;
};
const mostly = (usual) => (random) => () => (random.chance(0.9) ? usual : 1 - usual);

const FILLS = { prod: factors, any: mostly(0), all: mostly(1), logSumExp: Fill.moderate, norm: Fill.either };

function anyAxes(g, random, dtype, fill) {
  const shape = randomShape(random);
  const axes = shuffled(random, [...shape.keys()]).map((axis) => eitherEnd(random, axis, shape.length));
  const x =
    fill === factors ? stored(g, random, shape, dtype, fill) : operand(g, random, shape, dtype, fill, 1);
  return [
    x,
    random.pick([undefined, axes[0], axes.slice(random.between(0, axes.length))]),
    random.chance(0.5),
  ];
}

describe("tensor moments", function () {
  this.timeout(TIMEOUT_MS);

  for (const variant of [BARRIER_FREE, BASELINE]) {
    const cases = variant === BASELINE ? 2 : 7;
    for (const [name, fill] of Object.entries(FILLS)) {
      property(`${name} takes any axes and dtype`, { cases, variant }, (g, random, index) => {
        const [x, ...rest] = anyAxes(g, random, cycle(DTYPES, index), fill);
        return x[name](...rest);
      });
    }

    property("variance and std take any axes, dtype and ddof", { cases, variant }, (g, random, index) => {
      const [x, ...rest] = anyAxes(g, random, cycle(DTYPES, index), Fill.either);
      return x[index % 2 ? "std" : "variance"](...rest, random.pick([undefined, 1, 0.5]));
    });

    property("variance loses no digits to a large mean", { cases: 3, variant }, (g, random, index) =>
      stored(
        g,
        random,
        [
          [5, 768],
          [1, 20000],
          [300, 12],
        ][index % 3],
        "float32",
        Fill.offset,
      ).variance(index % 3 === 2 ? 0 : 1),
    );

    property("logSoftmax takes any axis and dtype", { cases, variant }, (g, random, index) => {
      const shape = randomShape(random, { rank: random.between(1, 5) });
      const x = operand(g, random, shape, cycle(DTYPES, index), Fill.moderate);
      return x.logSoftmax(random.between(-shape.length, shape.length - 1));
    });
  }

  it("a constant has no variance, and large integers keep theirs", async () => {
    const gpu = await openVariant(CHOSEN);
    await expectValues(gpu.tensor(Array(768).fill(1234.567)).std(), [0]);
    await expectValues(gpu.tensor([2e9 + 1, 2e9 + 5], { dtype: "int32" }).variance(), [4]);
    await expectValues(
      gpu.tensor([2 ** 32 - 1, 2 ** 32 - 3], { dtype: "uint32" }).variance(0, false, 1),
      [2],
    );
    await expectValues(
      gpu
        .tensor([
          [1, Infinity],
          [1, 1],
          [1, 2],
        ])
        .variance(1, false, 2),
      [NaN, NaN, Infinity],
    );
  });

  it("logSumExp and logSoftmax take infinities and huge scores", async () => {
    const gpu = await openVariant(CHOSEN);
    const [inf, huge] = [Infinity, 2 ** 100];
    const x = gpu.tensor([
      [-inf, -inf],
      [-inf, 3],
      [inf, 1000],
      [inf, -inf],
      [NaN, inf],
      [huge, 0],
      [0, -1000],
    ]);
    await expectValues(x.logSumExp(1), [-inf, 3, inf, inf, NaN, huge, 0]);
    await expectValues(x.logSoftmax(), [NaN, NaN, -inf, 0, NaN, NaN, NaN, NaN, NaN, NaN, 0, -huge, 0, -1000]);
    await expectAgreement(gpu, (g, random) => stored(g, random, [2, 20001]).add(1e6).logSoftmax());
  });

  it("over no elements, each gives what NumPy does", async () => {
    const gpu = await openVariant(CHOSEN);
    const expected = { prod: 1, any: 0, all: 1, logSumExp: -Infinity, norm: 0, variance: NaN, std: NaN };
    for (const [name, value] of Object.entries(expected))
      await expectValues(gpu.zeros([2, 0])[name](1), [value, value], name);
  });
});
