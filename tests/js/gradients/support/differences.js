// Holds gradients to central differences of the f64 reference.

import { expect } from "chai";
import { host } from "../../support/host.js";
import { reference } from "../../tensor/reference/index.js";
import { count } from "../../tensor/reference/tensor.js";

export const LONG = Boolean(host.env.SLUICE_LONG);

/** Of the largest element of a gradient, or of 1. float32 has 1e-7, and rules take some dozens of steps. */
const TOLERANCE = 2e-5;

/** Data for `tensor()`: floats that are at no jump of any function, and that differ from each other. */
export function floats(random, shape, low = -2, high = 2) {
  const value = () => Math.fround(low + ((high - low) * (random.word() + 0.5)) / 2 ** 32);
  return { values: Array.from({ length: count(shape) }, value), shape, dtype: "float32" };
}

export function integers(random, shape, low, high, dtype = "int32") {
  return { values: Array.from({ length: count(shape) }, () => random.between(low, high)), shape, dtype };
}

export const upload = (g, { values, shape, dtype }) => g.tensor(values, { shape, dtype });

/** The sum of the products of `tensors` and `weights`. */
function weighed(g, tensors, weights) {
  const terms = tensors.map((each, at) => each.mul(upload(g, weights[at])).sum());
  return terms.reduce((a, b) => a.add(b));
}

/** A loss with the same gradient, for which no kernel need be compiled. */
function seeded(gpu, tensors, weights) {
  const backward = () => weights.map((each) => upload(gpu, each));
  return gpu.customGrad({ forward: () => gpu.tensor(0), backward })(...tensors);
}

/**
 * `run(g, ...tensors)` gives a tensor or a list, of which a random weighted sum is the loss. `which` are the inputs to
 * take gradients for. With `second`, the loss is in its turn a weighted sum of those gradients.
 */
export async function expectGradients(
  gpu,
  random,
  { inputs, run },
  { which, second, wrap = (f) => f, label },
) {
  which ??= [...inputs.keys()];
  const exact = inputs.map((input) => upload(reference, input));
  const outputs = [run(reference, ...exact)].flat();
  const weights = outputs.map(({ shape }) => floats(random, shape));
  const ways = which.map((at) => floats(random, inputs[at].shape));
  const loss = () => weighed(reference, [run(reference, ...exact)].flat(), weights).values[0];

  const step = second ? 1e-4 : 1e-6;
  const difference = (move, measure) => {
    const [ahead, behind] = [step, -2 * step].map((by) => (move(by), measure()));
    move(step);
    return (ahead - behind) / (2 * step);
  };
  const alongWays = (by) =>
    which.forEach((at, k) => ways[k].values.forEach((way, i) => (exact[at].values[i] += by * way)));
  const measure = second ? () => difference(alongWays, loss) : loss;

  let reads;
  gpu.scope(() => {
    const tensors = inputs.map((input) => upload(gpu, input));
    const forward = wrap((params) =>
      run(gpu, ...tensors.map((each, at) => params[which.indexOf(at)] ?? each)),
    );
    const first = gpu.grad((params) => (second ? weighed : seeded)(gpu, [forward(params)].flat(), weights));
    const take = second ? gpu.grad((params) => seeded(gpu, first(params), ways)) : first;
    reads = take(which.map((at) => tensors[at])).map(async (each) => [each.shape, await each.data()]);
  });
  for (const [k, [shape, actual]] of (await Promise.all(reads)).entries()) {
    const { values } = exact[which[k]];
    const what = `${label}: ${outputs[0].text}: gradient ${which[k]} of [${which}]`;
    expect(shape, what).to.deep.equal(inputs[which[k]].shape);
    // Of a large input, a sample.
    const places = [...values.keys()].filter(() => random.chance(48 / values.length));
    const expected = places.map((i) => difference((by) => (values[i] += by), measure));
    const bound = TOLERANCE * (second ? 5 : 1) * Math.max(1, ...expected.map(Math.abs));
    places.forEach((i, n) => expect(actual[i], `${what}, element ${i}`).to.be.closeTo(expected[n], bound));
  }
}

export async function expectClose(tensor, expected, tolerance = 1e-6) {
  const actual = await tensor.data();
  expect(actual).to.have.length(expected.length);
  expected.forEach((value, i) => expect(actual[i], `element ${i}`).to.be.closeTo(value, tolerance));
}
