// Reductions, scans and ranking agree with the reference in every kernel variant.

import { DTYPES } from "./reference/dtypes.js";
import {
  cycle,
  eitherEnd,
  Fill,
  operand,
  randomShape,
  randomSide,
  shuffled,
  stored,
} from "./support/operands.js";
import { property } from "./support/property.js";
import { BY_SHAPE, CORE, LANES, SCALE } from "./support/variants.js";

const NAMES = ["sum", "mean", "max", "min", "argmax", "argmin"];

function randomAxes(random, rank) {
  if (rank === 0 || random.chance(0.2)) return undefined;
  const axes = shuffled(random, [...Array(rank).keys()]).map((axis) => eitherEnd(random, axis, rank));
  if (random.chance(0.5)) return axes[0];
  return axes.slice(0, random.between(1, rank));
}

/** The mean of large signed integers cancels down to its rounding error. */
const fillFor = (name) => (name === "mean" ? Fill.moderate : Fill.either);

const withAnAxis = (random) => randomShape(random, { rank: random.between(1, 8) });

describe("tensor reductions", () => {
  for (const name of NAMES) {
    property(`${name} takes any axes of every dtype`, { cases: 14 }, (g, random, index) => {
      const x = operand(g, random, randomShape(random), cycle(DTYPES, index), fillFor(name));
      return x[name](randomAxes(random, x.shape.length), random.chance(0.5));
    });
  }

  for (const variant of [...CORE, ...LANES]) {
    property("rows, columns and whole tensors reduce", { cases: 6, variant }, (g, random, index) => {
      const name = cycle(NAMES, index);
      const shape = shuffled(random, [randomSide(random, 3), randomSide(random, 8), randomSide(random, 300)]);
      const fill = name === "sum" || name === "mean" ? Fill.small : random.pick([Fill.full, Fill.awkward]);
      const x = operand(g, random, shape, random.pick(["float32", random.pick(DTYPES)]), fill, 1);
      return x[name](random.pick([undefined, 2, shape.indexOf(Math.max(...shape))]));
    });
  }

  for (const variant of CORE) {
    property(
      "a row too long for one workgroup loses no element",
      { cases: 6, variant, isLarge: true },
      (g, random, index) => {
        const name = cycle(NAMES, index);
        const length = random.between(20_000, 40_000) * SCALE;
        const isSum = name === "sum" || name === "mean";
        // Sixteenths this small keep the longest sum exact.
        const fill = isSum ? () => () => random.between(-2, 2) / 16 : random.pick([Fill.full, Fill.small]);
        const shape = random.pick([[length], [2, length], [length, 3]]);
        return stored(g, random, shape, "float32", fill)[name](shape.indexOf(length));
      },
    );

    property(
      "extremes find the first NaN, and the first of equal values",
      { cases: 2, variant },
      (g, random, index) => {
        const length = index % 2 ? 5000 * SCALE : 37;
        const fill = () => () => (random.chance(1 / length) ? NaN : random.between(-1, 1));
        const x = stored(g, random, [6, length], "float32", fill);
        return [x.max(1), x.min(1), x.argmax(1), x.argmin(1), x.argmax()];
      },
    );

    property("cumsum runs along any axis of every dtype", { cases: 7, variant }, (g, random, index) => {
      const x = operand(g, random, withAnAxis(random), cycle(DTYPES, index));
      return x.cumsum(eitherEnd(random, random.between(0, x.shape.length - 1), x.shape.length));
    });

    property(
      "cumsum carries its total across a long row",
      { cases: 3, variant, isLarge: true },
      (g, random, index) => {
        const length = random.between(5000, 20_000) * SCALE;
        const shape = cycle([[length], [3, length], [length, 2]], index);
        const x =
          index % 2
            ? stored(g, random, shape, "int32", Fill.full)
            : stored(g, random, shape, "bool").mul(1 / 16);
        return x.cumsum(shape.indexOf(length));
      },
    );

    property(
      "topk ranks NaN first, then by value, then by index",
      { cases: 7, variant },
      (g, random, index) => {
        const shape = [
          ...randomShape(random, { rank: random.between(0, 7), most: 12 }),
          randomSide(random, 130),
        ];
        const x = operand(g, random, shape, cycle(DTYPES, index), random.pick([Fill.either, Fill.awkward]));
        const { values, indices } = x.topk(random.pick([1, shape.at(-1), random.between(0, shape.at(-1))]));
        return [values, indices];
      },
    );

    property(
      "topk finds the best of a row as long as a vocabulary",
      { cases: 2, variant, isLarge: true },
      (g, random, index) => {
        const shape = [1 + (index % 2), SCALE > 1 ? 49_152 + index : 3001];
        const x = stored(g, random, shape, "float32", index % 2 ? Fill.small : Fill.full);
        const { values, indices } = x.topk(random.between(5, 50));
        return [values, indices];
      },
    );
  }

  for (const variant of [BY_SHAPE, LANES[1], LANES[3]]) {
    property(
      "long rows are scanned and searched in several chunks",
      { cases: 12, variant },
      (g, random, index) => {
        const shape = cycle(
          [
            [1, 9001],
            [3, 8200],
            [2, 1027],
            [5000, 3],
          ],
          index,
        );
        const x = stored(g, random, shape, cycle(["float32", "int32", "uint8"], index), Fill.small);
        return [x.cumsum(1), x.argmax(1), x.argmin(0)];
      },
    );
  }

  property("places are exact among subnormals and near-ties", { cases: 12 }, (g, random) => {
    const x = stored(g, random, [3, randomSide(random, 300)], "float32", Fill.close);
    const known = [
      [1, 1e-40, 2],
      [-1, 1e-40, -2],
    ].map((values) => g.tensor(values));
    return [x.argmax(1), x.argmin(1), x.argmin(0), x.topk(1).indices, known[0].argmin(), known[1].argmax()];
  });

  property("topk works along any axis", { cases: 10 }, (g, random, index) => {
    const shape = randomShape(random, { rank: random.between(1, 4), most: 200 });
    const axis = random.between(-shape.length, shape.length - 1);
    const x = operand(g, random, shape, cycle(DTYPES, index));
    return Object.values(x.topk(random.between(0, shape.at(axis)), axis));
  });

  property("a reduction joins the arithmetic before and after it", { cases: 8 }, (g, random, index) => {
    const shape = withAnAxis(random);
    const [x, y] = [0, 1].map(() => operand(g, random, shape));
    const axis = random.between(0, shape.length - 1);
    return x
      .sub(x.mul(y)[cycle(["sum", "mean"], index)](axis, true))
      .abs()
      .sum(axis);
  });
});
