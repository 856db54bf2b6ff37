// A CPU stand-in for a context, with the product's names, so that one function runs on both.

import * as arrays from "./arrays.js";
import * as creation from "./creation.js";
import { einsum } from "./einsum.js";
import * as elementwise from "./elementwise.js";
import * as movement from "./movement.js";
import * as network from "./network.js";
import * as order from "./order.js";
import * as products from "./products.js";
import * as reductions from "./reductions.js";
import { resize } from "./resize.js";
import * as signals from "./signals.js";
import { count, Tensor } from "./tensor.js";
import * as training from "./training.js";

const LONGEST_TEXT = 600;

function show(value) {
  if (value instanceof Tensor) return value.text;
  if (ArrayBuffer.isView(value)) return "data";
  if (Array.isArray(value)) return `[${value.map(show)}]`;
  if (typeof value !== "object") return String(value);
  return `{${Object.entries(value).map(([name, member]) => `${name}: ${show(member)}`)}}`;
}

/** Makes an op leave its call in the `text` of what it returns, or of what it changes. */
function described(name, op) {
  return function (...args) {
    const self = this instanceof Tensor ? [this] : [];
    const result = op(...self, ...args);
    const text = `${self[0]?.text ?? "gpu"}.${name}(${args.map(show).join(", ")})`;
    for (const tensor of result instanceof Tensor ? [result] : result ? Object.values(result) : self) {
      tensor.text = text.length > LONGEST_TEXT ? `…${text.slice(-LONGEST_TEXT)}` : text;
    }
    return result;
  };
}

const { where, concat, compact, stack, ...methods } = {
  ...arrays,
  ...elementwise,
  ...movement,
  ...network,
  ...products,
  ...reductions,
  ...order,
  ...signals,
  ...training,
  resize,
};
for (const [name, op] of Object.entries(methods)) Tensor.prototype[name] = described(name, op);

Tensor.prototype.realize = function () {
  return this;
};

const full = (shape, value, dtype = "float32") => Tensor.of(Array(count(shape)).fill(value), shape, dtype);

export const reference = {
  /** Takes flat data only. */
  tensor: (values, { shape = [values.length], dtype = "float32" } = {}) => Tensor.of(values, shape, dtype),
  full: described("full", full),
  zeros: (shape, dtype) => reference.full(shape, 0, dtype),
  ones: (shape, dtype) => reference.full(shape, 1, dtype),
  ...Object.fromEntries(Object.entries(creation).map(([name, op]) => [name, described(name, op)])),
  where: described("where", where),
  concat: described("concat", concat),
  stack: described("stack", stack),
  einsum: described("einsum", einsum),
  compact: described("compact", compact),
};
