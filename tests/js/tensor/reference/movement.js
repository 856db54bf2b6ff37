// Reference ops that move elements and compute nothing.

import { common, isFloat } from "./dtypes.js";
import { axisOf, count, positions, stridesOf, Tensor } from "./tensor.js";

const view = (x, shape, strides, first) => x.gather(shape, positions(shape, strides, first));

export function reshape(x, wanted) {
  const shape = wanted.map((side) => (side === -1 ? x.size / -count(wanted) : side));
  return view(x, shape, stridesOf(shape));
}

export function transpose(x, axes = x.shape.map((_, axis) => axis).reverse()) {
  const permuted = (list) => axes.map((axis) => list.at(axis));
  return view(x, permuted(x.shape), permuted(stridesOf(x.shape)));
}

export function broadcastTo(x, shape) {
  const strides = stridesOf(x.shape).map((stride, axis) => (x.shape[axis] === 1 ? 0 : stride));
  return view(x, shape, [...Array(shape.length - x.shape.length).fill(0), ...strides]);
}

const firstOf = (x, start) =>
  stridesOf(x.shape).reduce((sum, step, axis) => sum + step * (start[axis] ?? 0), 0);

/** The places that Python's `start:end:step` names among `side`. */
function sliced(side, start, end, step = 1) {
  const [from, to] = [start, end].map((at) => (at < 0 ? at + side : at));
  const all = Array.from({ length: side }, (_, at) => (step > 0 ? at : side - 1 - at));
  const within = all.filter((at) => !((at - from) * step < 0) && !((at - to) * step >= 0));
  return within.filter((_, at) => at % step === 0);
}

export function slice(x, start, end = [], step = []) {
  const places = x.shape.map((side, axis) => sliced(side, start[axis], end[axis], step[axis]));
  const strides = stridesOf(x.shape).map((stride, axis) => stride * (step[axis] ?? 1));
  const shape = places.map(({ length }) => length);
  return view(
    x,
    shape,
    strides,
    firstOf(
      x,
      places.map(([first]) => first),
    ),
  );
}

/** Calls `visit(element of the picked tensor, element of x or -1)` for `indices` along an axis. */
function eachPicked(x, indices, axis, visit) {
  const [outer, side, inner] = [count(x.shape.slice(0, axis)), x.shape[axis], count(x.shape.slice(axis + 1))];
  let picked = 0;
  for (let o = 0; o < outer; o++) {
    for (const given of indices.values) {
      const index = given < 0 ? given + side : given;
      const isInside = index >= 0 && index < side;
      for (let i = 0; i < inner; i++) visit(picked++, isInside ? (o * side + index) * inner + i : -1);
    }
  }
}

export function take(x, indices, givenAxis = 0) {
  const axis = axisOf(givenAxis, x.shape);
  const result = new Tensor(x.shape.toSpliced(axis, 1, ...indices.shape), x.dtype);
  result.values.fill(isFloat(x.dtype) ? NaN : 0);
  eachPicked(x, indices, axis, (to, from) => from >= 0 && result.copyElement(to, x, from));
  return result;
}

export function put(x, indices, source, axis = 0) {
  const values = source.cast(x.dtype);
  eachPicked(
    x,
    indices.cast(indices.dtype),
    axisOf(axis, x.shape),
    (from, to) => to >= 0 && x.copyElement(to, values, from),
  );
}

export function assign(x, source, start) {
  const values = broadcastTo(source.cast(x.dtype), start ? source.shape : x.shape);
  const targets = positions(values.shape, stridesOf(x.shape), firstOf(x, start ?? []));
  targets.forEach((to, from) => x.copyElement(to, values, from));
}

export function write(x, values) {
  assign(x, Tensor.of(values, x.shape, x.dtype));
}

export function concat(tensors, givenAxis = 0) {
  const { shape } = tensors[0];
  const axis = axisOf(givenAxis, shape);
  const length = tensors.reduce((sum, tensor) => sum + tensor.shape[axis], 0);
  const result = new Tensor(shape.with(axis, length), tensors.map(({ dtype }) => dtype).reduce(common));
  const start = shape.map(() => 0);
  for (const tensor of tensors) {
    assign(result, tensor, start);
    start[axis] += tensor.shape[axis];
  }
  return result;
}
