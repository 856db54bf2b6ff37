// Softmax, the norms and rope agree with the reference in every kernel variant.

import { expect } from "chai";
import { DTYPES } from "./reference/dtypes.js";
import { expectValues } from "./support/compare.js";
import {
  cycle,
  eitherEnd,
  Fill,
  narrowed,
  operand,
  randomFloat,
  randomShape,
  randomSide,
  stored,
} from "./support/operands.js";
import { property } from "./support/property.js";
import { CORE, LANES, openVariant, PLAIN, SCALE, TIMEOUT_MS } from "./support/variants.js";

const withAnAxis = (random) => randomShape(random, { rank: random.between(1, 8), most: 600 });

/** Softmax and the two norms, with weights, on the last axis. */
function normalised(g, random, x, index) {
  const parameter = () => stored(g, random, x.shape.slice(-1), randomFloat(random));
  return cycle(
    [() => x.softmax(), () => x.layerNorm(parameter(), parameter()), () => x.rmsNorm(parameter())],
    index,
  )();
}

describe("tensor normalising", () => {
  for (const variant of CORE) {
    property("softmax runs along any axis of every dtype", { cases: 7, variant }, (g, random, index) => {
      const x = operand(g, random, withAnAxis(random), cycle(DTYPES, index), Fill.moderate);
      return x.softmax(eitherEnd(random, random.between(0, x.shape.length - 1), x.shape.length));
    });

    property(
      "softmax gives masked scores nothing, and a row with no finite top NaN",
      { cases: 2, variant },
      (g, random, index) => {
        const length = index % 2 ? 300 : 3;
        const score = () => (random.chance(0.6) ? -Infinity : random.between(-200, 200));
        const fill = () => () => (random.chance(0.1 / length) ? random.pick([NaN, Infinity]) : score());
        return stored(g, random, [24, length], "float32", fill).softmax();
      },
    );

    property(
      "the norms take optional weights of any float type, and an epsilon",
      { cases: 8, variant },
      (g, random, index) => {
        const x = operand(g, random, withAnAxis(random), cycle(DTYPES, index >> 1), Fill.moderate);
        const parameter = () =>
          random.chance(0.6) ? operand(g, random, x.shape.slice(-1), randomFloat(random)) : undefined;
        const eps = random.pick([undefined, 0.5]);
        return index % 2 ? x.layerNorm(parameter(), parameter(), eps) : x.rmsNorm(parameter(), eps);
      },
    );

    property("rows of thousands are normalised", { cases: 3, variant, isLarge: true }, (g, random, index) => {
      const length = random.pick([4096, random.between(2000, 5000 * SCALE)]);
      return normalised(g, random, stored(g, random, [3, length]), index);
    });

    property("layerNorm keeps a small variance beside a large mean", { cases: 1, variant }, (g, random) =>
      stored(g, random, [5, 32], "float32", () => () => 1000 + random.between(-16, 16) / 16).layerNorm(),
    );

    property(
      "layerNorm loses no digits to a mean that dwarfs the spread",
      { cases: 4, variant },
      (g, random, index) =>
        stored(g, random, [2, cycle([768, 7, 2001, 20_000], index)], "float32", Fill.offset).layerNorm(),
    );

    it(`layerNorm gives the known values at large offsets, ${variant.name}`, async () => {
      const gpu = await openVariant(variant);
      await expectValues(gpu.full([768], 1234.567).realize().layerNorm(), () => 0);
      const ramp = gpu.tensor(Float32Array.from({ length: 768 }, (_, i) => 10_000 + (i % 16) / 1024));
      expect((await ramp.layerNorm().data())[0]).to.be.closeTo(-1.331, 5e-4);
    }).timeout(TIMEOUT_MS);

    property("the default epsilons are 1e-5 and 1e-6", { cases: 1, variant }, (g, random) => {
      const x = stored(g, random, [3, 16]).mul(2 ** -10);
      return [x.layerNorm(), x.rmsNorm()];
    });
  }

  for (const variant of LANES) {
    property("softmax and the norms are right", { cases: 3, variant }, (g, random, index) => {
      const shape = [randomSide(random, 17), randomSide(random, 300)];
      return normalised(g, random, operand(g, random, shape, randomFloat(random), Fill.either, 1), index);
    });
  }

  for (const variant of PLAIN) {
    property(
      "rope rotates halves by positions that broadcast",
      { cases: 10, variant },
      (g, random, index) => {
        const rank = cycle([1, 2, 3, 3, 7], index);
        const [leading, half] = [randomShape(random, { rank, most: 60 }), randomSide(random, 33)];
        const x = operand(g, random, [...leading, 2 * half], randomFloat(random));
        let shape = [...narrowed(random, leading.slice(0, -1)), leading.at(-1)];
        if (rank === 3 && (shape.length === 2 || index % 5 === 2)) shape = [leading[0], leading[2]];
        const position = () => () => random.between(0, 600);
        const positions = operand(
          g,
          random,
          shape,
          random.pick(["int32", "int32", "uint32", "float32"]),
          position,
          1,
        );
        const frequencies = Array.from({ length: half }, (_, i) => 10_000 ** (-i / half));
        return x.rope(positions, g.tensor(frequencies), { interleaved: random.chance(0.5) });
      },
    );
  }
});
