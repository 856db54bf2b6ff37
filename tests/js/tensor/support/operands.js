// Random shapes, data and operands. `g` is the reference or a context.

import { isFloat, RANGES } from "../reference/dtypes.js";
import { count } from "../reference/tensor.js";
import { SCALE } from "./variants.js";

const SIDES = [1, 1, 2, 2, 3, 3, 4, 4, 5, 7, 8];
/** On both sides of the sizes of vectors, tiles and workgroups. */
const LONG_SIDES = [12, 15, 16, 17, 31, 32, 33, 63, 64, 65, 100, 127, 128, 129, 255, 256, 257, 300];

/** The item for a case, so that a run of cases covers the whole list. */
export const cycle = (items, index) => items[index % items.length];

export function shuffled(random, items) {
  const rest = [...items];
  return items.map(() => rest.splice(random.between(0, rest.length - 1), 1)[0]);
}

/** Sometimes names an axis or an index from the end. */
export const eitherEnd = (random, at, length) => (random.chance(0.5) ? at - length : at);

/** A length of at most `most`, which a larger scale sometimes multiplies. */
export function randomSide(random, most) {
  const side = random.pick([...SIDES, ...LONG_SIDES].filter((side) => side <= most));
  return SCALE > 1 && random.chance(0.4) ? side * random.between(1, Math.ceil(SCALE / 2)) : side;
}

export function randomShape(random, { rank = random.between(0, 8), most = 1500, mayGrow = true } = {}) {
  let room = most * (mayGrow && random.chance(0.2) ? SCALE ** 2 : 1);
  const sides = Array.from({ length: rank }, () => {
    const fitting = (random.chance(1 / rank) ? [...SIDES, ...LONG_SIDES] : SIDES).filter(
      (side) => side <= room,
    );
    const side = random.pick(fitting);
    room /= side;
    return side;
  });
  if (rank > 0 && random.chance(0.06)) sides[0] = 0;
  return shuffled(random, sides);
}

/** A shape that broadcasts to `shape`. */
export function narrowed(random, shape) {
  const kept = shape.slice(random.chance(0.5) ? 0 : random.between(0, shape.length));
  return kept.map((side) => (random.chance(0.3) ? 1 : side));
}

const unit = (random) => random.word() / 2 ** 32;

/** Each gives a function that draws one value of a dtype. */
export const Fill = {
  /** Floats are sixteenths, whose products add up exactly. */
  small(random, dtype) {
    if (isFloat(dtype)) return () => random.between(-48, 48) / 16;
    return () => random.between(Math.max(RANGES[dtype][0], -9), Math.min(RANGES[dtype][1], 9));
  },
  /** Every bit is used, so that a detour through a narrower type shows. */
  full(random, dtype) {
    if (isFloat(dtype)) return () => 8 * unit(random) - 4;
    return () => random.between(...RANGES[dtype]);
  },
  either: (random, dtype) => random.pick([Fill.small, Fill.full])(random, dtype),
  /** For functions whose results on huge integers say nothing. */
  moderate: (random, dtype) => (isFloat(dtype) ? Fill.either : Fill.small)(random, dtype),
  positive(random, dtype) {
    if (isFloat(dtype)) return () => 2 ** (8 * unit(random) - 4);
    return () => random.between(1, Math.min(RANGES[dtype][1], 9));
  },
  /** A spread of some hundred ULP around a large mean. */
  offset(random) {
    const mean = random.pick([1234.567, -1e4, 3e6]);
    return () => mean * (1 + random.between(0, 300) * 2 ** -23);
  },
  /** Neighbouring floats, around zero and so subnormal, or around another number. */
  close(random) {
    const [middle, gap] = random.pick([
      [0, 2 ** -140],
      [0, 2 ** -149],
      [1, 2 ** -23],
      [-3e38, 2 ** 104],
    ]);
    return () => middle + gap * random.between(-3, 3);
  },
  /** Few distinct values, and for floats some that are not finite. */
  awkward(random, dtype) {
    if (!isFloat(dtype)) return () => random.pick([...RANGES[dtype], 0, 1]);
    return () => (random.chance(0.05) ? random.pick([NaN, Infinity, -Infinity]) : random.between(-2, 2));
  },
};

/** A tensor that holds uploaded data. */
export function stored(g, random, shape, dtype = "float32", fill = Fill.either) {
  const data = new Float64Array(count(shape)).map(fill(random, dtype));
  return g.tensor(data, { shape, dtype });
}

/** Ways to arrive at a tensor of `shape`. `inner(shape, dtype?)` makes what it is derived from. */
const FORMS = [
  function transposed({ random, shape, inner }) {
    const axes = shuffled(random, [...shape.keys()]);
    return inner(shape.map((_, axis) => shape[axes.indexOf(axis)])).transpose(axes);
  },
  function lastTwoSwapped({ shape, inner }) {
    if (shape.length < 2) return inner(shape);
    const swap = (list) => [...list.slice(0, -2), list.at(-1), list.at(-2)];
    return inner(swap(shape)).transpose(swap([...shape.keys()]));
  },
  function sliced({ random, shape, inner }) {
    const margin = () => (random.chance(1.5 / (shape.length + 1)) ? random.between(1, 4) : 0);
    const start = shape.map(margin);
    const end = shape.map((side, axis) => start[axis] + side);
    return inner(end.map((side) => side + margin())).slice(start, end);
  },
  function broadcast({ random, shape, inner }) {
    return inner(narrowed(random, shape)).broadcastTo(shape);
  },
  function reshaped({ random, shape, inner }) {
    return inner(random.chance(0.5) ? [count(shape)] : shuffled(random, shape)).reshape(shape);
  },
  function chosen({ g, random, shape, inner }) {
    const condition = stored(g, random, narrowed(random, shape), "bool");
    return g.where(condition, inner(shape), inner(narrowed(random, shape)));
  },
  function computed({ random, shape, dtype, inner }) {
    if (dtype === "float16" || dtype === "bfloat16") return inner(shape, "float32").cast(dtype);
    return inner(shape)[dtype === "bool" ? "mul" : "add"](inner(narrowed(random, shape)));
  },
];

/** A tensor that is stored, a view, or an expression that has not been computed. */
export function operand(g, random, shape, dtype = "float32", fill = Fill.either, depth = 2) {
  if (depth === 0 || random.chance(0.4)) return stored(g, random, shape, dtype, fill);
  const inner = (innerShape, innerType = dtype) => operand(g, random, innerShape, innerType, fill, depth - 1);
  return random.pick(FORMS)({ g, random, shape, dtype, inner });
}

/** Mostly float32, as in use. */
export const randomFloat = (random) => random.pick(["float32", "float32", "float16", "bfloat16"]);
