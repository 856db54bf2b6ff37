// Products and norms of rows in float64, with the error that float32 may add to them.

import { expect } from "chai";

export const randomFloats = (random, length) =>
  Float32Array.from({ length }, () => random.between(-1024, 1024) / 1024);

/** Rows of `k` times the transpose of `weights`. Each value's slack is `share` of the size of its terms. */
export function linear(rows, weights, k, share = 4e-6) {
  const [m, n] = [rows.length / k, weights.length / k];
  const [values, slack] = [new Float64Array(m * n), new Float64Array(m * n)];
  for (let at = 0; at < m * n; at++) {
    for (let j = 0, row = Math.floor(at / n) * k, column = (at % n) * k; j < k; j++) {
      values[at] += rows[row + j] * weights[column + j];
      slack[at] += share * Math.abs(rows[row + j] * weights[column + j]);
    }
  }
  return { values, slack };
}

export function rmsNorm(rows, weight, eps) {
  const k = weight.length;
  const scales = Array.from({ length: rows.length / k }, (_, row) => {
    return (rows.slice(row * k, row * k + k).reduce((sum, x) => sum + x * x, 0) / k + eps) ** -0.5;
  });
  return Float64Array.from(rows, (x, at) => x * scales[Math.floor(at / k)] * weight[at % k]);
}

/** `slack` is a number, or one for each value. */
export async function expectNear(tensor, { values, slack }, what = "tensor") {
  const data = await tensor.data();
  expect(data.length, `${what}: length`).to.equal(values.length);
  data.forEach((got, at) => {
    const most = slack[at] ?? slack;
    if (!(Math.abs(got - values[at]) <= most))
      expect.fail(`${what}: element ${at} is ${got}, not ${values[at]} ± ${most}`);
  });
}
