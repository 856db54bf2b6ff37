// Reference matrix products, convolution and pooling.

import { common, summed, widened } from "./dtypes.js";
import { add, cast } from "./elementwise.js";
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

/** The output's height and width, and for each of its pixels the [tap, input pixel] pairs inside the image. */
function windows([height, width], size, stride, padding, dilation) {
  const sides = [height, width].map(
    (side, d) => Math.floor((side + 2 * padding[d] - dilation[d] * (size[d] - 1) - 1) / stride[d]) + 1,
  );
  const taps = Array.from({ length: count(sides) }, (_, pixel) => {
    const inside = [];
    for (let tap = 0; tap < count(size); tap++) {
      const y =
        Math.floor(pixel / sides[1]) * stride[0] - padding[0] + Math.floor(tap / size[1]) * dilation[0];
      const x = (pixel % sides[1]) * stride[1] - padding[1] + (tap % size[1]) * dilation[1];
      if (y >= 0 && y < height && x >= 0 && x < width) inside.push([tap, y * width + x]);
    }
    return inside;
  });
  return { sides, taps };
}

export function conv2d(input, weight, bias, { stride = 1, padding = 0, dilation = 1, groups = 1 } = {}) {
  const [x, w] = [cast(input, "float32"), cast(weight, "float32")];
  const [batch, channels, ...image] = x.shape;
  const [outputs, perGroup, ...size] = w.shape;
  const { sides, taps } = windows(image, size, pair(stride), pair(padding), pair(dilation));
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

export function maxPool2d(x, size, { stride = size, padding = 0 } = {}) {
  const image = x.shape.slice(2);
  const { sides, taps } = windows(image, pair(size), pair(stride), pair(padding), [1, 1]);
  const result = new Tensor([...x.shape.slice(0, 2), ...sides], widened(x.dtype));
  for (let i = 0; i < result.size; i++) {
    const first = Math.floor(i / taps.length) * count(image);
    const largest = (list) => Math.max(...taps[i % taps.length].map(([, pixel]) => list[first + pixel]));
    result.set(i, largest(x.values), largest(x.slack));
  }
  return result;
}
