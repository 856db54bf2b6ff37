// Element-wise ops agree with the reference for every dtype, shape and kind of operand.

import { DTYPES, FLOATS, INTEGERS, isFloat } from "./reference/dtypes.js";
import { cycle, Fill, narrowed, operand, randomShape, stored } from "./support/operands.js";
import { BINARY, UNARY } from "./support/operations.js";
import { property } from "./support/property.js";
import { PLAIN } from "./support/variants.js";

const PAIRS = DTYPES.flatMap((a) => DTYPES.map((b) => [a, b]));

/** What an operation is tried on, if not on any number. */
const FILLS = {
  exp: Fill.moderate,
  log: Fill.positive,
  sqrt: Fill.positive,
  rsqrt: Fill.positive,
  sin: Fill.moderate,
  cos: Fill.moderate,
  sigmoid: Fill.moderate,
  silu: Fill.moderate,
  gelu: Fill.moderate,
  expm1: Fill.moderate,
  log2: Fill.positive,
  log10: Fill.positive,
  tan: Fill.moderate,
  sinh: Fill.moderate,
  cosh: Fill.moderate,
  hardSwish: Fill.moderate,
};

/** Two operands that broadcast against each other, in both directions. */
function operands(g, random, [first, second], fills = [Fill.either, Fill.either]) {
  const shape = randomShape(random);
  const either = () => (random.chance(0.6) ? shape : narrowed(random, shape));
  return [operand(g, random, either(), first, fills[0]), operand(g, random, either(), second, fills[1])];
}

describe("tensor functions of one operand", () => {
  for (const name of [...UNARY, "gelu", "leakyRelu", "elu", "clone"]) {
    property(`${name} matches the reference for every dtype`, { cases: DTYPES.length }, (g, random, index) =>
      operand(g, random, randomShape(random), cycle(DTYPES, index), FILLS[name])[name](),
    );
  }

  property("gelu's tanh form matches the reference", { cases: 4 }, (g, random, index) =>
    operand(g, random, randomShape(random), cycle(DTYPES, index), Fill.moderate).gelu("tanh"),
  );

  property("leakyRelu and elu take their factor", { cases: 2 }, (g, random) => {
    const x = stored(g, random, [50]);
    return [x.leakyRelu(random.pick([0.2, -3])), x.elu(random.pick([1.67, 2]))];
  });

  property(
    "clamp keeps integers for whole bounds, and gives floats for others",
    { cases: 14 },
    (g, random, index) => {
      const step = index % 2 ? 0.75 : 1;
      const x = operand(g, random, randomShape(random), cycle(DTYPES, index), Fill.small);
      return x.clamp(step * random.between(0, 1), step * random.between(1, 3));
    },
  );

  property("cast converts between every two dtypes", { cases: PAIRS.length }, (g, random, index) => {
    const [from, to] = cycle(PAIRS, index);
    return operand(g, random, randomShape(random), from, Fill.either, 1).cast(to);
  });

  property(
    "a cast in the middle of a chain rounds or wraps as a stored one does",
    { cases: 14 },
    (g, random, index) =>
      stored(g, random, randomShape(random), "float32", Fill.full)
        .mul(128)
        .cast(cycle(DTYPES, index))
        .cast("float32")
        .add(1),
  );
});

describe("tensor functions of two operands", () => {
  // pow has properties of its own, for the bases and exponents that have a power.
  for (const name of BINARY.filter((name) => name !== "pow")) {
    property(
      `${name} broadcasts and matches the reference for every dtype`,
      { cases: 14 },
      (g, random, index) => {
        const dtype = cycle(DTYPES, index);
        const [a, b] = operands(g, random, [dtype, index % 2 ? random.pick(DTYPES) : dtype]);
        return a[name](b);
      },
    );

    property(`${name} takes a JS number`, { cases: 14 }, (g, random, index) => {
      // Many of these quotients are whole, and only exact operands decide their floor.
      const depth = name === "floorDiv" ? 0 : 1;
      const x = operand(g, random, randomShape(random), cycle(DTYPES, index), Fill.either, depth);
      return x[name](random.pick(index % 2 ? [0.5, -2.25, 1.375] : [1, 3, 200, -2, 300]));
    });
  }

  property(
    "every two dtypes promote as stated, or are refused",
    { cases: PAIRS.length },
    (g, random, index) => {
      const [a, b] = cycle(PAIRS, index).map((dtype) => stored(g, random, [7], dtype));
      return a.add(b);
    },
  );

  property("pow of a positive base takes any exponent", { cases: 6 }, (g, random, index) => {
    const [a, b] = operands(
      g,
      random,
      [cycle(DTYPES, index), random.pick(FLOATS)],
      [Fill.positive, Fill.either],
    );
    return [a.pow(b), a.pow(random.pick([0.5, -0.5, 1.7]))];
  });

  property("pow of a negative float takes whole exponents", { cases: 6 }, (g, random, index) => {
    const [a, b] = operands(g, random, [cycle(FLOATS, index), "int32"], [Fill.either, Fill.small]);
    return [a.pow(b), a.pow(random.pick([0, 1, 2, 3, -1, -2]))];
  });

  property("pow of integers is exact and wraps", { cases: 9 }, (g, random, index) => {
    const dtype = cycle(INTEGERS, index);
    const [a, b] = operands(g, random, [dtype, dtype]);
    return [a.pow(b), a.pow(random.between(0, 40))];
  });

  for (const name of BINARY.filter((name) => !["sub", "div", "pow", "atan2"].includes(name))) {
    property(
      `${name} treats NaN, infinities and the ends of a range as NumPy does`,
      { cases: 5 },
      (g, random, index) => {
        const [a, b] = [0, 1].map(() => stored(g, random, [2001], cycle(DTYPES, index), Fill.awkward));
        return a[name](b);
      },
    );
  }

  property("where broadcasts its three operands and keeps their dtype", { cases: 21 }, (g, random, index) => {
    const [shape, dtype] = [randomShape(random), cycle(DTYPES, index)];
    const part = (type) => operand(g, random, random.chance(0.5) ? shape : narrowed(random, shape), type);
    return g.where(part("bool"), part(dtype), part(index % 3 ? dtype : random.pick(DTYPES)));
  });

  property(
    "where takes JS numbers, and passes on nothing of the branch not taken",
    { cases: 4 },
    (g, random, index) => {
      const shape = randomShape(random);
      const x = stored(g, random, shape, cycle(["float32", "int32"], index), Fill.awkward);
      const condition = stored(g, random, shape, "bool");
      return [g.where(condition, x, 7), g.where(condition, -0.5, x), g.where(condition, 1.5, -Infinity)];
    },
  );
});

describe("tensor expressions", () => {
  const STEPS = [
    (x, y) => x.add(y),
    (x, y) => x.mul(y),
    (x, y) => y.maximum(x),
    (x, y) => x.sub(y.abs().add(1)).relu(),
    (x, y) => x.div(y.abs().add(0.5)),
    (x, y) => x.mul(y.greater(1)),
    (x) => x.mul(0.25).tanh(),
    (x) => x.mul(x).add(x),
    (x) => x.transpose().add(1).transpose(),
    (x) => x.reshape([x.size]).mul(2).reshape(x.shape),
  ];

  for (const variant of PLAIN) {
    property(
      "a chain of ops and views over mixed dtypes matches the reference",
      { cases: 25, variant },
      (g, random) => {
        const shape = randomShape(random);
        let x = operand(g, random, shape, random.pick(FLOATS));
        for (let steps = random.between(2, 7); steps > 0; steps--) {
          const dtype = random.pick(DTYPES);
          const y = operand(
            g,
            random,
            narrowed(random, shape),
            dtype,
            isFloat(dtype) ? Fill.either : Fill.small,
          );
          x = random.pick(STEPS)(x, y);
        }
        return x;
      },
    );
  }
});
