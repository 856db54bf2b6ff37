// The work that the Python suite times, and the check of its results.
import type { Input } from "../harness/arrays.js";
import { WrongResult } from "../harness/outcomes.js";
import { check as checkOp, TOLERANCE } from "../tensor/check.js";

export interface Job {
  /** `network` takes a batch, then a weight `[in, out]` and a bias for each layer, with relu between layers. */
  op: "matmul" | "network" | "tiny";
  inputs: Input[];
  outputShape: number[];
}

export function check({ op, inputs, outputShape }: Job, output: ArrayLike<number>): void {
  if (op !== "network") return checkOp({ op, inputs, outputShape }, output);
  const [batch, width] = outputShape;
  if (output.length !== batch * width) throw new WrongResult(`${output.length} elements`);
  for (const row of [0, Math.floor(Math.random() * batch), batch - 1]) {
    const expected = forward(inputs, row);
    const allowed = (TOLERANCE * Math.hypot(...expected)) / Math.sqrt(width);
    // Negated, so that NaN fails.
    const column = expected.findIndex((value, i) => !(Math.abs(output[row * width + i] - value) <= allowed));
    if (column >= 0) {
      const found = output[row * width + column];
      throw new WrongResult(`element ${row}, ${column} is ${found}, not ${expected[column]}`);
    }
  }
}

/** One row of the network's output, in f64. */
function forward([x, ...layers]: Input[], row: number): number[] {
  const width = x.shape[1];
  let values = Array.from(x.data.subarray(row * width, (row + 1) * width));
  for (let at = 0; at < layers.length; at += 2) {
    const [weight, bias] = [layers[at].data, layers[at + 1].data];
    const active = at === 0 ? values : values.map((value) => Math.max(value, 0));
    values = Array.from(bias, (start, out) =>
      active.reduce((sum, value, i) => sum + value * weight[i * width + out], start),
    );
  }
  return values;
}
