// Each operation's gradient, and those of random programs, against central differences in f64.

import { expect } from "chai";
import { range } from "../support/bytes.js";
import { host } from "../support/host.js";
import { Random } from "../support/random.js";
import { BINARY, FUNCTIONS, METHODS, UNARY } from "../tensor/support/operations.js";
import * as variants from "../tensor/support/variants.js";
import { CASES, COUNTS, ONLY_ONCE, WITHOUT } from "./support/cases.js";
import { expectGradients, floats, LONG, upload } from "./support/differences.js";

const { CHOSEN, COMPATIBLE, FIRST_SEED, openVariant, PARTED_PRODUCTS, TILES } = variants;
/** By default each rule has one case. */
const IS_WIDE = LONG || variants.SCALE > 1;
const NAMES = Object.keys(CASES);

/** Node runs all the rules. Other hosts would mostly repeat it, and run some with kernels of their own. */
const SOME = ["mul", "layerNorm", "conv2d", "maxPool2d"];
const isRun = (name) => LONG || host.name === "node" || SOME.includes(name);

function check(
  title,
  names,
  { variant = CHOSEN, cases = {}, long = 1, make = (name) => CASES[name], ways = () => [{}] },
) {
  if (!names.some(isRun)) return;
  it(title, async () => {
    const gpu = await openVariant(variant);
    for (const name of names.filter(isRun)) {
      for (const index of range(LONG ? long : (IS_WIDE && cases[name]) || 1)) {
        const random = new Random(FIRST_SEED * 100_003 + NAMES.indexOf(name) * 100 + index);
        const problem = make(name)(random, index);
        for (const way of ways(problem, gpu))
          await expectGradients(gpu, random, problem, { ...way, label: `${name} ${index}` });
      }
    }
    expect(gpu.stats().liveBytes).to.equal(0);
  }).timeout(LONG ? 1_800_000 : variants.TIMEOUT_MS);
}

/** Each step takes one or two of the [4, 4] results so far. All are smooth and keep values small. */
const STEPS = [
  (g, a, b) => a.add(b),
  (g, a, b) => a.mul(b).tanh(),
  (g, a, b) => a.matmul(b).mul(0.3),
  (g, a, b) => a.linear(b, a.mean(0)).gelu(),
  (g, a, b) => a.div(b.square().add(1)),
  (g, a, b) => a.sub(b.mean(1, true)),
  (g, a, b) => g.concat([a, b], 1).slice([0, 3], [4, 7]),
  (g, a, b) => a.layerNorm(b.sum(0), undefined, 0.1),
  (g, a, b) =>
    a
      .reshape([1, 1, 4, 4])
      .attention(b.reshape([1, 1, 4, 4]), a.reshape([1, 1, 4, 4]))
      .squeeze(),
  (g, a, b) =>
    a
      .reshape([1, 4, 2, 2])
      .conv2d(b.reshape([4, 4, 1, 1]))
      .reshape([4, 4])
      .sin(),
  (g, a) => a.transpose(),
  (g, a) => a.softmax(0),
  (g, a) => a.flip(1).sigmoid(),
  (g, a) => a.cumsum(0).mul(0.5),
  (g, a) => a.clone().realize(),
];

function program(random) {
  const plan = range(7).map((at) => [random.pick(STEPS), at + 2, random.between(0, at + 2)]);
  return {
    inputs: range(3).map(() => floats(random, [4, 4], -1, 1)),
    run(g, ...results) {
      for (const [step, a, b] of plan) results.push(step(g, results[a], results[b]));
      return [results.at(-1), results[5]];
    },
  };
}

describe("gradient rules", () => {
  it("cover every operation of the table that is not said to have none", () => {
    expect([...NAMES, ...WITHOUT]).to.have.members([...UNARY, ...BINARY, ...METHODS, ...FUNCTIONS]);
  });

  for (const [kind, from, to] of [
    ["element-wise operations", "neg", "sum"],
    ["reductions and movements", "sum", "matmul"],
    ["products and transforms", "matmul", "layerNorm"],
    ["layers", "layerNorm"],
  ]) {
    const names = NAMES.slice(NAMES.indexOf(from), to && NAMES.indexOf(to));
    check(`match central differences for ${kind}`, names, { cases: COUNTS, long: 7 });
  }

  const some = (...names) => (LONG ? NAMES : IS_WIDE ? names : []);
  const alone = ({ inputs }) => (inputs.length > 1 ? [...inputs.keys()].map((at) => ({ which: [at] })) : []);
  check("keep what they need for one input's gradient", some("div", "linear", "layerNorm", "conv2d"), {
    ways: alone,
  });
  const twice = some("tanh", "prod", "rmsNorm", "conv1d", "take").filter((name) => !ONLY_ONCE.includes(name));
  check("have gradients of their own", twice, { ways: () => [{ second: true }] });
  const checkpointed = (_, gpu) => [{ wrap: (fn) => gpu.checkpoint(fn) }];
  check("give the same from a checkpoint", some("linear", "max", "attention", "dropout", "conv2d"), {
    ways: checkpointed,
  });

  check("match on a GPU's kernels for norms", LONG ? ["layerNorm", "rmsNorm"] : ["layerNorm"], {
    variant: COMPATIBLE,
    long: 3,
  });
  for (const variant of LONG ? [TILES[0], ...PARTED_PRODUCTS] : [PARTED_PRODUCTS[1]]) {
    const ways = () => [{ which: [1] }];
    if (IS_WIDE) check(`match for convolutions ${variant.name}`, ["conv2d"], { variant, ways, long: 2 });
  }

  if (IS_WIDE && host.name === "node") {
    it("of attention in several blocks match those of its parts", async () => {
      const [gpu, random] = [await openVariant(CHOSEN), new Random(1)];
      const shapes = [
        [1, 8, 1024, 2],
        [1, 4, 1028, 2],
        [1, 4, 1028, 1],
        [1024, 1028],
      ];
      const params = shapes.map((shape) => upload(gpu, floats(random, shape)));
      const whole = ([q, k, v, mask]) => q.attention(k, v, { mask, causal: true, scale: 1 });
      const parts = ([q, k, v, mask]) => {
        const scores = q.matmul(k.repeat(2, 1).transpose([0, 1, 3, 2])).add(mask);
        return gpu.where(gpu.ones(mask.shape).tril(4), scores, -Infinity).softmax().matmul(v.repeat(2, 1));
      };
      const [actual, expected] = [whole, parts].map((fn) =>
        gpu.grad((all) => fn(all).square().sum())(params),
      );
      for (const [at, each] of expected.entries()) {
        const [error, size] = await Promise.all(
          [actual[at].sub(each), each].map((x) => x.abs().max().item()),
        );
        expect(error, `gradient ${at}`).to.be.below(2e-5 * size);
      }
    }).timeout(variants.TIMEOUT_MS);
  }

  check("match for random programs", ["program"], {
    cases: { program: 3 },
    long: 4,
    make: () => program,
    ways: (_, gpu) => [
      {},
      ...(LONG
        ? [
            { second: true },
            { which: [1] },
            ...checkpointed(_, gpu),
            { second: true, ...checkpointed(_, gpu)[0] },
          ]
        : []),
    ],
  });
});
