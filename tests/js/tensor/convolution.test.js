// Convolution and pooling agree with the reference in every kernel variant.

import { DTYPES } from "./reference/dtypes.js";
import { cycle, Fill, operand, randomFloat, stored } from "./support/operands.js";
import { property } from "./support/property.js";
import { CORE, PARTED_PRODUCTS, PLAIN, SCALE, SOME_TILES, TILES } from "./support/variants.js";

/** A number for both directions, or one for each. */
const setting = (random, low, high) =>
  random.chance(0.5) ? random.between(low, high) : [random.between(low, high), random.between(low, high)];

const pair = (value) => (typeof value === "number" ? [value, value] : value);

function anyConvolution(g, random) {
  const groups = random.pick([1, 1, 2, 3]);
  const [inputs, outputs] = [0, 1].map(() => random.pick([1, 1, 3, 4, 5, 8]));
  const options = {
    stride: setting(random, 1, 3),
    padding: setting(random, 0, 3),
    dilation: setting(random, 1, 2),
    groups,
  };
  const size = pair(setting(random, 1, 4));
  const image = size.map((side, d) => {
    const reach = pair(options.dilation)[d] * (side - 1) + 1;
    return Math.max(reach - 2 * pair(options.padding)[d], 1) + random.between(0, 8 + 3 * SCALE);
  });
  const part = (shape) => operand(g, random, shape, randomFloat(random), Fill.either, 1);
  const x = part([random.chance(0.05) ? 0 : random.between(1, 3), groups * inputs, ...image]);
  const weight = part([groups * outputs, inputs, ...size]);
  return x.conv2d(weight, random.chance(0.6) ? part([groups * outputs]) : undefined, options);
}

describe("tensor convolution", () => {
  for (const variant of CORE) {
    property("stride, padding, dilation and groups follow PyTorch", { cases: 8, variant }, anyConvolution);
  }

  for (const variant of SOME_TILES) {
    property("any settings are right", { cases: 2, variant }, anyConvolution);
  }

  for (const variant of CORE) {
    property(
      "depthwise filters and stencils are right, with what follows",
      { cases: 8, variant },
      (g, random) => {
        const [groups, size] = [random.pick([1, 5]), random.pick([3, 5, 7])];
        const x = stored(
          g,
          random,
          [2, groups, random.between(7, 20), random.between(7, 20)],
          randomFloat(random),
        );
        const weight = stored(g, random, [groups * random.between(1, 2), 1, size, size]);
        const options = { groups, stride: setting(random, 1, 2), padding: size >> 1 };
        return x.conv2d(weight, stored(g, random, [weight.shape[0]]), options).relu();
      },
    );
  }

  for (const variant of CORE) {
    property("many small images are right", { cases: 2, variant, isLarge: true }, (g, random, index) => {
      const [groups, side, stride] = [index + 1, random.between(3, 5), random.between(1, 2)];
      const x = operand(g, random, [65, 3 * groups, side, side + 1], randomFloat(random), Fill.either, 1);
      const [weight, bias] = [stored(g, random, [33 * groups, 3, 3, 3]), stored(g, random, [33 * groups])];
      return x.conv2d(weight, bias, { groups, stride, padding: 1 }).relu();
    });
  }

  property("long filters over signals, and pointwise ones, are right", { cases: 6 }, (g, random) => {
    const [channels, taps] = [random.between(1, 2), random.between(1, 40)];
    const signal = operand(g, random, [2, channels, 1, 100], randomFloat(random), Fill.either, 1);
    const options = { stride: [1, random.between(1, 2)], padding: [0, random.between(0, 9)] };
    const image = operand(g, random, [2, 6, 4, random.between(3, 4)], randomFloat(random), Fill.either, 1);
    return [
      signal.conv2d(stored(g, random, [3, channels, 1, taps]), stored(g, random, [3]), options),
      image.conv2d(stored(g, random, [10, 3, 1, 1]), undefined, { groups: 2 }),
    ];
  });

  for (const variant of PARTED_PRODUCTS) {
    property(
      "deep convolutions and products are right, with what follows",
      { cases: 4, variant },
      (g, random) => {
        const [x, weight] = [stored(g, random, [2, 11, 5, 6]), stored(g, random, [7, 11, 3, 3])];
        const [m, n, k] = [random.between(1, 40), random.pick([8, 13]), random.between(65, 330)];
        const product = operand(g, random, [2, m, k], randomFloat(random)).linear(stored(g, random, [n, k]));
        return [
          x.conv2d(weight, stored(g, random, [7]), { padding: 1 }),
          product.add(1).relu(),
          product.neg(),
        ];
      },
    );
  }

  for (const variant of TILES) {
    property(
      "a residual block of several tiles is right",
      { cases: 1, variant, isLarge: true },
      (g, random) => {
        const [channels, side] = [
          random.pick([8, 13, 16]) * Math.ceil(SCALE / 3),
          random.between(9, 12 + 2 * SCALE),
        ];
        const x = stored(g, random, [2, channels, side, side + 1]);
        const [weight, bias] = [stored(g, random, [channels, channels, 3, 3]), stored(g, random, [channels])];
        return x.conv2d(weight, bias, { padding: 1 }).add(x).relu();
      },
    );
  }

  property(
    "with no options the window moves by one and stays inside, for every dtype",
    { cases: 7 },
    (g, random, index) =>
      stored(g, random, [1, 2, 6, 7], cycle(DTYPES, index), Fill.moderate).conv2d(
        stored(g, random, [3, 2, 3, 2]),
      ),
  );

  for (const variant of PLAIN) {
    property(
      "maxPool2d ignores its padding and passes NaN on",
      { cases: 14, variant },
      (g, random, index) => {
        const size = setting(random, 1, 4);
        const padding = pair(size).map((side) => random.between(0, side >> 1));
        const image = pair(size).map((side) => side + random.between(0, 8 * SCALE));
        const shape = [random.between(1, 2), random.between(1, 3), ...image];
        const x = operand(g, random, shape, cycle(DTYPES, index), random.pick([Fill.either, Fill.awkward]));
        return x.maxPool2d(
          size,
          random.pick([undefined, { padding }, { padding, stride: setting(random, 1, 3) }]),
        );
      },
    );
  }
});
