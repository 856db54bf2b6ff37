// Matrix products agree with the reference in every kernel variant.

import { DTYPES, INTEGERS } from "./reference/dtypes.js";
import {
  cycle,
  Fill,
  narrowed,
  operand,
  randomFloat,
  randomShape,
  randomSide,
  stored,
} from "./support/operands.js";
import { property } from "./support/property.js";
import { CORE, LANES, SCALE, SOME_TILES, TILES } from "./support/variants.js";

/** A matrix that is stored by rows or by columns. */
function matrix(g, random, [rows, columns], isTransposed, dtype, fill) {
  if (!isTransposed) return stored(g, random, [rows, columns], dtype, fill);
  return stored(g, random, [columns, rows], dtype, fill).transpose();
}

function anyProduct(g, random, [first, second], fill) {
  const [m, k, n] = [33, 65, 33].map((most) => (random.chance(0.03) ? 0 : randomSide(random, most)));
  const batch = randomShape(random, {
    rank: random.pick([0, 0, 1, 2, 6]),
    most: 6,
    mayGrow: m * k * n < 10_000,
  });
  const a = random.chance(0.15) ? [k] : [...narrowed(random, batch), m, k];
  const b = random.chance(0.15) ? [k] : [...narrowed(random, batch), k, n];
  return operand(g, random, a, first, fill).matmul(operand(g, random, b, second, fill));
}

const EPILOGUES = [
  (y) => y.relu(),
  (y, other) => y.gelu().add(other(y.shape)),
  (y, other) => other(y.shape).sub(y.mul(0.5)),
  (y, other) => y.mul(other([y.shape[0], 1])).add(other(y.shape.toReversed()).transpose()),
  (y) => y.mul(y.sigmoid()),
  (y) => y.transpose().add(1),
  (y) => y.cast("float16"),
  (y) => y.greater(0),
];

function layer(g, random, [m, k, n], epilogue) {
  const other = (shape) => stored(g, random, shape, randomFloat(random), Fill.small);
  return epilogue(other([m, k]).linear(other([n, k]), other([n])), other);
}

describe("tensor matmul", () => {
  for (const variant of CORE) {
    property(
      "batches broadcast, and vectors and empty sides follow NumPy",
      { cases: 14, variant },
      (g, random) => anyProduct(g, random, [randomFloat(random), randomFloat(random)]),
    );

    property("products of integers are exact", { cases: 4, variant }, (g, random, index) => {
      const dtype = cycle([...INTEGERS, "bool"], index);
      return anyProduct(g, random, [dtype, random.pick([dtype, dtype, "uint8"])], Fill.full);
    });

    property(
      "whatever follows a linear layer is applied once to each output",
      { cases: 8, variant },
      (g, random, index) =>
        layer(
          g,
          random,
          [40, 65, 70].map((most) => randomSide(random, most)),
          cycle(EPILOGUES, index),
        ),
    );

    property(
      "a deep product with few outputs loses no term",
      { cases: 4, variant, isLarge: true },
      (g, random, index) => {
        const [m, k, n] = [random.between(1, 3), random.between(2000, 4000), random.pick([1, 8, 37]) * SCALE];
        const a = stored(g, random, [m, k], "float32", Fill.small);
        return a.matmul(matrix(g, random, [k, n], index % 2, randomFloat(random), Fill.small)).add(1);
      },
    );
  }

  property("an integer operand beside a float one gives floats", { cases: 7 }, (g, random, index) => {
    const types = [cycle(DTYPES, index), "float32"];
    return anyProduct(g, random, index % 2 ? types : types.reverse(), Fill.moderate);
  });

  property("linear takes any leading axes, with or without a bias", { cases: 9 }, (g, random, index) => {
    const [inputs, outputs] = [randomSide(random, 65), randomSide(random, 33)];
    const part = (shape) => operand(g, random, shape, randomFloat(random));
    const x = part([...randomShape(random, { rank: index % 8, most: 24 }), inputs]);
    return x.linear(part([outputs, inputs]), index % 3 ? part([outputs]) : undefined);
  });

  property("products of products, and one product used twice, are right", { cases: 4 }, (g, random) => {
    const side = randomSide(random, 17);
    const [a, b] = [0, 1].map(() => operand(g, random, [side, side]));
    const ab = a.matmul(b);
    return [ab.add(b.matmul(a)), ab.relu().matmul(ab.transpose()), ab.slice([side >> 1]), ab.sum(0), ab];
  });

  for (const variant of TILES) {
    property(
      "each layout is right over several tiles, whole or ragged",
      { cases: 4, variant, isLarge: true },
      (g, random, index) => {
        const unit = random.pick([1, 4, 4, 32]);
        const side = (most) => unit * Math.ceil(random.between(most / 2, most * Math.sqrt(SCALE)) / unit);
        const [m, k, n] = [side(150), side(40), side(150)];
        const a = matrix(g, random, [m, k], index & 1, randomFloat(random));
        return a.matmul(matrix(g, random, [k, n], index & 2, randomFloat(random)));
      },
    );
  }

  for (const variant of SOME_TILES) {
    property("batches, views and epilogues are right", { cases: 3, variant }, (g, random, index) => {
      if (index % 3 > 0) return anyProduct(g, random, [randomFloat(random), randomFloat(random)]);
      return layer(
        g,
        random,
        [65, 33, 130].map((most) => randomSide(random, most)),
        random.pick(EPILOGUES),
      );
    });
  }

  for (const variant of LANES) {
    property(
      "a few rows times a matrix are right in both layouts",
      { cases: 3, variant },
      (g, random, index) => {
        const [m, k, n] = [random.pick([1, 1, 2, 5]), randomSide(random, 300), randomSide(random, 33)];
        if (index % 3 === 2) return layer(g, random, [m, k, n], random.pick(EPILOGUES));
        return stored(g, random, [m, k]).matmul(matrix(g, random, [k, n], index % 3, randomFloat(random)));
      },
    );
  }

  for (const variant of [...CORE, ...SOME_TILES]) {
    property("NaN beside a sliced operand stays out of the product", { cases: 1, variant }, (g, random) => {
      const [m, k, n] = [0, 1, 2].map(() => random.between(5, 40));
      const framed = (rows, columns) => {
        const frame = g.full([rows + 8, 48], NaN);
        frame.assign(stored(g, random, [rows, columns]), [4, 4]);
        return frame.slice([4, 4], [4 + rows, 4 + columns]);
      };
      return framed(m, k).matmul(framed(k, n));
    });
  }
});
