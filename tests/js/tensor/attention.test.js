// Attention agrees with the reference in every kernel variant.

import { expect } from "chai";
import { openContext } from "../support/contexts.js";
import { throwsCode } from "../support/errors.js";
import { cycle, Fill, narrowed, operand, randomFloat, randomSide, stored } from "./support/operands.js";
import { property } from "./support/property.js";
import { ATTENTIONS, CORE, PARTED_ATTENTIONS, SCALE } from "./support/variants.js";

/** Values of about 1, as after a norm, so that the weights are spread over many keys. */
const unitFill = (random) => () => random.word() / 2 ** 31 - 1;

function sizes(random, given) {
  const keyHeads = random.between(1, 2);
  const heads = keyHeads * random.pick([1, 1, 3]);
  const [queries, keys] = [random.pick([1, randomSide(random, 33)]), randomSide(random, 65)];
  const depth = random.pick([1, 3, 4, 8, 10, 16, 32]);
  return { batch: random.between(1, 2), heads, keyHeads, queries, keys, depth, ...given };
}

function inputs(g, random, { batch, heads, keyHeads, queries, keys, depth }, make = stored) {
  const cacheType = randomFloat(random);
  return [
    make(g, random, [batch, heads, queries, depth], randomFloat(random), Fill.either),
    make(g, random, [batch, keyHeads, keys, depth], cacheType, unitFill),
    make(g, random, [batch, keyHeads, keys, depth], cacheType, Fill.either),
  ];
}

const lengths = (g, list) => g.tensor(list, { dtype: "int32" });

describe("tensor attention", () => {
  for (const variant of [...CORE, ...ATTENTIONS]) {
    property(
      "every mix of mask, causal and keyLength is right",
      { cases: 8, variant },
      (g, random, index) => {
        const size = sizes(random);
        const { batch, heads, queries, keys } = size;
        const [q, k, v] = inputs(g, random, size, operand);
        const options = { causal: Boolean(index & 1), scale: random.pick([undefined, 0.25, -0.5]) };
        if (index & 2)
          options.mask = operand(g, random, narrowed(random, [batch, heads, queries, keys]), "bool");
        if (index & 4) {
          const each = Array.from({ length: random.pick([1, batch]) }, () => random.between(keys >> 1, keys));
          options.keyLength = lengths(g, each);
        }
        return q.attention(k, v, options);
      },
    );

    property("a float mask, a window and a cap are right", { cases: 4, variant }, (g, random, index) => {
      const size = sizes(random, { keys: random.between(20, 150) });
      const { batch, heads, queries, keys } = size;
      const [q, k, v] = inputs(g, random, size);
      const hiding = () => () => (random.chance(0.2) ? -Infinity : random.between(-8, 8) / 4);
      const mask = stored(
        g,
        random,
        narrowed(random, [batch, heads, queries, keys]),
        randomFloat(random),
        hiding,
      );
      // No window reaches it.
      const window = random.between(1, 70);
      if (keys - queries - window >= 0) v.assign(g.full([1, 1, 1, 1], NaN), [0, 0, 0, 0]);
      const softcap = index & 2 ? 0.75 : undefined;
      return [false, true].map((causal) =>
        q.attention(k, v, { mask: index & 1 ? undefined : mask, window, softcap, causal }),
      );
    });

    property(
      "keyLength is clamped, and a query with no key gives zeros",
      { cases: 2, variant },
      (g, random, index) => {
        const size = sizes(random, { batch: 5, queries: index % 2 ? 6 : 1, keys: 9, depth: 4 });
        const [q, k, v] = inputs(g, random, size);
        const keyLength = lengths(g, [0, -3, 2, 10, 2 ** 31 - 1]);
        const mask = g.tensor([1, 0, 1, 0, 1], { dtype: "bool", shape: [5, 1, 1, 1] });
        return [q.attention(k, v, { keyLength, causal: true }), q.attention(k, v, { mask })];
      },
    );

    property(
      "keys that are masked or past keyLength may hold NaN",
      { cases: 2, variant },
      (g, random, index) => {
        const size = sizes(random, { queries: index % 2 ? 5 : 1, keys: 40 });
        const [q, k, v] = inputs(g, random, size);
        const length = random.between(9, 37);
        const spoil = (at) => {
          const indices = lengths(g, at);
          for (const cache of [k, v]) cache.put(indices, g.full(cache.shape.with(2, at.length), NaN), 2);
        };
        spoil(Array.from({ length: 40 - length }, (_, i) => length + i));
        const bounded = q.attention(k, v, { keyLength: lengths(g, [length]) });
        spoil([0, 7]);
        const mask = g.tensor(
          Array.from({ length: 40 }, (_, j) => Number(j < length && j !== 0 && j !== 7)),
          { dtype: "bool" },
        );
        return [bounded, q.attention(k, v, { mask })];
      },
    );

    property(
      "long rows of keys and wide heads are right",
      { cases: 4, variant, isLarge: true },
      (g, random, index) => {
        const [queries, keys, depth] = cycle(
          [
            [1, 700, 64],
            [67, 70, 64],
            [3, 20, random.pick([80, 128, 256])],
            [1, 9, 260],
          ],
          index,
        );
        const growth = random.between(1, Math.ceil(SCALE / 2));
        const size = sizes(random, {
          batch: 1,
          queries: queries > 1 ? queries * growth : 1,
          keys: keys * growth,
          depth,
        });
        const [q, k, v] = inputs(g, random, size);
        return q.attention(k, v, { causal: random.chance(0.5) });
      },
    );

    property(
      "NaN in a query or in a key that is seen spoils those rows only",
      { cases: 2, variant },
      (g, random, index) => {
        const [q, k, v] = inputs(g, random, sizes(random, { batch: 2, queries: 6, keys: 9, depth: 4 }));
        (index % 2 ? q : k).assign(g.full([1, 1, 1, 1], NaN), [0, 0, 5, 2]);
        return q.attention(k, v, { causal: true });
      },
    );

    property("scores of thousands do not overflow", { cases: 1, variant }, (g, random) => {
      const [q, k, v] = inputs(g, random, sizes(random, { depth: 4, keys: 37 }));
      return q.attention(k, v, { scale: 500 });
    });
  }

  for (const variant of [ATTENTIONS.at(-1), ...PARTED_ATTENTIONS]) {
    property(
      "several tiles of grouped queries see their own keys",
      { cases: 8, variant },
      (g, random, index) => {
        const [queries, keys] = [
          variant.tuning.attention === 3 ? random.between(30, 70) : 2,
          random.between(130, 200),
        ];
        const size = sizes(random, { heads: 4, keyHeads: 2, queries, keys, depth: random.pick([8, 40]) });
        const [q, k] = inputs(g, random, size);
        const v = stored(g, random, k.shape.with(3, random.pick([6, 64, 132])));
        // Only the last queries may see it.
        v.assign(g.full([1, 1, 1, 1], NaN), [0, 0, keys - 1, 1]);
        return q.attention(k, v, {
          causal: true,
          mask: index & 1 ? stored(g, random, [queries, keys], "bool") : undefined,
          window: index & 4 ? random.between(20, 140) : undefined,
          keyLength: index & 2 ? lengths(g, [random.pick([5, 70, keys])]) : undefined,
        });
      },
    );
  }

  it("adds a float mask, in which the lowest float does not hide a whole row", async () => {
    const gpu = await openContext();
    const [q, k] = [1, 3].map((length) => gpu.zeros([1, 1, length, 2]));
    const v = gpu.tensor([10, 0, 20, 4, 40, 8], { shape: [1, 1, 3, 2] });
    const lowest = -3.4028234663852886e38;
    for (const [mask, expected] of [
      [
        [0, Math.log(3), -Infinity],
        [17.5, 3],
      ],
      [
        [0, 0, lowest],
        [15, 2],
      ],
      [
        [lowest, lowest, -Infinity],
        [15, 2],
      ],
      [
        [-Infinity, -Infinity, -Infinity],
        [0, 0],
      ],
    ]) {
      const result = await q.attention(k, v, { mask: gpu.tensor(mask) }).data();
      expected.forEach((value, at) => expect(result[at]).to.be.closeTo(value, 1e-5));
    }
    for (const options of [{ window: 0 }, { softcap: 0 }, { softcap: Infinity }, { mask: gpu.arange(3) }])
      throwsCode("invalid-argument", () => q.attention(k, v, options), Object.keys(options)[0]);
  });

  it("is given neighbours rotated by an interleaved rope", async () => {
    const gpu = await openContext();
    const turned = gpu
      .tensor([[1, 2, 3, 4]])
      .rope(gpu.tensor([1]), gpu.tensor([1, 0.01]), { interleaved: true });
    const result = await turned.data();
    [-1.1426, 1.9221, 2.9599, 4.0298].forEach((value, at) => expect(result[at]).to.be.closeTo(value, 1e-4));
  });

  property("no queries give nothing, and no keys give zeros", { cases: 4 }, (g, random, index) => {
    const [q, k, v] = inputs(
      g,
      random,
      sizes(random, cycle([{}, { keys: 0 }, { queries: 0 }, { batch: 0 }], index)),
    );
    return q.attention(k, v);
  });
});
