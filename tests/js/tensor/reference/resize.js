// The reference resize: along each axis, a list of [pixel, weight] for every place in the result.

import { cast } from "./elementwise.js";
import { count, Tensor } from "./tensor.js";
import { sumError, WEIGHT } from "./tolerances.js";

const triangle = (d) => Math.max(1 - d, 0);
const keys = (a) => (d) =>
  d < 1 ? (a + 2) * d ** 3 - (a + 3) * d ** 2 + 1 : d < 2 ? a * (d ** 3 - 5 * d ** 2 + 8 * d - 4) : 0;

function tapsAlong(from, to, { mode = "nearest", antialias, alignCorners }) {
  const scale = alignCorners ? (to > 1 ? (from - 1) / (to - 1) : 0) : from / to;
  const filter = mode === "bilinear" ? triangle : keys(antialias ? -0.5 : -0.75);
  const stretch = antialias ? Math.max(scale, 1) : 1;
  return Array.from({ length: to }, (_, at) => {
    if (mode === "nearest")
      return [[Math.min(Math.floor(Math.fround(at * Math.fround(scale))), from - 1), 1]];
    const centre = alignCorners && !antialias ? at * scale : (at + 0.5) * scale - 0.5;
    const [taps, reach] = [[], (mode === "bilinear" ? 1 : 2) * stretch];
    for (let pixel = Math.ceil(centre - reach); pixel <= centre + reach; pixel++) {
      const inside = Math.min(Math.max(pixel, 0), from - 1);
      if (inside === pixel || !antialias) taps.push([inside, filter(Math.abs(pixel - centre) / stretch)]);
    }
    const total = taps.reduce((sum, [, weight]) => sum + weight, 0);
    return taps.map(([pixel, weight]) => [pixel, weight / total]);
  });
}

export function resize(input, size, options = {}) {
  const isNearest = (options.mode ?? "nearest") === "nearest";
  const [x, image] = [isNearest ? input : cast(input, "float32"), input.shape.slice(-2)];
  const [rows, columns] = image.map((side, d) => tapsAlong(side, size[d], options));
  const result = new Tensor([...x.shape.slice(0, -2), ...size], x.dtype);
  for (let i = 0; i < result.size; i++) {
    const first = Math.floor(i / count(size)) * count(image);
    const taps = rows[Math.floor(i / size[1]) % size[0]].flatMap(([y, down]) =>
      columns[i % size[1]].map(([at, across]) => [first + y * image[1] + at, down * across]),
    );
    if (isNearest) {
      result.copyElement(i, x, taps[0][0]);
      continue;
    }
    let [sum, sizes, carried, largest] = [0, 0, 0, 0];
    for (const [pixel, weight] of taps) {
      sum += weight * x.values[pixel];
      sizes += Math.abs(weight * x.values[pixel]);
      carried += Math.abs(weight) * x.slack[pixel];
      largest = Math.max(largest, Math.abs(x.values[pixel]));
    }
    result.set(i, sum, carried + sumError(taps.length, sizes, false) + WEIGHT * largest);
  }
  return result;
}
