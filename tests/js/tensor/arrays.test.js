// NumPy's ways to make and to rearrange arrays agree with the reference.

import { expect } from "chai";
import { openContext } from "../support/contexts.js";
import { throwsCode } from "../support/errors.js";
import { DTYPES } from "./reference/dtypes.js";
import { expectValues } from "./support/compare.js";
import { cycle, eitherEnd, operand, randomShape, shuffled } from "./support/operands.js";
import { property } from "./support/property.js";
import { PLAIN } from "./support/variants.js";

const TYPES = [...DTYPES, "int8"];

/** A property of an operand of any dtype, with `least` to 6 axes. `some` names some of those, and `one` one. */
function ofAny(title, build, { least = 1, ...amount } = {}) {
  property(title, { cases: 8, ...amount }, (g, random, index) => {
    const rank = random.between(least, 6);
    const x = operand(g, random, randomShape(random, { rank, most: 300 }), cycle(TYPES, index));
    const axes = shuffled(random, [...x.shape.keys()]).map((axis) => eitherEnd(random, axis, rank));
    return build({ g, random, index, x, one: axes[0], some: axes.slice(random.between(0, rank)) });
  });
}

describe("tensor rearrangement", () => {
  ofAny("flip reverses some axes, or all", ({ x, some }) => [x.flip(some), x.flip()], { least: 0 });

  ofAny("roll takes shifts of any size, along some axes or flat", ({ x, random, one, some }) => {
    const shift = () => random.between(-400, 400);
    return [x.roll(shift()), x.roll(shift(), one), x.roll(some.map(shift), some), x.roll(1, [...some, one])];
  });

  ofAny(
    "tile takes more or fewer counts than there are axes",
    ({ x, random }) =>
      x.tile(Array.from({ length: random.between(0, 4) }, () => random.pick([0, 1, 2, 2, 2, 3, 3, 3]))),
    { least: 0, cases: 16 },
  );

  ofAny("repeat goes along an axis, or flat", ({ x, random, one }) => [
    x.repeat(random.between(0, 4), one),
    x.repeat(2),
  ]);

  ofAny("squeeze, unsqueeze and flatten change only the shape", ({ x, random, one }) => {
    const wider = x.unsqueeze([one, one < 0 ? one - 1 : one + 1]);
    const end = random.between(0, x.shape.length - 1);
    return [
      wider,
      wider.squeeze(one),
      wider.squeeze(),
      x.flatten(),
      x.flatten(random.between(0, end), end),
      x.sum().flatten(),
    ];
  });

  ofAny("split cuts at any places, or into equal parts", ({ x, random, one }) => {
    const side = x.shape.at(one);
    const places = [0, 1].map(() => random.between(-side - 1, side + 1));
    return [
      ...x.split(places, one),
      ...x.split(
        [3, 2, 1].find((parts) => side % parts === 0),
        one,
      ),
    ];
  });

  ofAny(
    "tril and triu keep a side of any diagonal",
    ({ x, random }) => [x.tril(), x.triu(random.between(-3, 3)), x.tril(-1)],
    { least: 2 },
  );

  for (const variant of PLAIN) {
    ofAny(
      "pad adds to any axes in every mode, also more than an axis has",
      ({ x, random, index, some }) => {
        const mode =
          x.size > 0 ? cycle(["constant", "reflect", "edge", "wrap"], index + (index >> 3)) : "constant";
        const isPadded = (axis) =>
          some.slice(0, 3).some((each) => x.shape.length + each === axis || each === axis);
        const widths = x.shape.map((_, axis) =>
          [0, 1].map(() => (isPadded(axis) ? random.between(0, 7) : 0)),
        );
        return x.pad(widths, mode === "constant" ? { value: random.pick([undefined, 7]) } : { mode });
      },
      { cases: 8, variant },
    );
  }

  ofAny(
    "stack joins along any new axis",
    ({ g, x, random }) => {
      const others = Array.from({ length: random.between(0, 2) }, () => operand(g, random, x.shape, x.dtype));
      return g.stack([x, ...others], random.between(-x.shape.length - 1, x.shape.length));
    },
    { least: 0 },
  );

  property("eye has any shape, diagonal and dtype", { cases: 8 }, (g, random, index) => [
    g.eye(index),
    g.eye(random.between(0, 9), random.between(1, 9), random.between(-4, 4), cycle(TYPES, index)),
  ]);

  property("linspace hits both ends exactly", { cases: 12 }, (g, random, index) => {
    const [start, stop] = [0, 1].map(() => random.between(-1000, 1000) / 7);
    return [
      g.linspace(start, stop),
      g.linspace(start, stop, index < 6 ? index >> 1 : random.between(3, 999), index % 2 > 0),
    ];
  });

  it("views and triangles join the kernel that reads them", async () => {
    const gpu = await openContext();
    const x = gpu.tensor([
      [1, 2, 3],
      [4, 5, 6],
    ]);
    const [left, right] = x.roll([1, 1], [0, 1]).add(x.flip().triu()).tile(2).split(2, 1);
    await expectValues(x.repeat(2, 0).unsqueeze(0).squeeze().tile([2, 1]).flatten().sum(), [84]);
    await expectValues(
      x.roll(1, 0).add(x.roll(-1, 1)).add(x.flip()).sub(gpu.eye(2, 3)),
      [11, 13, 11, 9, 9, 8],
    );
    expect(gpu.stats().dispatches).to.be.at.most(3);
    await expectValues(left.add(right), [24, 18, 18, 6, 6, 6]);
  });

  it("a shape that does not fit is refused at the call", async () => {
    const gpu = await openContext();
    const x = gpu.zeros([2, 3]);
    for (const [code, call, ...words] of [
      ["out-of-range", () => x.flip(2), "[2, 3]", "axis 2"],
      ["invalid-argument", () => x.roll([1, 2, 3], [0, 1]), "[1, 2, 3]", "[0, 1]"],
      ["limit", () => x.roll(1e15 + 1), "15 digits"],
      ["limit", () => x.roll([1, -Infinity], [0, 1]), "15 digits"],
      ["invalid-argument", () => x.tile([2, -1]), "[2, -1]"],
      ["limit", () => x.tile([2 ** 40, 1]), "too large"],
      ["limit", () => x.repeat(2 ** 30, 1), "too large"],
      ["invalid-argument", () => x.repeat(-1), "repeats"],
      ["invalid-argument", () => x.squeeze(1), "axis 1", "size 1"],
      ["out-of-range", () => x.unsqueeze(3), "axis 3"],
      ["limit", () => x.unsqueeze([0, 1, 2, 3, 4, 5, 6]), "8 axes"],
      ["invalid-argument", () => x.flatten(1, 0), "comes after"],
      ["invalid-argument", () => x.split(2, 1), "2 equal parts"],
      ["invalid-argument", () => x.split(0), "0 equal parts"],
      ["limit", () => gpu.zeros([0]).split(2 ** 30), "65536"],
      ["invalid-argument", () => x.flatten().tril(), "two axes"],
      ["invalid-argument", () => x.pad([1, 1]), "[before, after]"],
      [
        "invalid-argument",
        () =>
          x.pad([
            [1, 1],
            [1, 1],
            [1, 1],
          ]),
        "each axis",
      ],
      ["invalid-argument", () => x.pad([[-1, 1]]), "0 or more"],
      ["invalid-argument", () => x.pad([[1, 1]], { mode: "mirror" }), "reflect"],
      ["invalid-argument", () => x.pad([[1, 1]], { mode: "edge", value: 1 }), "constant"],
      ["invalid-argument", () => gpu.zeros([0]).pad([[1, 1]], { mode: "edge" }), "empty"],
      ["out-of-range", () => x.cast("uint8").pad([[1, 1]], { value: -1 }), "uint8"],
      ["limit", () => x.pad([[2 ** 31 - 1, 2 ** 31 - 1]]), "too large"],
      ["invalid-argument", () => gpu.stack([x, x.transpose()]), "[2, 3] and [3, 2]"],
      ["invalid-argument", () => gpu.stack([]), "at least one"],
      ["limit", () => gpu.eye(2 ** 16), "too large"],
      ["invalid-argument", () => gpu.linspace(0, Infinity), "finite"],
      ["invalid-argument", () => x.variance(0, false, NaN), "ddof"],
    ])
      throwsCode(code, call, ...words);
  });
});
