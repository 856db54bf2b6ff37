// Reference ops that go by order or by indices.

import { rand } from "./creation.js";
import { common, isFloat, Refusal, summed } from "./dtypes.js";
import { cast } from "./elementwise.js";
import * as movement from "./movement.js";
import { alongAxis } from "./reductions.js";
import { axisOf, broadcastShapes, count, positions, stridesOf, Sum, Tensor } from "./tensor.js";

const { assign, broadcastTo } = movement;

/** Negative if `a` comes first. Zeros are equal, and NaN is last whatever the sign. */
const compare = (a, b, sign = 1) => Number.isNaN(a) - Number.isNaN(b) || sign * ((a > b) - (a < b));

const rowsOf = ({ shape, values }) =>
  Array.from({ length: count(shape.slice(0, -1)) }, (_, row) =>
    values.subarray(row * shape.at(-1), (row + 1) * shape.at(-1)),
  );

/** The elements must be exact. */
export function argsort(x, axis = -1, { descending } = {}) {
  const order = (row) => [...row.keys()].sort((i, j) => compare(row[i], row[j], descending ? -1 : 1));
  return alongAxis(x, axis, (rows) => Tensor.of(rowsOf(rows).flatMap(order), rows.shape, "int32"));
}

export const sort = (x, axis = -1, options = {}) => takeAlongAxis(x, argsort(x, axis, options), axis);

export function searchSorted(sorted, values, { right } = {}) {
  const dtype = common(sorted.dtype, values.dtype);
  const rows = rowsOf(cast(sorted, dtype));
  const counts = cast(values, dtype).values.map((value, i) => {
    const row = rows[Math.floor(i / (values.size / rows.length))];
    return row.filter((rival) => compare(rival, value) < (right ? 1 : 0)).length;
  });
  return Tensor.of(counts, values.shape, "int32");
}

/** How far the running share of a row's weights may be from the exact one. */
const SHARE_ERROR = 2 ** -20;

/** Each draw is the index at which the running share passes one of the seed's random numbers. */
export function multinomial(weights, draws, { seed }) {
  if (weights.shape.at(-1) === 0) throw new Refusal("invalid-argument", "nothing to draw");
  const result = new Tensor(weights.shape.with(-1, draws), "int32");
  const chances = rand([result.size], { seed }).values;
  rowsOf(weights).forEach((row, at) => {
    let total = 0;
    const ends = row.map((weight) => (total += Math.max(weight, 0)));
    const drawn = (chance) => ends.filter((end) => !(end / total > chance)).length;
    for (let i = at * draws; i < (at + 1) * draws; i++) {
      const [low, high] = [-SHARE_ERROR, SHARE_ERROR].map((error) => drawn(chances[i] + error));
      result.set(i, low, high - low);
    }
  });
  return result;
}

/** The element of `x` that each of `indices` names, or -1, where `x` has all the other axes in full. */
function targetsAlong(x, indices, axis) {
  const [side, strides] = [x.shape[axis], stridesOf(x.shape)];
  const shape = x.shape.with(axis, indices.shape[axis]);
  const starts = positions(shape, strides.with(axis, 0));
  const targets = broadcastTo(indices, shape).values.map((index, i) =>
    index < -side || index >= side ? -1 : starts[i] + ((index + side) % side) * strides[axis],
  );
  return { shape, targets };
}

export function takeAlongAxis(given, indices, givenAxis = -1) {
  const axis = axisOf(givenAxis, given.shape);
  const x = broadcastTo(given, broadcastShapes(given.shape, indices.shape.with(axis, 1)));
  const { shape, targets } = targetsAlong(x, indices, axis);
  const result = new Tensor(shape, x.dtype);
  result.values.fill(isFloat(x.dtype) ? NaN : 0);
  targets.forEach((from, to) => from >= 0 && result.copyElement(to, x, from));
  return result;
}

/** Adds element i of `source` to element `targets[i]` of `x`, and rounds to the dtype of `x` once. */
function addAt(x, targets, source) {
  const terms = cast(source, isFloat(x.dtype) ? "float32" : x.dtype);
  const [result, sums] = [new Tensor(x.shape, summed(x.dtype)), Array.from(x.values, () => new Sum(x.dtype))];
  sums.forEach((sum, i) => sum.add(x.values[i], x.slack[i]));
  targets.forEach((to, from) => sums[to]?.add(terms.values[from], terms.slack[from]));
  sums.forEach((sum, i) => result.set(i, sum.value, sum.slack));
  assign(x, result);
}

export function put(x, indices, source, axis = 0, { accumulate } = {}) {
  if (!accumulate) return movement.put(x, indices, source, axis);
  // Counted from 1, since `take` gives 0 for what is out of range.
  const ordinals = Tensor.of(
    [...x.values.keys()].map((i) => i + 1),
    x.shape,
    "int32",
  );
  const { shape, values } = movement.take(ordinals, indices, axis);
  addAt(
    x,
    values.map((ordinal) => ordinal - 1),
    broadcastTo(source, shape),
  );
}

export function putAlongAxis(x, indices, source, axis = -1, { accumulate } = {}) {
  const { shape, targets } = targetsAlong(x, indices, axisOf(axis, x.shape));
  if (accumulate) return addAt(x, targets, broadcastTo(source, shape));
  const values = broadcastTo(cast(source, x.dtype), shape);
  targets.forEach((to, from) => to >= 0 && x.copyElement(to, values, from));
}

export function bincount(x, length, weights = Tensor.of([1], [], "int32")) {
  const bins = new Tensor([length], summed(weights.dtype));
  addAt(bins, x.values, broadcastTo(weights, x.shape));
  return bins;
}

export function compact(x, mask) {
  const slice = x.shape.slice(mask.shape.length);
  const [values, size] = [new Tensor([mask.size, ...slice], x.dtype), count(slice)];
  const picked = [...mask.values.keys()].filter((i) => mask.values[i] !== 0);
  picked.forEach((from, to) => {
    for (let i = 0; i < size; i++) values.copyElement(to * size + i, x, from * size + i);
  });
  return { values, count: Tensor.of([picked.length], [], "int32") };
}
