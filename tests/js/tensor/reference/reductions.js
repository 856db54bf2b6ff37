// Reference ops along axes: sums, extremes, scans and ranking.

import { isFloat, Refusal, summed, widened } from "./dtypes.js";
import { cast, div, sqrt, square } from "./elementwise.js";
import { reshape, transpose } from "./movement.js";
import { axisOf, count, Sum, Tensor } from "./tensor.js";
import { ownError, sumError, ULP, weightError } from "./tolerances.js";

/** Runs `body` on `x` with one axis moved to the end, and moves it back. */
export function alongAxis(x, axis, body) {
  const swap = x.shape.map((_, at) => at).with(axis, x.shape.length - 1);
  swap[swap.length - 1] = axisOf(axis, x.shape);
  return transpose(body(transpose(x, swap)), swap);
}

/** `fold(rows, first, length)` gives the value and the slack of one result. */
function reduce(x, given, keepdims, dtype, fold) {
  const each = x.shape.map((_, axis) => axis);
  const named = [given ?? each].flat().map((axis) => axisOf(axis, x.shape));
  const [kept, gone] = [false, true].map((is) => each.filter((axis) => named.includes(axis) === is));
  const sides = (axes) => axes.map((axis) => x.shape[axis]);
  const [rows, length] = [transpose(x, [...kept, ...gone]), count(sides(gone))];
  if (length === 0 && fold.chooses) throw new Refusal("invalid-argument", "an extreme of nothing");
  const result = new Tensor(sides(kept), dtype);
  for (let row = 0; row < result.size; row++) result.set(row, ...fold(rows, row * length, length));
  return keepdims
    ? reshape(
        result,
        x.shape.map((side, axis) => (gone.includes(axis) ? 1 : side)),
      )
    : result;
}

function total(rows, first, length) {
  const sum = new Sum(rows.dtype);
  for (let i = first; i < first + length; i++) sum.add(rows.values[i], rows.slack[i]);
  return [sum.value, sum.slack];
}

export const sum = (x, axis, keepdims) => reduce(x, axis, keepdims, summed(x.dtype), total);

export function mean(x, axis, keepdims) {
  const sums = sum(cast(x, "float32"), axis, keepdims);
  return div(sums, Tensor.of([x.size / sums.size], [], "int32"));
}

/** A fold of `measure(values, slacks)`. */
const ofRows = (measure) => (rows, first, length) =>
  measure(...[rows.values, rows.slack].map((list) => list.subarray(first, first + length)));

const added = (list) => list.reduce((a, b) => a + b, 0);
const largest = (list) => list.reduce((a, b) => Math.max(a, b), -Infinity);

export function prod(x, axis, keepdims) {
  const measure = (values, slack) => {
    if (!isFloat(x.dtype)) return [values.reduce(Math.imul, 1), 0];
    const product = values.reduce((a, b) => a * b, 1);
    const most = values.reduce((a, b, i) => a * (Math.abs(b) + slack[i]), 1);
    return [product, most * (1 + values.length * ULP) - Math.abs(product)];
  };
  return reduce(x, axis, keepdims, summed(x.dtype), ofRows(measure));
}

const quantifier = (name) => (x, axis, keepdims) =>
  reduce(
    cast(x, "bool"),
    axis,
    keepdims,
    "bool",
    ofRows((values, slack) => [Number(values[name](Boolean)), added(slack)]),
  );

export const any = quantifier("some");
export const all = quantifier("every");

export function logSumExp(x, axis, keepdims) {
  const measure = (values, slack) => {
    const top = largest(values);
    if (!Number.isFinite(top)) return [top, 0];
    const weights = values.map((value) => Math.exp(value - top));
    const errors = weights.map((weight, i) => weight && weight * weightError(values[i] - top, 0));
    const [sum, rest] = [added(weights), Math.log(added(weights))];
    const own = added(errors) / sum + sumError(values.length, 1, false) + ownError.log(0, 0, sum);
    return [top + rest, largest(slack) + own + ULP * Math.abs(top + rest)];
  };
  return reduce(cast(x, "float32"), axis, keepdims, "float32", ofRows(measure));
}

export const norm = (x, axis, keepdims) => sqrt(sum(square(cast(x, "float32")), axis, keepdims));

/** Its bound does not depend on the mean: only on the spread, and on how far from the others the first element is. */
export function variance(x, axis, keepdims, ddof = 0) {
  const measure = (values, slack) => {
    const { length } = values;
    const near = values.map((value) => value - values[0]);
    const middle = added(near) / length;
    const drift = sumError(length + 8, added(near.map(Math.abs)) / length, false) || 0;
    const squares = added(near.map((value) => (value - middle) ** 2));
    const error = (value, i) => slack[i] + ULP * (Math.abs(value) + Math.abs(value - middle));
    const errors = near.map(
      (value, i) => 2 * Math.abs(value - middle) * error(value, i) + (error(value, i) + drift) ** 2,
    );
    const bound = added(errors) + sumError(length + 8, squares, false);
    return [squares, bound].map((total) => total / Math.max(length - ddof, 0));
  };
  const fold = ofRows((...row) =>
    measure(...row).map((value, at) => (at && !(value < Infinity) ? 0 : value)),
  );
  return reduce(x, axis, keepdims, "float32", fold);
}

export const std = (...given) => sqrt(variance(...given));

/** Whether `a` ranks strictly before `b`. NaN comes before every number, in both directions. */
const beats = (sign, a, b) => !Number.isNaN(b) && (Number.isNaN(a) || sign * a > sign * b);

/** Whether rounding could change the order of two elements. */
function mayTrade({ values, slack }, i, j) {
  const doubt = slack[i] + slack[j];
  return i !== j && doubt > 0 && (doubt === Infinity || Math.abs(values[i] - values[j]) <= doubt);
}

function extreme(sign, wantsIndex) {
  const fold = (rows, first, length) => {
    let best = first;
    for (let i = first; i < first + length; i++) if (beats(sign, rows.values[i], rows.values[best])) best = i;
    let slack = wantsIndex ? 0 : rows.slack[best];
    for (let i = first; i < first + length; i++) {
      if (mayTrade(rows, i, best)) slack = wantsIndex ? Infinity : Math.max(slack, rows.slack[i]);
    }
    return [wantsIndex ? best - first : rows.values[best], slack];
  };
  fold.chooses = true;
  return (x, axis, keepdims) => reduce(x, axis, keepdims, wantsIndex ? "int32" : widened(x.dtype), fold);
}

export const max = extreme(1, false);
export const min = extreme(-1, false);
export const argmax = extreme(1, true);
export const argmin = extreme(-1, true);

export function cumsum(x, axis, { exclusive, reverse } = {}) {
  return alongAxis(x, axis, (rows) => {
    const result = new Tensor(rows.shape, summed(x.dtype));
    let sum;
    for (let step = 0; step < rows.size; step++) {
      const i = reverse ? rows.size - 1 - step : step;
      if (step % rows.shape.at(-1) === 0) sum = new Sum(x.dtype);
      if (exclusive) result.set(i, sum.value, sum.slack);
      sum.add(rows.values[i], rows.slack[i]);
      if (!exclusive) result.set(i, sum.value, sum.slack);
    }
    return result;
  });
}

export function topk(x, k, axis = -1) {
  const part = (name) => alongAxis(x, axis, (rows) => topOfRows(rows, k)[name]);
  return { values: part("values"), indices: part("indices") };
}

function topOfRows(x, k) {
  const length = x.shape.at(-1);
  const values = new Tensor(x.shape.with(-1, k), widened(x.dtype));
  const indices = new Tensor(values.shape, "int32");
  const before = (i, j) => beats(1, x.values[j], x.values[i]) - beats(1, x.values[i], x.values[j]);
  for (let row = 0; row * k < values.size; row++) {
    const order = Array.from({ length }, (_, i) => row * length + i).sort(before);
    const slack = order.reduce((most, i) => Math.max(most, x.slack[i]), 0);
    for (const [place, i] of order.slice(0, k).entries()) {
      const isClose = (j) => slack > 0 && !(Math.abs(x.values[i] - x.values[j]) > 2 * slack);
      const neighbours = [order[place - 1], order[place + 1]].filter((j) => j !== undefined);
      values.set(row * k + place, x.values[i], slack);
      indices.set(row * k + place, i - row * length, neighbours.some(isClose) ? Infinity : 0);
    }
  }
  return { values, indices };
}
