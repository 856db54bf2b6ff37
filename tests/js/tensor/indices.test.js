// Gathering, scattering, counting and compacting agree with the reference in every kernel variant.

import { expect } from "chai";
import { range } from "../support/bytes.js";
import { openContext } from "../support/contexts.js";
import { throwsCode } from "../support/errors.js";
import { Random } from "../support/random.js";
import { DTYPES, INTEGERS, RANGES } from "./reference/dtypes.js";
import { expectTensor, expectValues } from "./support/compare.js";
import {
  cycle,
  eitherEnd,
  Fill,
  narrowed,
  operand,
  randomShape,
  randomSide,
  shuffled,
  stored,
} from "./support/operands.js";
import { expectAgreement, property } from "./support/property.js";
import {
  BARRIER_FREE,
  BASELINE,
  BY_SHAPE,
  CORE,
  openVariant,
  PLAIN,
  SCALE,
  TIMEOUT_MS,
  whenScaled,
} from "./support/variants.js";

const accumulate = true;

/** Indices into `side`, from either end, and a few that are out of range. */
function indicesInto(g, random, shape, side, dtype = random.pick(INTEGERS)) {
  const [low, high] = RANGES[dtype];
  const draw = () => (random.chance(0.05) ? random.pick([low, high]) : random.between(-side - 1, side));
  return stored(
    g,
    random,
    shape,
    dtype,
    () => () => Math.min(Math.abs(low) ? draw() : Math.abs(draw()), high),
  );
}

function withAnAxis(random) {
  const shape = randomShape(random, { rank: random.between(1, 5), most: 300 });
  const axis = random.between(0, shape.length - 1);
  return { shape, axis, given: eitherEnd(random, axis, shape.length) };
}

const sometimesOnes = (random, shape) => shape.map((side) => (random.chance(0.2) ? 1 : side));

describe("tensor indices", function () {
  this.timeout(TIMEOUT_MS);

  for (const variant of PLAIN) {
    property("takeAlongAxis broadcasts along the other axes", { cases: 7, variant }, (g, random, index) => {
      const { shape, axis, given } = withAnAxis(random);
      const x = operand(g, random, sometimesOnes(random, shape), cycle(DTYPES, index));
      const picks = sometimesOnes(random, shape).with(axis, randomSide(random, 8));
      return x.takeAlongAxis(indicesInto(g, random, picks, x.shape[axis]), given);
    });

    property("putAlongAxis writes where takeAlongAxis reads", { cases: 7, variant }, (g, random, index) => {
      const { shape, axis, given } = withAnAxis(random);
      const x = operand(g, random, shape, cycle(DTYPES, index));
      // Each comes once, and the last is out of range.
      const longer = stored(g, random, sometimesOnes(random, shape).with(axis, shape[axis] + 1));
      const source = operand(g, random, narrowed(random, shape.with(axis, shape[axis] + 1)), x.dtype);
      x.putAlongAxis(longer.argsort(axis), source, given);
      return x;
    });
  }

  for (const variant of [BARRIER_FREE, ...whenScaled(...CORE.slice(1))]) {
    property("put accumulates slices of every dtype", { cases: 7, variant }, (g, random, index) => {
      const { shape, axis, given } = withAnAxis(random);
      const x = operand(g, random, shape, cycle(DTYPES, index), Fill.small);
      const picks = randomShape(random, { rank: random.between(0, 2), most: 130 });
      const source = operand(
        g,
        random,
        narrowed(random, shape.toSpliced(axis, 1, ...picks)),
        x.dtype,
        Fill.small,
      );
      const before = x.reshape([...shape]);
      x.put(indicesInto(g, random, picks, shape[axis]), source, given, { accumulate });
      return [x, before];
    });

    property("putAlongAxis accumulates in every dtype", { cases: 7, variant }, (g, random, index) => {
      const { shape, axis, given } = withAnAxis(random);
      const [x, picks] = [
        stored(g, random, shape, cycle(DTYPES, index)),
        shape.with(axis, randomSide(random, 33)),
      ];
      const source = operand(g, random, narrowed(random, picks), x.dtype);
      const indices = indicesInto(
        g,
        random,
        sometimesOnes(random, picks).with(axis, picks[axis]),
        shape[axis],
      );
      x.putAlongAxis(indices, source, given, { accumulate });
      return x;
    });

    property("bincount counts, or sums weights of every dtype", { cases: 8, variant }, (g, random, index) => {
      const [shape, length] = [randomShape(random), index ? randomSide(random, 300) : 0];
      const x = indicesInto(g, random, shape, length);
      return x.bincount(length, DTYPES[index] && operand(g, random, narrowed(random, shape), DTYPES[index]));
    });

    property(
      "compact keeps the slices that a mask picks, in order",
      { cases: 7, variant },
      (g, random, index) => {
        const shape = randomShape(random, { rank: random.between(0, 5) });
        const mask = stored(
          g,
          random,
          shape.slice(0, random.between(0, shape.length)),
          random.pick(DTYPES),
          Fill.awkward,
        );
        return Object.values(g.compact(operand(g, random, shape, cycle(DTYPES, index)), mask));
      },
    );
  }

  const CROWDS = [
    () => 4097,
    (random) => (random.chance(0.9) ? random.pick([0, 2048, 4096]) : random.between(-5100, 5100)),
  ];
  for (const variant of [BARRIER_FREE, BY_SHAPE]) {
    it(`nothing is lost where one index or a few take nearly everything, ${variant.name}`, async () => {
      const gpu = await openVariant(variant);
      for (const draw of CROWDS) {
        await expectAgreement(gpu, (g, random) => {
          const [length, count] = [5000, 45_001];
          const indices = stored(g, random, [count], "int32", () => () => draw(random));
          const terms = (...shape) =>
            stored(g, random, shape, "float32", () => () => random.between(-9, 9) / 256);
          // Floats need barriers only for the sort, which has its own tests and is slow to compile.
          if (variant === BY_SHAPE && SCALE === 1) return indices.bincount(length);
          const rows = g.zeros([length, 4]);
          rows.put(indices, terms(count, 4), 0, { accumulate });
          return [indices.bincount(length), indices.bincount(length, terms(count)), rows];
        });
      }
    });
  }

  it("a sum of many floats at one index is a tree's, and repeats to the bit", async () => {
    const gpu = await openContext();
    const count = SCALE > 1 ? 2 ** 24 : 2 ** 17;
    const [indices, weights] = [gpu.zeros([count], "int32"), gpu.full([count], 0.1)];
    // One after another, they would be off by one part in 1,000 or more.
    expect((await indices.bincount(1, weights).item()) / count).to.be.closeTo(0.1, 1e-6);
    const sums = range(2).map(() => indices.bincount(1, gpu.randn([count], { seed: 1 })).item());
    expect(await sums[0]).to.equal(await sums[1]);
  });

  it("operands with the most inputs fit the fewest bindings", async () => {
    const gpu = await openVariant({ ...BASELINE, tuning: { barriers: false } });
    await expectAgreement(gpu, (g, random) => {
      const sum = (dtype) =>
        range(7)
          .map(() => stored(g, random, [300], dtype, Fill.small))
          .reduce((a, b) => a.add(b));
      const columns = g.zeros([9, 300]);
      columns.putAlongAxis(sum("int32").reshape([1, 300]), sum(), 0, { accumulate });
      const counts = ["int32", "float32"].map((dtype) => sum("int32").bincount(9, sum(dtype)));
      return [columns, ...counts, g.compact(sum(), sum()).values, sum().argsort(), sum().rfft(17)];
    });
  });

  it("accumulating gives the gradient of take", async () => {
    const gpu = await openContext();
    const gradient = gpu.zeros([3, 2]);
    gradient.put(gpu.tensor(Int32Array.of(2, 0, 2, 2)), gpu.arange(1, 9).reshape([4, 2]), 0, { accumulate });
    await expectValues(gradient, [3, 4, 0, 0, 13, 16]);
  });

  it("a number that a half type accumulates is not rounded before it is summed", async () => {
    const gpu = await openContext();
    const x = gpu.zeros([1], "float16");
    x.put(gpu.zeros([64], "int32"), 2 ** -26, 0, { accumulate: true });
    expect(await x.item()).to.equal(2 ** -20);
  });

  it("a tensor can accumulate itself, at its own indices, and NaN stays where it is put", async () => {
    const gpu = await openContext();
    const x = gpu.tensor(Int32Array.of(2, 2, 0));
    x.put(x, x, 0, { accumulate });
    await expectValues(x, [2, 2, 4]);
    const weights = gpu.tensor([NaN, 1, Infinity, NaN]);
    await expectValues(gpu.tensor(Int32Array.of(0, 2, 1, 3)).bincount(3, weights), [NaN, Infinity, 1]);
  });

  it("a replay counts and compacts what its inputs hold then", async () => {
    const gpu = await openContext();
    const x = gpu.tensor(Int32Array.of(0, 0, 0, 0));
    const sequence = gpu.record(() => [
      x.bincount(3),
      x.bincount(3, x.mul(0.5)),
      ...Object.values(gpu.compact(x, x.greater(0))),
    ]);
    for (const [given, ...expected] of [
      [[2, 0, 1, 2], [1, 1, 2], [0, 0.5, 2], [2, 1, 2, 0], [3]],
      [[0, 0, 1, 0], [3, 1, 0], [0, 0.5, 0], [1, 0, 0, 0], [1]],
    ]) {
      x.write(given);
      sequence.submit();
      for (const [at, values] of expected.entries()) await expectValues(sequence.result[at], values);
    }
  });

  it("nonzero gives each axis's indices, of the elements as they were at the call", async () => {
    const [gpu, random] = [await openContext(), new Random(1)];
    for (const shape of [[300], [3, 0], shuffled(random, [2, 5, 7]), [1]]) {
      const x = stored(gpu, random, shape, "float32", Fill.awkward);
      const [values, finding] = [x.data(), x.nonzero()];
      x.assign(0);
      const places = [...(await values).entries()].filter(([, value]) => value !== 0).map(([at]) => at);
      const found = await finding;
      expect(found).to.have.length(shape.length);
      for (const [axis, indices] of found.entries()) {
        const step = shape.slice(axis + 1).reduce((a, b) => a * b, 1);
        await expectTensor(
          indices,
          "int32",
          [places.length],
          places.map((at) => Math.floor(at / step) % shape[axis]),
        );
      }
      expect((await x.nonzero())[0].shape).to.deep.equal([0]);
    }
  });

  it("shapes and dtypes that do not fit are named", async () => {
    const gpu = await openContext();
    const [x, ints] = [gpu.ones([2, 3]), (...shape) => gpu.zeros(shape, "int32")];
    throwsCode("invalid-argument", () => x.takeAlongAxis(ints(2)), "[2]", "[2, 3]");
    throwsCode("invalid-argument", () => x.takeAlongAxis(ints(3, 1), 1), "[3, 1]", "[2, 3]");
    throwsCode("invalid-argument", () => x.takeAlongAxis(x), "float32");
    throwsCode("invalid-argument", () => x.putAlongAxis(ints(2, 2), x), "[2, 3]", "[2, 2]");
    throwsCode("invalid-argument", () => x.bincount(2), "float32");
    throwsCode("invalid-argument", () => ints(2).bincount(2, x), "[2, 3]", "[2]");
    throwsCode("invalid-argument", () => gpu.compact(x, ints(3)), "[3]", "[2, 3]");
    throwsCode("out-of-range", () => ints().nonzero(), "[]");
  });
});
