// Sorting, searching and drawing agree with the reference in every kernel variant.

import { expect } from "chai";
import { range } from "../support/bytes.js";
import { openContext } from "../support/contexts.js";
import { throwsCode } from "../support/errors.js";
import { DTYPES } from "./reference/dtypes.js";
import { expectValues } from "./support/compare.js";
import { cycle, eitherEnd, Fill, operand, randomShape, randomSide, stored } from "./support/operands.js";
import { expectAgreement, property } from "./support/property.js";
import {
  BARRIER_FREE,
  BY_SHAPE,
  COMPATIBLE,
  CORE,
  openVariant,
  SCALE,
  TIMEOUT_MS,
  whenScaled,
} from "./support/variants.js";

/** Workgroups count the digits of several tiles, as they do in rows of millions. */
const SPANNING = { name: "counting in spans", tuning: { barriers: true, parts: 2 } };

const anyFill = (random, dtype) => random.pick([Fill.full, Fill.small, Fill.awkward])(random, dtype);

/** Any bits at all, and both zeros often. */
function anyFloat(random) {
  const bits = new Uint32Array(1);
  const floats = new Float32Array(bits.buffer);
  return () => (
    (bits[0] = random.chance(0.1) ? random.pick([0, 1, 2 ** 31, 2 ** 31 + 1]) : random.word()),
    floats[0]
  );
}

const bothSorts = (x, axis, descending) => [x.sort(axis, { descending }), x.argsort(axis, { descending })];

describe("tensor order", function () {
  this.timeout(TIMEOUT_MS);

  for (const variant of CORE) {
    property("sorts run along any axis of every dtype", { cases: 7, variant }, (g, random, index) => {
      const shape = randomShape(random, { rank: random.between(1, 8) });
      const x = operand(g, random, shape, cycle(DTYPES, index), random.pick([Fill.small, Fill.awkward]));
      return bothSorts(
        x,
        eitherEnd(random, random.between(0, shape.length - 1), shape.length),
        index % 2 > 0,
      );
    });
  }

  // Around the longest row that is ranked, the longest of which a tile has two, and the longest in a tile.
  const SHAPES = [
    [70, 64],
    [120, 65],
    [3, 257],
    [5, 1920],
    [2, 1921],
    [1, 3840],
    [2, 3841],
    [2, 20_001 * SCALE],
  ];
  for (const variant of [BARRIER_FREE, SPANNING, ...whenScaled(BY_SHAPE, COMPATIBLE)]) {
    it(`rows of every length sort stably, ${variant.name}`, async () => {
      const gpu = await openVariant(variant);
      for (const [index, shape] of SHAPES.entries()) {
        await expectAgreement(
          gpu,
          (g, random) =>
            stored(g, random, shape, "float32", anyFloat).argsort(1, { descending: index % 2 > 0 }),
          index,
        );
      }
    });
  }

  for (const variant of [BARRIER_FREE, ...whenScaled(BY_SHAPE, COMPATIBLE)]) {
    property("long rows sort by all the bits of their dtype", { cases: 8, variant }, (g, random, index) => {
      const x = stored(
        g,
        random,
        [2, random.between(3841, 9000)],
        cycle([...DTYPES, "int8"], index),
        anyFill,
      );
      return x[random.pick(["sort", "argsort"])](1, { descending: random.chance(0.5) });
    });
  }

  it("places that need more than 16 bits are kept whole", async () => {
    const gpu = await openVariant(BARRIER_FREE);
    for (const length of [2 ** 16, 2 ** 16 + 1]) {
      await expectAgreement(gpu, (g, random) => stored(g, random, [length], "float32", anyFloat).argsort());
    }
  });

  it("a long row sorts with 128 threads a workgroup", async () => {
    const gpu = await openVariant(COMPATIBLE);
    await expectAgreement(gpu, (g, random) => stored(g, random, [9001], "float32", anyFloat).sort());
  });

  it("zeros keep their order and their signs, subnormals are in order, and NaN is last both ways", async () => {
    const gpu = await openContext();
    const x = gpu.tensor([NaN, 0, 1e-40, -0, Infinity, -1e-40, 0, -Infinity]);
    await expectValues(x.argsort(), [7, 5, 1, 3, 6, 2, 4, 0]);
    await expectValues(x.argsort(0, { descending: true }), [4, 2, 1, 3, 6, 5, 7, 0]);
    expect([...(await x.sort().data()).slice(2, 5)]).to.deep.equal([0, -0, 0]);
  });

  property("searchSorted counts what is lower, in one row or in each", { cases: 14 }, (g, random, index) => {
    const batch = index % 2 ? randomShape(random, { rank: random.between(1, 3), most: 12 }) : [];
    const sorted = stored(
      g,
      random,
      [...batch, index ? randomSide(random, 300) : 0],
      cycle(DTYPES, index),
      anyFill,
    ).sort();
    const shape = batch.length > 0 ? [...batch, randomSide(random, 40)] : randomShape(random, { most: 200 });
    const values = stored(g, random, shape, random.pick([sorted.dtype, random.pick(DTYPES)]), anyFill);
    return sorted.searchSorted(values, { right: random.chance(0.5) });
  });

  for (const variant of CORE) {
    property(
      "multinomial draws where the running weights pass a random number",
      { cases: 5, variant },
      (g, random, index) => {
        const shape = [
          ...randomShape(random, { rank: random.between(0, 3), most: 12 }),
          randomSide(random, 300),
        ];
        const weights = stored(g, random, shape, cycle(DTYPES, index));
        return weights.multinomial(randomSide(random, 100), { seed: index });
      },
    );
  }

  it("multinomial never draws a zero, and draws the others in proportion", async () => {
    const gpu = await openContext();
    const [length, draws] = [60_000, 200_000];
    const weights = Float32Array.from({ length }, (_, i) => (i % 2) * (i < length / 2 ? 0.1 : 0.3));
    const drawn = await gpu.tensor(weights).multinomial(draws, { seed: 1 }).data();
    expect(drawn.filter((index) => !(weights[index] > 0))).to.be.empty;
    // Five standard deviations.
    expect(drawn.filter((index) => index < length / 2).length / draws).to.be.closeTo(0.25, 0.005);
  });

  it("multinomial gives an index past the end for a row with nothing to draw", async () => {
    const gpu = await openContext();
    const rows = [
      [0, 0, 0],
      [1, NaN, 1],
      [1, Infinity, 1],
      [-1, -2, 0],
      [-1, 1e-30, 0],
    ];
    await expectValues(gpu.tensor(rows).multinomial(1), [3, 3, 3, 3, 1]);
  });

  it("a replay of multinomial draws anew, unless it has a seed", async () => {
    const gpu = await openContext();
    const weights = gpu.ones([1000]).realize();
    const sequence = gpu.record(() => [{}, { seed: 3 }].map((options) => weights.multinomial(8, options)));
    const runs = range(2).map(
      () => (sequence.submit(), Promise.all(sequence.result.map((each) => each.array()))),
    );
    const [first, second] = await Promise.all(runs);
    expect(first[0]).not.to.deep.equal(second[0]);
    expect(first[1]).to.deep.equal(second[1]);
  });

  for (const variant of CORE) {
    property(
      "cumsum can leave out each element, and run backwards",
      { cases: 8, variant },
      (g, random, index) => {
        const long = cycle([[9001], [2, 1027], [2100, 3]], index);
        const shape = index < 3 ? long : randomShape(random, { rank: random.between(1, 5) });
        const x = operand(g, random, shape, cycle(DTYPES, index), Fill.small, index < 3 ? 0 : 2);
        return x.cumsum(shape.indexOf(Math.max(...shape)), {
          exclusive: index % 4 < 3,
          reverse: index % 2 > 0,
        });
      },
    );
  }

  it("an exclusive cumsum is untouched by the element that it leaves out", async () => {
    const gpu = await openContext();
    await expectValues(gpu.tensor([1, 1e30, Infinity]).cumsum(0, { exclusive: true }), [
      0,
      1,
      Math.fround(1e30),
    ]);
  });

  it("shapes that do not fit are named", async () => {
    const gpu = await openContext();
    throwsCode("out-of-range", () => gpu.ones([]).sort(), "[]");
    throwsCode("out-of-range", () => gpu.ones([2, 3]).argsort(2), "[2, 3]", "2");
    throwsCode("invalid-argument", () => gpu.ones([2]).sort(0, { reverse: true }), "reverse");
    throwsCode("invalid-argument", () => gpu.ones([2, 3]).searchSorted(gpu.ones([3, 3])), "[2, 3]", "[3, 3]");
    throwsCode("invalid-argument", () => gpu.ones([2, 0]).multinomial(1), "[2, 0]");
  });
});
