// Reference matrix products, convolution and pooling.

import { common, summed, widened } from "./dtypes.js";
import { add, cast, div } from "./elementwise.js";
import { broadcastTo, reshape, transpose } from "./movement.js";
import { broadcastShapes, count, Sum, Tensor } from "./tensor.js";

export function matmul(left, right) {
  const dtype = summed(common(left.dtype, right.dtype));
  const a = left.shape.length === 1 ? reshape(left, [1, left.size]) : left;
  const b = right.shape.length === 1 ? reshape(right, [right.size, 1]) : right;
  const batch = broadcastShapes(a.shape.slice(0, -2), b.shape.slice(0, -2));
  const [m, k, n] = [...a.shape.slice(-2), b.shape.at(-1)];
  const rows = broadcastTo(cast(a, dtype), [...batch, m, k]);
  const columns = transpose(broadcastTo(cast(b, dtype), [...batch, k, n]), [...batch.keys(), -1, -2]);
  const result = new Tensor([...batch, ...(a === left ? [m] : []), ...(b === right ? [n] : [])], dtype);
  for (let row = 0; row < count(batch) * m; row++) {
    for (let j = 0; j < n; j++) {
      const column = Math.floor(row / m) * n + j;
      const sum = new Sum(dtype);
      for (let i = 0; i < k; i++) sum.addProduct(rows, row * k + i, columns, column * k + i);
      result.set(row * n + j, sum.value, sum.slack);
    }
  }
  return result;
}

export function linear(x, weight, bias) {
  const product = matmul(x, transpose(weight));
  return bias ? add(product, bias) : product;
}

const pair = (value) => (typeof value === "number" ? [value, value] : value);

/** `total(d)` is what "same" comes to along an axis. */
const endsOf = (padding, total) =>
  padding === "same"
    ? [0, 1].map((d) => [Math.max(total(d), 0) >> 1, total(d) - (Math.max(total(d), 0) >> 1)])
    : pair(padding).map(pair);

const reachOf = (size, dilation, d) => dilation[d] * (size[d] - 1) + 1;

/** For each of the windows at `sides` places, the [tap, pixel] pairs that lie inside the image. */
function tapsOf([height, width], sides, size, stride, ends, dilation) {
  return Array.from({ length: count(sides) }, (_, pixel) => {
    const inside = [];
    for (let tap = 0; tap < count(size); tap++) {
      const y =
        Math.floor(pixel / sides[1]) * stride[0] - ends[0][0] + Math.floor(tap / size[1]) * dilation[0];
      const x = (pixel % sides[1]) * stride[1] - ends[1][0] + (tap % size[1]) * dilation[1];
      if (y >= 0 && y < height && x >= 0 && x < width) inside.push([tap, y * width + x]);
    }
    return inside;
  });
}

/** The output's height and width, the taps of its pixels, and those that they have if the padding counts. */
function windows(image, size, stride, padding, dilation, ceilMode) {
  const needed = (d) => (Math.ceil(image[d] / stride[d]) - 1) * stride[d] + reachOf(size, dilation, d);
  const ends = endsOf(padding, (d) => Math.max(needed(d) - image[d], 0));
  const padded = image.map((side, d) => ends[d][0] + side + ends[d][1]);
  const sides = padded.map((side, d) => {
    const steps = Math[ceilMode ? "ceil" : "floor"]((side - reachOf(size, dilation, d)) / stride[d]);
    return ceilMode && steps * stride[d] >= image[d] + ends[d][0] ? steps : steps + 1;
  });
  const paddedTaps = () => tapsOf(padded, sides, size, stride, endsOf(0), dilation);
  return { sides, taps: tapsOf(image, sides, size, stride, ends, dilation), paddedTaps };
}

export function conv2d(input, weight, bias, { stride = 1, padding = 0, dilation = 1, groups = 1 } = {}) {
  const [x, w] = [cast(input, "float32"), cast(weight, "float32")];
  const [batch, channels, ...image] = x.shape;
  const [outputs, perGroup, ...size] = w.shape;
  const { sides, taps } = windows(image, size, pair(stride), padding, pair(dilation));
  const result = new Tensor([batch, outputs, ...sides], "float32");
  const [pixels, area] = [count(image), count(size)];
  for (let i = 0; i < result.size; i++) {
    const plane = Math.floor(i / taps.length);
    const output = plane % outputs;
    const first = Math.floor(plane / outputs) * channels + Math.floor(output / (outputs / groups)) * perGroup;
    const sum = new Sum("float32");
    for (const [tap, pixel] of taps[i % taps.length]) {
      for (let c = 0; c < perGroup; c++) {
        sum.addProduct(x, (first + c) * pixels + pixel, w, (output * perGroup + c) * area + tap);
      }
    }
    result.set(i, sum.value, sum.slack);
  }
  return bias ? add(result, reshape(bias, [outputs, 1, 1])) : result;
}

/** Each pixel adds its products to the window that a convolution of the result would have read for it. */
export function convTranspose2d(input, weight, bias, options = {}) {
  const { stride = 1, padding = 0, outputPadding = 0, dilation = 1, groups = 1 } = options;
  const [x, w] = [cast(input, "float32"), cast(weight, "float32")];
  const [[batch, channels, ...image], [, perGroup, ...size]] = [x.shape, w.shape];
  const reach = (d) => reachOf(size, pair(dilation), d);
  const ends = endsOf(padding, (d) => reach(d) - pair(stride)[d]);
  const sides = image.map(
    (side, d) => (side - 1) * pair(stride)[d] + reach(d) - ends[d][0] - ends[d][1] + pair(outputPadding)[d],
  );
  const taps = tapsOf(sides, image, size, pair(stride), ends, pair(dilation));
  const result = new Tensor([batch, perGroup * groups, ...sides], "float32");
  const sums = Array.from({ length: result.size }, () => new Sum("float32"));
  for (let i = 0; i < x.size; i++) {
    const plane = Math.floor(i / taps.length);
    const first = Math.floor(plane / (channels / groups)) * perGroup;
    for (const [tap, pixel] of taps[i % taps.length]) {
      for (let o = 0; o < perGroup; o++)
        sums[(first + o) * count(sides) + pixel].addProduct(
          x,
          i,
          w,
          ((plane % channels) * perGroup + o) * count(size) + tap,
        );
    }
  }
  sums.forEach((sum, i) => result.set(i, sum.value, sum.slack));
  return bias ? add(result, reshape(bias, [bias.size, 1, 1])) : result;
}

/** A signal is an image of one row. */
function ofSignals(convolve) {
  const lifted = (x) => reshape(x, x.shape.toSpliced(2, 0, 1));
  return (x, weight, bias, { stride = 1, padding = 0, outputPadding = 0, dilation = 1, groups } = {}) => {
    const options = {
      stride: [1, stride],
      outputPadding: [0, outputPadding],
      dilation: [1, dilation],
      groups,
    };
    const result = convolve(lifted(x), lifted(weight), bias, {
      ...options,
      padding: padding === "same" ? padding : [0, padding],
    });
    return reshape(result, result.shape.toSpliced(2, 1));
  };
}

export const conv1d = ofSignals(conv2d);
export const convTranspose1d = ofSignals(convTranspose2d);

export function maxPool2d(x, size, { stride = size, padding = 0, dilation = 1, ceilMode } = {}) {
  const image = x.shape.slice(2);
  const { sides, taps } = windows(image, pair(size), pair(stride), padding, pair(dilation), ceilMode);
  const result = new Tensor([...x.shape.slice(0, 2), ...sides], widened(x.dtype));
  for (let i = 0; i < result.size; i++) {
    const first = Math.floor(i / taps.length) * count(image);
    const largest = (list) => Math.max(...taps[i % taps.length].map(([, pixel]) => list[first + pixel]));
    result.set(i, largest(x.values), Math.max(largest(x.slack), 0));
  }
  return result;
}

export function avgPool2d(
  input,
  size,
  { stride = size, padding = 0, ceilMode, countIncludePad = true } = {},
) {
  const [x, image] = [cast(input, "float32"), input.shape.slice(2)];
  const { sides, taps, paddedTaps } = windows(image, pair(size), pair(stride), padding, [1, 1], ceilMode);
  const sums = new Tensor([...x.shape.slice(0, 2), ...sides], "float32");
  for (let i = 0; i < sums.size; i++) {
    const [sum, first] = [new Sum("float32"), Math.floor(i / taps.length) * count(image)];
    for (const [, pixel] of taps[i % taps.length]) sum.add(x.values[first + pixel], x.slack[first + pixel]);
    sums.set(i, sum.value, sum.slack);
  }
  const counts = (countIncludePad ? paddedTaps() : taps).map(({ length }) => length);
  return div(sums, Tensor.of(counts, sides, "int32"));
}
