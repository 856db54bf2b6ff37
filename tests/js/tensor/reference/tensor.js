// The reference's tensor: f64 values in row-major order, each with a bound on float32's error.

import { FLUSHED, GRID, sumError } from "./tolerances.js";
import { isFloat, store } from "./dtypes.js";

export const count = (shape) => shape.reduce((product, side) => product * side, 1);

export const stridesOf = (shape) => shape.map((_, axis) => count(shape.slice(axis + 1)));

export const axisOf = (axis, shape) => (axis < 0 ? axis + shape.length : axis);

export function broadcastShapes(...shapes) {
  const rank = Math.max(...shapes.map(({ length }) => length));
  const sideAt = (axis) => shapes.map((shape) => shape.at(axis) ?? 1).find((side) => side !== 1) ?? 1;
  return Array.from({ length: rank }, (_, axis) => sideAt(axis - rank));
}

/** Where each element of `shape` lies, given the step along each axis. */
export function positions(shape, strides, first = 0) {
  let found = Int32Array.of(first);
  shape.forEach((side, axis) => {
    const next = new Int32Array(found.length * side);
    for (let outer = 0; outer < found.length; outer++) {
      for (let i = 0; i < side; i++) next[outer * side + i] = found[outer] + i * strides[axis];
    }
    found = next;
  });
  return found;
}

/** `index.js` gives it the methods of the product's Tensor. */
export class Tensor {
  constructor(shape, dtype) {
    this.shape = [...shape];
    this.dtype = dtype;
    this.size = count(shape);
    this.values = new Float64Array(this.size);
    /** Infinite where the result could be anything. */
    this.slack = new Float64Array(this.size);
    /** The expression that made it, for the message of a failure. */
    this.text = `${dtype}[${shape}]`;
  }

  static of(values, shape, dtype) {
    const tensor = new Tensor(shape, dtype);
    const stored = store[dtype];
    for (let i = 0; i < tensor.size; i++) tensor.values[i] = stored(values[i]);
    return tensor;
  }

  /** Stores a computed element. An integer is either exact or unknown. */
  set(index, value, slack) {
    if (!isFloat(this.dtype)) {
      this.values[index] = store[this.dtype](value);
      this.slack[index] = slack === 0 ? 0 : Infinity;
    } else if (Number.isFinite(Math.fround(value))) {
      const isTiny = value !== 0 && Math.abs(value) < FLUSHED;
      const mayOverflow = !Number.isFinite(Math.fround(Math.abs(value) + slack));
      this.values[index] = value;
      this.slack[index] = mayOverflow ? Infinity : slack + (slack > 0 || isTiny ? FLUSHED : 0);
    } else {
      this.values[index] = Math.fround(value);
      this.slack[index] = slack === Infinity ? Infinity : 0;
    }
  }

  copyElement(index, source, from) {
    this.values[index] = source.values[from];
    this.slack[index] = source.slack[from];
  }

  gather(shape, from) {
    const result = new Tensor(shape, this.dtype);
    for (let i = 0; i < result.size; i++) result.copyElement(i, this, from[i]);
    return result;
  }
}

/** A running total in `dtype`, and its slack. */
export class Sum {
  value = 0;
  #carried = 0;
  #magnitude = 0;
  #count = 0;
  #onGrid = true;
  #exact;

  constructor(dtype) {
    this.#exact = !isFloat(dtype);
  }

  add(term, slack) {
    this.value = this.#exact ? (this.value + term) | 0 : this.value + term;
    this.#carried += slack;
    this.#magnitude += Math.abs(term) + slack;
    this.#count += 1;
    this.#onGrid &&= slack === 0 && Number.isInteger(term / GRID);
  }

  /** Adds element `i` of `a` times element `j` of `b`. */
  addProduct(a, i, b, j) {
    const x = a.values[i];
    const y = b.values[j];
    const dx = a.slack[i];
    const dy = b.slack[j];
    let slack = 0;
    if (dx + dy === Infinity) slack = Infinity;
    else if (dx + dy > 0) slack = Math.abs(x) * dy + Math.abs(y) * dx + dx * dy;
    this.add(this.#exact ? Math.imul(x, y) : x * y, Number.isNaN(slack) ? Infinity : slack);
  }

  get slack() {
    if (this.#exact || !Number.isFinite(this.value)) return this.#carried === Infinity ? Infinity : 0;
    return this.#carried + sumError(this.#count, this.#magnitude, this.#onGrid);
  }
}
