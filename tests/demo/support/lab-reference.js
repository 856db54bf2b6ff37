// The photo lab's filters on the CPU, over planes of numbers, written from their definitions.

const clamp = (value, low, high) => Math.min(high, Math.max(low, value));

const SOBEL_X = [
  [-1, 0, 1],
  [-2, 0, 2],
  [-1, 0, 1],
];

const transpose = (rows) => rows[0].map((_, x) => rows.map((row) => row[x]));

/** Weighted sums around each pixel, with the border repeated outwards. */
function correlate(plane, { width, height }, weights) {
  const [up, left] = [weights.length >> 1, weights[0].length >> 1];
  return plane.map((_, i) => {
    let sum = 0;
    weights.forEach((row, dy) => {
      const y = clamp(Math.floor(i / width) + dy - up, 0, height - 1);
      row.forEach(
        (weight, dx) => (sum += weight * plane[y * width + clamp((i % width) + dx - left, 0, width - 1)]),
      );
    });
    return sum;
  });
}

function brightness([red, green, blue]) {
  return red.map((_, i) => Math.round((54 * red[i] + 183 * green[i] + 19 * blue[i]) / 256));
}

function blur(planes, size, radius) {
  const rising = Array.from({ length: radius }, (_, i) => i + 1);
  const tent = [...rising, radius + 1, ...rising.toReversed()];
  const total = tent.reduce((a, b) => a + b);
  const average = (plane, weights) => correlate(plane, size, weights).map((sum) => Math.round(sum / total));
  return planes.map((plane) => average(average(plane, [tent]), transpose([tent])));
}

/** With `reach - 1` zeros between its weights. */
function spread(weights, reach) {
  const side = Array.from({ length: 2 * reach + 1 }, (_, i) => i / reach);
  return side.map((y) => side.map((x) => weights[y]?.[x] ?? 0));
}

function inkEdges(planes, size, percent, reach = 1) {
  const [across, down] = [SOBEL_X, transpose(SOBEL_X)].map((weights) =>
    correlate(brightness(planes), size, spread(weights, reach)),
  );
  const ink = across.map((x, i) => Math.min(255, ((Math.abs(x) + Math.abs(down[i])) * percent) / 100));
  return planes.map((plane) => plane.map((value, i) => (value * (255 - ink[i])) / 255));
}

/** A brightness's new level is its rank among all the pixels that are not the darkest. */
function equalise(planes, percent) {
  const old = brightness(planes);
  const sorted = old.toSorted();
  const darkest = sorted.lastIndexOf(sorted[0]) + 1;
  if (darkest === sorted.length) return planes;
  const levels = new Int32Array(256);
  sorted.forEach((value, i) => (levels[value] = ((i + 1 - darkest) * 255) / (sorted.length - darkest)));
  const shift = old.map((value) => ((levels[value] - value) * percent) / 100);
  return planes.map((plane) => plane.map((value, i) => clamp(value + shift[i], 0, 255)));
}

/** The RGBA bytes that the lab should show. Storing into an Int32Array rounds towards zero, as WGSL's `/` does. */
export function develop({ data, ...size }, settings) {
  let planes = [0, 1, 2].map((channel) =>
    new Int32Array(data.length / 4).map((_, i) => data[i * 4 + channel]),
  );
  planes = blur(planes, size, settings.blur);
  planes = inkEdges(planes, size, settings.edges, settings.reach);
  planes = equalise(planes, settings.equalise);
  return { ...size, data: Uint8Array.from(data, (_, i) => (i % 4 === 3 ? 255 : planes[i % 4][i >> 2])) };
}
