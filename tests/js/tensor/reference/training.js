// Reference ops for training: a loss, dropout and detach.

import { rand } from "./creation.js";
import { isFloat } from "./dtypes.js";
import { cast, div, less, mul, neg, notEqual, where } from "./elementwise.js";
import { broadcastTo, reshape } from "./movement.js";
import { logSoftmax } from "./network.js";
import { takeAlongAxis } from "./order.js";
import { sum } from "./reductions.js";

export const detach = (x) => broadcastTo(x, x.shape);

export const dropout = (x, rate, options) =>
  mul(x, where(less(rand(x.shape, options), rate), 0, rate < 1 ? 1 / (1 - rate) : 0));

export function crossEntropy(logits, labels) {
  const losses = neg(logSoftmax(logits));
  if (isFloat(labels.dtype)) return div(sum(mul(losses, labels)), logits.size / logits.shape.at(-1));
  const column = reshape(labels, [...labels.shape, 1]);
  const counts = notEqual(column, -100);
  return div(sum(where(counts, takeAlongAxis(losses, cast(column, "uint32")), 0)), sum(counts));
}
