// Views, take, concat, assign and put move exactly the right elements.

import { DTYPES } from "./reference/dtypes.js";
import { count } from "./reference/tensor.js";
import {
  cycle,
  eitherEnd,
  Fill,
  narrowed,
  operand,
  randomShape,
  shuffled,
  stored,
} from "./support/operands.js";
import { property } from "./support/property.js";
import { CORE, PLAIN, SCALE } from "./support/variants.js";

const INDEX_TYPES = ["int32", "int32", "uint32", "uint8"];

const anyTensor = (g, random, index, options) =>
  operand(g, random, randomShape(random, options), cycle(DTYPES, index));

const withAnAxis = (random) => ({ rank: random.between(1, 6), most: 500 });

const VIEWS = {
  reshape(x, random) {
    const shape = random.pick([
      [x.size],
      shuffled(random, x.shape),
      [count(x.shape.slice(0, 2)), ...x.shape.slice(2)],
    ]);
    return x.reshape(x.size > 0 && shape.length > 0 && random.chance(0.5) ? shape.with(-1, -1) : shape);
  },
  transpose(x, random) {
    const axes = shuffled(random, [...x.shape.keys()]).map((axis) => eitherEnd(random, axis, x.shape.length));
    return random.chance(0.2) ? x.transpose() : x.transpose(axes);
  },
  slice(x, random) {
    const bounds = (inside, outside) =>
      x.shape.slice(0, random.between(0, x.shape.length)).map((side) => {
        return random.chance(0.2) ? outside(side) : eitherEnd(random, inside(side), side) || inside(side);
      });
    const start = bounds(
      (side) => random.between(0, side >> 1),
      (side) => -side - 3,
    );
    const end = bounds(
      (side) => random.between(side - (side >> 2), side),
      (side) => side + 3,
    );
    return random.chance(0.2) ? x.slice(start) : x.slice(start, end);
  },
  broadcastTo(x, random) {
    const shape = x.shape.map((side) => (side === 1 && random.chance(0.5) ? random.between(2, 3) : side));
    return x.broadcastTo(shape.length < 8 && random.chance(0.5) ? [random.between(1, 3), ...shape] : shape);
  },
};

describe("tensor views", () => {
  for (const [name, view] of Object.entries(VIEWS)) {
    property(`${name} keeps every dtype's values`, { cases: 21 }, (g, random, index) =>
      view(anyTensor(g, random, index), random),
    );
  }

  property("slice steps in both directions, also through other views", { cases: 28 }, (g, random, index) => {
    const x = anyTensor(g, random, index);
    const step = x.shape.map(() => random.pick([1, 1, 2, 3, -1, -1, -2]));
    const bound = (sign) => (side, axis) =>
      random.chance(0.6) ? sign * step[axis] * Infinity : random.between(-side - 1, side + 1);
    return [x.slice(x.shape.map(bound(-1)), x.shape.map(bound(1)), step), x.slice([], [], step).add(1)];
  });

  for (const variant of PLAIN) {
    property(
      "views of views, with arithmetic between them, compose",
      { cases: 28, variant },
      (g, random, index) => {
        let x = anyTensor(g, random, index, { most: 300 });
        for (let steps = random.between(2, 6); steps > 0; steps--) {
          x = random.pick(Object.values(VIEWS))(x, random);
          if (random.chance(0.3)) x = x.maximum(stored(g, random, narrowed(random, x.shape), x.dtype));
        }
        return x;
      },
    );
  }

  for (const variant of CORE) {
    property(
      "a transpose of many tiles is right at its ragged edges",
      { cases: 7, variant, isLarge: true },
      (g, random, index) => {
        const side = () =>
          random.pick([64, 96, random.between(33, 130)]) * random.between(1, Math.ceil(SCALE / 2));
        const x = stored(
          g,
          random,
          [random.between(1, 3), side(), side()],
          random.pick(["float32", cycle(DTYPES, index)]),
        );
        const swapped = x.transpose([0, 2, 1]);
        return index % 2 ? swapped : swapped.add(stored(g, random, swapped.shape));
      },
    );
  }
});

describe("tensor gathering", () => {
  for (const variant of PLAIN) {
    property(
      "take follows NumPy, and gives NaN or 0 past the end",
      { cases: 21, variant },
      (g, random, index) => {
        const x = anyTensor(g, random, index, withAnAxis(random));
        const axis = random.between(0, x.shape.length - 1);
        const side = x.shape[axis];
        const fill = (_, dtype) => () => {
          const wild = {
            int32: [-side - 1, 2 ** 31 - 1, -(2 ** 31)],
            uint32: [2 ** 32 - 1, 2 ** 31],
            uint8: [255],
          };
          if (random.chance(0.1)) return random.pick(wild[dtype]);
          return random.between(
            dtype === "int32" ? -side : 0,
            dtype === "uint8" ? Math.min(side, 255) : side,
          );
        };
        const shape = randomShape(random, { rank: random.between(0, 3), most: 8 });
        const indices = operand(g, random, shape, random.pick(INDEX_TYPES), fill, 1);
        return x.take(indices, eitherEnd(random, axis, x.shape.length));
      },
    );

    property(
      "concat joins pieces of any length along any axis",
      { cases: 14, variant },
      (g, random, index) => {
        const shape = randomShape(random, withAnAxis(random));
        const axis = random.between(0, shape.length - 1);
        const dtype = () => (index % 4 === 3 ? random.pick(DTYPES) : cycle(DTYPES, index));
        const pieces = Array.from({ length: random.between(1, 4) }, () =>
          operand(g, random, shape.with(axis, random.between(0, 5)), dtype(), Fill.either, 1),
        );
        return g.concat(pieces, eitherEnd(random, axis, shape.length));
      },
    );
  }

  property("take and concat default to the first axis", { cases: 1 }, (g, random) => {
    const x = stored(g, random, [3, 3]);
    return [x.take(g.tensor([2, 0], { dtype: "int32" })), g.concat([x, x])];
  });
});

describe("tensor updates", () => {
  const sourceType = (random, x) => (random.chance(0.7) ? x.dtype : random.pick(DTYPES));

  for (const variant of PLAIN) {
    property(
      "assign changes a block and none of its packed neighbours",
      { cases: 21, variant },
      (g, random, index) => {
        const x = anyTensor(g, random, index);
        const start = x.shape.slice(0, random.between(0, 8)).map((side) => random.between(0, side >> 1));
        const shape = x.shape
          .map((side, axis) => side - (start[axis] ?? 0))
          .map((room) => room - random.between(0, room >> 1));
        x.assign(operand(g, random, shape, sourceType(random, x)), start);
        return x;
      },
    );

    property(
      "put wraps negative indices and skips those out of range",
      { cases: 21, variant },
      (g, random, index) => {
        const x = anyTensor(g, random, index, withAnAxis(random));
        const axis = random.between(0, x.shape.length - 1);
        const [side, dtype] = [x.shape[axis], random.pick(INDEX_TYPES)];
        const places = [...Array(side + 2).keys()].filter((at) => dtype !== "uint8" || at < 256);
        const signed = (at) => (at < side ? eitherEnd(random, at, side) : random.pick([at, -at - 1]));
        const list = shuffled(random, places).slice(random.between(0, places.length >> 1));
        const indices = g.tensor(dtype === "int32" ? list.map(signed) : list, { dtype });
        const source = operand(g, random, x.shape.with(axis, list.length), sourceType(random, x));
        x.put(indices, source, eitherEnd(random, axis, x.shape.length));
        return x;
      },
    );
  }

  property("assign without a start broadcasts over the whole tensor", { cases: 14 }, (g, random, index) => {
    const x = anyTensor(g, random, index);
    x.assign(operand(g, random, narrowed(random, x.shape), sourceType(random, x)));
    return x;
  });

  property(
    "a source that overlaps its destination is read as it was before",
    { cases: 7, isLarge: true },
    (g, random, index) => {
      const side = random.between(30, 70) * SCALE;
      const [a, b, c] = [0, 1, 2].map(() => stored(g, random, [side, side], cycle(DTYPES, index)));
      a.assign(a.transpose());
      b.assign(b.slice([0, 0], [-1, -1]), [1, 1]);
      c.put(g.tensor(shuffled(random, [...Array(side).keys()]), { dtype: "int32" }), c);
      return [a, b, c];
    },
  );

  property("a tensor can be its own indices and source", { cases: 2 }, (g, random) => {
    const x = g.tensor(shuffled(random, [...Array(300).keys()]), { dtype: "int32" });
    const twice = x.take(x);
    x.put(x, x);
    return [x, twice];
  });
});
