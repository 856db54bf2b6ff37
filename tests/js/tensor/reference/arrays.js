// Reference ops that say, for each place in their result, which element goes there.

import { store } from "./dtypes.js";
import { concat, reshape, slice } from "./movement.js";
import { axisOf, count, stridesOf, Tensor } from "./tensor.js";

const modulo = (a, b) => ((a % b) + b) % b;
const axesOf = (x, axis) => [axis ?? [...x.shape.keys()]].flat().map((each) => axisOf(each, x.shape));

/** `source(at, axis)` gives a place along an axis of `x`, or one outside it for `value`. */
function moved(x, shape, source, value = 0) {
  const [result, steps, strides] = [new Tensor(shape, x.dtype), stridesOf(shape), stridesOf(x.shape)];
  for (let i = 0; i < result.size; i++) {
    const from = shape.map((side, axis) => source(Math.floor(i / steps[axis]) % side, axis));
    if (from.some((at, axis) => at < 0 || at >= x.shape[axis])) result.values[i] = store[x.dtype](value);
    else
      result.copyElement(
        i,
        x,
        from.reduce((sum, at, axis) => sum + at * strides[axis], 0),
      );
  }
  return result;
}

export const flip = (x, axes) =>
  moved(x, x.shape, (at, axis) => (axesOf(x, axes).includes(axis) ? x.shape[axis] - 1 - at : at));

export function roll(x, shift, axis) {
  if (axis === undefined) return reshape(roll(flatten(x), shift, 0), x.shape);
  const [shifts, axes, totals] = [[shift].flat(), axesOf(x, axis), x.shape.map(() => 0)];
  for (let i = 0; i < Math.max(shifts.length, axes.length); i++)
    totals[axes[i] ?? axes[0]] += shifts[i] ?? shifts[0];
  return moved(x, x.shape, (at, axis) => modulo(at - totals[axis], x.shape[axis]));
}

export function tile(x, given) {
  const rank = Math.max(x.shape.length, [given].flat().length);
  const [sides, reps] = [x.shape, [given].flat()].map((list) => [
    ...Array(rank - list.length).fill(1),
    ...list,
  ]);
  const shape = sides.map((side, axis) => side * reps[axis]);
  return moved(reshape(x, sides), shape, (at, axis) => at % sides[axis]);
}

export function repeat(x, times, given) {
  if (given === undefined) return repeat(flatten(x), times, 0);
  const shape = x.shape.with(given, x.shape.at(given) * times);
  return moved(x, shape, (at, axis) => (axis === axisOf(given, shape) ? Math.floor(at / times) : at));
}

export const squeeze = (x, axes) =>
  reshape(
    x,
    x.shape.filter((side, axis) => side !== 1 || !axesOf(x, axes).includes(axis)),
  );

export function unsqueeze(x, given) {
  const [axes, rest] = [[given].flat(), [...x.shape]];
  const rank = rest.length + axes.length;
  const isNew = (axis) => axes.includes(axis) || axes.includes(axis - rank);
  return reshape(
    x,
    Array.from({ length: rank }, (_, axis) => (isNew(axis) ? 1 : rest.shift())),
  );
}

export function flatten(x, start = 0, end = -1) {
  const [first, last] = [start, end].map((axis) => axisOf(axis, x.shape));
  return reshape(x, x.shape.toSpliced(first, last + 1 - first, count(x.shape.slice(first, last + 1))));
}

export function split(x, sections, axis = 0) {
  const side = x.shape.at(axis);
  const cuts = sections.map
    ? sections
    : Array.from({ length: sections - 1 }, (_, i) => ((i + 1) * side) / sections);
  const zeros = x.shape.map(() => 0);
  return [0, ...cuts].map((start, i) =>
    slice(x, zeros.with(axis, start), x.shape.with(axis, cuts[i] ?? side)),
  );
}

const triangle =
  (sign) =>
  (x, k = 0) => {
    const [result, [rows, columns]] = [new Tensor(x.shape, x.dtype), x.shape.slice(-2)];
    for (let i = 0; i < x.size; i++) {
      if (sign * ((i % columns) - (Math.floor(i / columns) % rows) - k) >= 0) result.copyElement(i, x, i);
    }
    return result;
  };

export const tril = triangle(-1);
export const triu = triangle(1);

const PLACES = {
  constant: (at) => at,
  edge: (at, side) => Math.min(Math.max(at, 0), side - 1),
  wrap: modulo,
  reflect(at, side) {
    while (side > 1 && (at < 0 || at >= side)) at = at < 0 ? -at : 2 * (side - 1) - at;
    return side > 1 ? at : 0;
  },
};

export function pad(x, widths, { mode = "constant", value } = {}) {
  const ends = (axis) => widths[axis] ?? widths[0];
  const shape = x.shape.map((side, axis) => ends(axis)[0] + side + ends(axis)[1]);
  return moved(x, shape, (at, axis) => PLACES[mode](at - ends(axis)[0], x.shape[axis]), value);
}

export const stack = (tensors, axis = 0) =>
  concat(
    tensors.map((x) => unsqueeze(x, axis)),
    axis,
  );
