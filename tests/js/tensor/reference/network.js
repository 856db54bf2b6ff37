// Reference softmax, norms, rotary embedding and attention.

import { add, cast, cos, div, mul, rsqrt, sin, sub, tanh } from "./elementwise.js";
import { broadcastTo, concat, reshape, slice, transpose } from "./movement.js";
import { alongAxis, logSumExp, max, mean } from "./reductions.js";
import { Sum, Tensor } from "./tensor.js";
import { FLUSHED, ownError, sumError, ULP, weightError } from "./tolerances.js";

function softmaxRows(x) {
  const result = new Tensor(x.shape, "float32");
  const length = x.shape.at(-1);
  for (let first = 0; first < x.size; first += length) {
    const [row, slack] = [x.values, x.slack].map((list) => list.subarray(first, first + length));
    const top = row.reduce((a, b) => Math.max(a, b));
    const weights = row.map((value) => Math.exp(value - top));
    const total = weights.reduce((a, b) => a + b);
    const errors = weights.map(
      (weight, i) => weight && weight * (Math.expm1(slack[i]) + weightError(row[i] - top, length)),
    );
    const totalError = errors.reduce((a, b) => a + b) + sumError(length, total, false);
    const isOpen = totalError > total / 2 || slack.includes(Infinity);
    weights.forEach((weight, i) => {
      const share = weight / total;
      const bound =
        (errors[i] + share * totalError) / (total - totalError) + ownError.div(share) + ULP * share;
      result.set(first + i, share, isOpen ? Infinity : bound + (row[i] === -Infinity ? 0 : FLUSHED));
    });
  }
  return result;
}

export const softmax = (x, axis = -1) => alongAxis(cast(x, "float32"), axis, softmaxRows);

export function logSoftmax(input, axis = -1) {
  const x = cast(input, "float32");
  const near = x.size > 0 ? sub(x, max(x, axis, true)) : x;
  return sub(near, logSumExp(near, axis, true));
}

export function rmsNorm(input, weight, eps = 1e-6) {
  const x = cast(input, "float32");
  const normal = mul(x, rsqrt(add(mean(mul(x, x), -1, true), eps)));
  return weight ? mul(normal, weight) : normal;
}

export function layerNorm(input, weight, bias, eps = 1e-5) {
  const x = cast(input, "float32");
  const near = sub(x, slice(x, [], x.shape.with(-1, 1)));
  const [centred, fromFirst] = [x, near].map((each) => sub(each, mean(each, -1, true)));
  // A large mean must cost no digits, so the bound is that of counting from a row's first element, if tighter.
  fromFirst.slack.forEach((slack, i) => slack < centred.slack[i] && (centred.slack[i] = slack));
  const scaled = rmsNorm(centred, weight, eps);
  return bias ? add(scaled, bias) : scaled;
}

/** With an element for each channel of `x`. */
const perChannel = (x, given) => reshape(given, x.shape.slice(1).fill(1, 1));

function scaledByChannel(x, weight, bias) {
  const scaled = weight ? mul(x, perChannel(x, weight)) : x;
  return bias ? add(scaled, perChannel(x, bias)) : scaled;
}

export function groupNorm(x, groups, weight, bias, eps) {
  if (x.size === 0) return cast(x, "float32");
  const normal = layerNorm(reshape(x, [x.shape[0], groups, -1]), undefined, undefined, eps);
  return scaledByChannel(reshape(normal, x.shape), weight, bias);
}

export function batchNorm(x, centre, variance, weight, bias, eps = 1e-5) {
  const scale = rsqrt(add(cast(variance, "float32"), eps));
  const centred = sub(cast(x, "float32"), perChannel(x, centre));
  return scaledByChannel(centred, weight ? mul(scale, weight) : scale, bias);
}

export function rope(input, given, inverseFrequencies, { interleaved } = {}) {
  if (interleaved) {
    const outer = input.shape.slice(0, -1);
    const order = [...outer.keys(), outer.length + 1, outer.length];
    const half = input.shape.at(-1) / 2;
    const turned = (x, sides) => reshape(transpose(reshape(x, [...outer, ...sides]), order), input.shape);
    return turned(rope(turned(input, [half, 2]), given, inverseFrequencies), [2, half]);
  }
  const x = cast(input, "float32");
  const isPerBatch = x.shape.length === 4 && given.shape.length === 2;
  const shape = isPerBatch ? given.shape.toSpliced(1, 0, 1) : given.shape;
  const angles = mul(reshape(cast(given, "float32"), [...shape, 1]), inverseFrequencies);
  const half = x.shape.at(-1) / 2;
  const low = slice(x, [], x.shape.with(-1, half));
  const high = slice(x, x.shape.map(() => 0).with(-1, half));
  const [c, s] = [cos(angles), sin(angles)];
  return concat([sub(mul(low, c), mul(high, s)), add(mul(high, c), mul(low, s))], -1);
}

/** The scaled products of a row of `q` with the given rows of `k`. */
function scoresOf(q, row, k, keyRows, scale) {
  const depth = q.shape[3];
  const scores = new Tensor([keyRows.length], "float32");
  keyRows.forEach((key, j) => {
    const sum = new Sum("float32");
    let magnitude = 0;
    for (let d = 0; d < depth; d++) {
      sum.addProduct(q, row * depth + d, k, key * depth + d);
      magnitude += Math.abs(q.values[row * depth + d] * k.values[key * depth + d]);
    }
    // A kernel may scale the query first, which takes the products off the grid.
    scores.set(j, sum.value * scale, Math.abs(scale) * (sum.slack + sumError(depth + 4, magnitude, false)));
  });
  return scores;
}

export function attention(
  query,
  key,
  value,
  { mask, causal, keyLength, scale, window = Infinity, softcap } = {},
) {
  const [q, k, v] = [query, key, value].map((x) => cast(x, "float32"));
  const [batch, heads, queries, depth] = q.shape;
  const [, keyHeads, keys, width] = v.shape;
  const masks = mask && broadcastTo(mask, [batch, heads, queries, keys]).values;
  const isBias = mask && mask.dtype !== "bool";
  const result = new Tensor([batch, heads, queries, width], "float32");
  for (let row = 0; row < batch * heads * queries; row++) {
    const [entry, head] = [Math.floor(row / queries / heads), Math.floor(row / queries) % heads];
    const length = Math.min(keyLength?.values[entry % keyLength.size] ?? keys, keys);
    const own = length - queries + (row % queries);
    const end = causal ? own + 1 : length;
    const firstKey = (entry * keyHeads + Math.floor(head / (heads / keyHeads))) * keys;
    const keyRows = [];
    for (let j = 0; j < end; j++)
      if (Math.abs(j - own) < window && masks?.[row * keys + j] !== (isBias ? -Infinity : 0))
        keyRows.push(firstKey + j);
    let scores = scoresOf(q, row, k, keyRows, scale ?? depth ** -0.5);
    if (softcap) scores = mul(tanh(div(scores, softcap)), softcap);
    if (isBias) {
      const bias = new Tensor(scores.shape, "float32");
      keyRows.forEach((keyRow, j) => bias.set(j, masks[row * keys + keyRow - firstKey], 0));
      scores = add(scores, bias);
    }
    const weights = softmaxRows(scores);
    for (let d = 0; d < width; d++) {
      const sum = new Sum("float32");
      keyRows.forEach((keyRow, j) => sum.addProduct(weights, j, v, keyRow * width + d));
      result.set(row * width + d, sum.value, sum.slack);
    }
  }
  return result;
}
