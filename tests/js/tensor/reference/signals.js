// Reference Fourier transforms: the sums of their definitions.

import { Refusal } from "./dtypes.js";
import { count, Tensor } from "./tensor.js";
import { fourierError } from "./tolerances.js";

/**
 * Terms 0 to `wanted - 1` of each of `rows` signals of `n` points, which `point(row, j)` gives as [re, im]. The
 * result has `parts` numbers for each term.
 */
function transform({ batch, n, wanted = n, parts = 2, inverse }, point) {
  if (n < 1) throw new Refusal("invalid-argument", "no points");
  const result = new Tensor([...batch, ...[wanted, 2].slice(0, parts)], "float32");
  const angles = Float64Array.from({ length: n }, (_, k) => ((inverse ? 2 : -2) * Math.PI * k) / n);
  const [cos, sin, scale] = [angles.map(Math.cos), angles.map(Math.sin), inverse ? 1 / n : 1];
  for (let row = 0; row < count(batch); row++) {
    const points = Float64Array.from(Array.from({ length: n }, (_, j) => point(row, j)).flat());
    const terms = Array.from({ length: wanted }, (_, k) => {
      let [re, im] = [0, 0];
      for (let j = 0, at = 0; j < n; j++, at = (at + k) % n) {
        re += points[2 * j] * cos[at] - points[2 * j + 1] * sin[at];
        im += points[2 * j] * sin[at] + points[2 * j + 1] * cos[at];
      }
      return [re * scale, im * scale];
    });
    const largest = terms.reduce((most, term) => Math.max(most, Math.hypot(...term)), 0);
    for (let i = 0; i < wanted * parts; i++) {
      const value = terms[Math.floor(i / parts)][i % parts];
      result.set(row * wanted * parts + i, value, fourierError(n) * largest);
    }
  }
  return result;
}

function complexAt({ shape, values }, row, j) {
  const at = 2 * (row * shape.at(-2) + j);
  return j < shape.at(-2) ? [values[at], values[at + 1]] : [0, 0];
}

const complex =
  (inverse) =>
  (x, n = x.shape.at(-2)) =>
    transform({ batch: x.shape.slice(0, -2), n, inverse }, (row, j) => complexAt(x, row, j));

export const fft = complex(false);
export const ifft = complex(true);

export function rfft({ shape, values }, n = shape.at(-1)) {
  const point = (row, j) => [j < shape.at(-1) ? values[row * shape.at(-1) + j] : 0, 0];
  return transform({ batch: shape.slice(0, -1), n, wanted: (n >> 1) + 1 }, point);
}

export function irfft(x, n = 2 * (x.shape.at(-2) - 1)) {
  return transform({ batch: x.shape.slice(0, -2), n, parts: 1, inverse: true }, (row, j) => {
    const [re, im] = complexAt(x, row, Math.min(j, n - j));
    return [re, j === 0 ? 0 : im * Math.sign(n - 2 * j)];
  });
}

export function stft({ shape, values }, n, { hopLength = n >> 2, window, center = true } = {}) {
  const [batch, length, margin] = [shape.slice(0, -1), shape.at(-1), center ? n >> 1 : 0];
  const frames = Math.floor((length + 2 * margin - n) / hopLength) + 1;
  const weight = (j) => (window ? (window.values[j - ((n - window.size) >> 1)] ?? 0) : 1);
  const spectra = transform({ batch: [...batch, frames], n, wanted: (n >> 1) + 1 }, (row, j) => {
    const at = (row % frames) * hopLength + j - margin;
    const reflected = at < 0 ? -at : at >= length ? 2 * length - 2 - at : at;
    return [values[Math.floor(row / frames) * length + reflected] * weight(j), 0];
  });
  return spectra.transpose([...batch.keys(), -2, -3, -1]);
}
