// For each operation with a gradient, a maker of random cases: `(random, index) => { inputs, run }`.

import { range } from "../../support/bytes.js";
import { floats, integers, upload } from "./differences.js";

/** Their results are no floats, come from no tensor, or are written in place. */
export const WITHOUT =
  `equal notEqual less lessEqual greater greaterEqual logicalAnd logicalOr logicalXor logicalNot
  bitwiseAnd bitwiseOr bitwiseXor bitwiseNot shiftLeft shiftRight isNaN isFinite argmax argmin any all argsort
  searchSorted multinomial zeros ones full arange linspace eye rand randn assign put putAlongAxis detach`.split(
    /\s+/,
  );

/** Their gradients have none. */
export const ONLY_ONCE = ["maxPool2d", "avgPool2d"];

const sides = (r, rank, least = 2) => range(rank).map(() => r.between(least, 4));
const pair = (r, low, high) => [r.between(low, high), r.between(low, high)];
const nth = (index, items) => items[index % items.length];
const shuffled = (r, items) =>
  range(items.length).map(() => items.splice(r.between(0, items.length - 1), 1)[0]);

/** A method with these arguments, on inputs of these shapes. */
const call = (r, name, shapes, ...rest) => ({
  inputs: shapes.map((shape) => floats(r, shape)),
  run: (g, x, ...others) => x[name](...others, ...rest),
});

/** `choose(random, shape, index)` gives the arguments. */
const onOne = (names, choose, rank = 3) =>
  each(names, (name) => (r, index) => {
    const shape = sides(r, rank);
    return call(r, name, [shape], ...choose(r, shape, index));
  });

function each(names, make) {
  return Object.fromEntries(names.split(" ").map((name) => [name, make(name)]));
}

const unary = (names, low, high, ...rest) =>
  each(names, (name) => (r) => ({ inputs: [floats(r, [16], low, high)], run: (g, x) => x[name](...rest) }));

const BROADCASTS = [
  [[8], [8]],
  [
    [3, 1],
    [2, 1, 4],
  ],
  [[2, 3], []],
];

const binary = (names, low, high) =>
  each(names, (name) => (r, index) => ({
    inputs: nth(index, BROADCASTS).map((shape) => floats(r, shape, low, high)),
    run: (g, a, b) => a[name](b),
  }));

function convolution(name) {
  const [isTransposed, rank] = [name.includes("Transpose"), name.includes("1d") ? 1 : 2];
  return (r, index) => {
    const setting = (low, high) => (rank === 1 ? r.between(low, high) : pair(r, low, high));
    const [groups, depth, filters] = nth(index, [
      [1, 5, 6],
      [2, 2, 3],
      [3, 1, 1],
    ]);
    const padding = rank === 1 ? pair(r, 0, 2) : [pair(r, 0, 2), pair(r, 0, 2)];
    const options = { stride: index === 0 ? 1 : setting(1, 3), dilation: setting(1, 2), groups };
    options.padding = r.chance(0.2) ? "same" : padding;
    if (isTransposed && [options.stride].flat().every((stride) => stride > 1)) options.outputPadding = 1;
    const leading = isTransposed ? [groups * depth, filters] : [groups * filters, depth];
    const image = [2, groups * depth, ...range(rank).map(() => r.between(5, 7))];
    return call(
      r,
      name,
      [image, [...leading, ...range(rank).map(() => r.between(1, 3))], [groups * filters]],
      options,
    );
  };
}

const pool = (name) => (r, index) => {
  const options = { stride: pair(r, 1, 3), padding: nth(index, [1, 0, "same"]), ceilMode: r.chance(0.5) };
  Object.assign(options, name === "maxPool2d" ? { dilation: pair(r, 1, 2) } : { countIncludePad: index > 0 });
  return call(r, name, [[2, 2, ...pair(r, 5, 8)]], pair(r, 2, 3), options);
};

function attention(r, index) {
  const [queries, keys, keyHeads] = [r.between(2, 6), r.between(3, 6), nth(index, [2, 1, 4])];
  const inputs = [
    [2, 4, queries, 4],
    [2, keyHeads, keys, 4],
    [2, keyHeads, keys, 3],
  ].map((shape) => floats(r, shape));
  const [mask, lengths] = [integers(r, [2, 1, queries, keys], 0, 1, "bool"), integers(r, [2], 0, keys + 1)];
  const bias = floats(r, r.pick([[4, queries, keys], [keys], [2, 1, 1, keys]]));
  const options = nth(index, [
    () => ({ causal: true }),
    (g, bias) => ({ mask: bias, softcap: 2, scale: 0.7 }),
    (g) => ({ mask: upload(g, mask), keyLength: upload(g, lengths), window: 3 }),
    (g) => ({ causal: true, window: 2, keyLength: upload(g, lengths) }),
    () => ({}),
  ]);
  return {
    inputs: index % 5 === 1 ? [...inputs, bias] : inputs,
    run: (g, q, k, v, bias) => q.attention(k, v, options(g, bias)),
  };
}

const taking = (name, indicesFor) => (r, index) => {
  const [shape, axis] = [sides(r, 3), r.between(-3, 2)];
  const indices = integers(r, indicesFor(shape, axis, index), -shape.at(axis), shape.at(axis) - 1);
  return { inputs: [floats(r, shape)], run: (g, x) => x[name](upload(g, indices), axis) };
};

const joining = (name) => (r) => {
  const [shape, axis] = [sides(r, 2), r.between(-2, 1)];
  const other = name === "concat" ? shape.with(axis, r.between(0, 3)) : shape;
  return { inputs: [floats(r, shape), floats(r, other)], run: (g, a, b) => g[name]([a, b, a], axis) };
};

const RESIZES = [
  { mode: "bilinear" },
  {},
  { mode: "bicubic", antialias: true },
  { mode: "bicubic", alignCorners: true },
  { mode: "bilinear", antialias: true, alignCorners: true },
  { mode: "bilinear", antialias: true },
  { mode: "bicubic" },
];

const EINSUMS = [
  ["bij,bkj->kbi", [2, 3, 4], [2, 2, 4]],
  ["iij,j->ji", [3, 3, 2], [2]],
  ["ab,bc,ca->", [2, 3], [3, 4], [4, 2]],
  ["...i,...i->...", [2, 1, 3], [4, 3]],
];

const PRODUCTS = [
  [
    [2, 3, 4],
    [4, 5],
  ],
  [
    [2, 1, 3, 4],
    [3, 4, 2],
  ],
  [[4], [2, 4, 3]],
  [[2, 3, 4], [4]],
  [[4], [4]],
  [
    [3, 4],
    [2, 4, 1],
  ],
  [[4], [4, 3]],
];

const axesOf = (r, index) => [nth(index, [[0, 2], -1, undefined, 1]), r.chance(0.5)];

export const CASES = {
  ...unary(
    "neg abs square exp expm1 sin cos atan sinh cosh tanh erf relu sigmoid silu softplus clone",
    -3,
    3,
  ),
  ...unary("sign floor ceil round trunc hardSigmoid hardSwish", -5, 5),
  ...unary("reciprocal log log1p log2 log10 sqrt rsqrt", 0.3, 4),
  ...unary("tan asin acos", -0.9, 0.9),
  ...unary("leakyRelu elu", -2, 2, 0.3),
  ...unary("dropout", -2, 2, 0.4, { seed: 3 }),
  ...binary("add sub mul maximum minimum atan2", -2, 2),
  ...binary("div floorDiv mod pow", 0.5, 3),
  gelu: (r, index) => call(r, "gelu", [[16]], nth(index, [undefined, "tanh"])),
  clamp: (r) => call(r, "clamp", [[16], [16], [16]]),
  cast: (r) => ({ inputs: [floats(r, [16])], run: (g, x) => x.cast("float32").add(x.cast("int32")) }),
  where: (r) => ({
    inputs: [floats(r, [8]), floats(r, [8])],
    run: (g, a, b) => g.where(a.less(b), a, b.mul(a)),
  }),

  ...onOne("sum mean max min prod logSumExp norm", (r, shape, index) => axesOf(r, index)),
  ...onOne("variance std", (r, shape, index) => [...axesOf(r, index), index % 2]),
  ...onOne("cumsum", (r, shape, index) => [
    r.between(-3, 2),
    { exclusive: index > 0, reverse: r.chance(0.5) },
  ]),
  ...onOne("softmax logSoftmax", (r, shape, index) => [nth(index, [-1, 0])]),
  ...onOne("sort", (r) => [r.between(-3, 2), { descending: r.chance(0.5) }]),
  topk: (r, index) => ({ inputs: [floats(r, [4, 5])], run: (g, x) => x.topk(nth(index, [2, 1]), 0).values }),

  ...onOne("reshape", (r, shape) => [[shape[1], -1]]),
  ...onOne("transpose", (r) => [shuffled(r, [0, 1, 2, 3])], 4),
  ...onOne("slice", (r, shape, index) =>
    nth(index, [
      [
        [1, 0, 1],
        [9, -1],
      ],
      [
        [-1, 0, -2],
        [0, 9, -9],
        [-2, 3, -1],
      ],
    ]),
  ),
  ...onOne("flip", (r, shape, index) => [nth(index, [[0, 2], undefined])]),
  ...onOne("roll", (r, shape, index) => [r.between(1, 7), nth(index, [[0, 2], undefined])]),
  ...onOne("tile", () => [[2, 1, 3]], 2),
  ...onOne("repeat", (r, shape, index) => [3, nth(index, [1, undefined])]),
  ...onOne("unsqueeze", () => [[0, 2]]),
  ...onOne("flatten", () => [1]),
  ...onOne("split", (r) => [[1, 2], r.between(0, 2)]),
  ...onOne("tril triu", (r) => [r.between(-1, 1)]),
  ...onOne(
    "pad",
    (r, shape, index) => [
      [pair(r, 0, 5), pair(r, 1, 2)],
      nth(index, [{ value: 3 }, { mode: "reflect" }, { mode: "edge" }, { mode: "wrap" }]),
    ],
    2,
  ),
  broadcastTo: (r) => call(r, "broadcastTo", [[3, 1]], [2, 3, 4]),
  squeeze: (r) => call(r, "squeeze", [[3, 1, 2]]),
  ...each("concat stack", joining),
  take: taking("take", () => [2, 3]),
  takeAlongAxis: taking("takeAlongAxis", (shape, axis, index) =>
    nth(index, [shape.with(axis, 5), shape.with(axis, 1), [1, 1, 1]]),
  ),
  bincount(r) {
    const bins = integers(r, [3, 4], -1, 5);
    return { inputs: [floats(r, [4])], run: (g, weights) => upload(g, bins).bincount(5, weights) };
  },
  compact(r) {
    const mask = integers(r, [2, 3], 0, 1, "bool");
    return { inputs: [floats(r, [2, 3, 2])], run: (g, x) => g.compact(x, upload(g, mask)).values };
  },

  matmul: (r, index) => call(r, "matmul", nth(index, PRODUCTS)),
  linear: (r, index) => call(r, "linear", [nth(index, [[2, 3, 4], [4]]), [5, 4], [5]]),
  einsum(r, index) {
    const [equation, ...shapes] = nth(index, EINSUMS);
    return {
      inputs: shapes.map((shape) => floats(r, shape)),
      run: (g, ...all) => g.einsum(equation, ...all),
    };
  },
  ...each(
    "fft ifft irfft",
    (name) => (r, index) => call(r, name, [[2, 5, 2]], nth(index, [undefined, 3, 17])),
  ),
  rfft: (r, index) => call(r, "rfft", [[2, 8]], nth(index, [undefined, 5, 11])),
  stft: (r) => ({ inputs: [floats(r, [20]), floats(r, [6])], run: (g, x, window) => x.stft(8, { window }) }),

  layerNorm: (r, index) =>
    call(r, "layerNorm", nth(index, [[[3, 8], [8], [8]], [[2, 2, 21]], [[2, 200], [200]]])),
  rmsNorm: (r, index) => call(r, "rmsNorm", nth(index, [[[3, 8], [8]], [[2, 2, 21]]])),
  groupNorm: (r) => ({
    inputs: [[2, 4, 3], [4], [4]].map((shape) => floats(r, shape)),
    run: (g, x, weight, bias) => x.groupNorm(2, weight, bias),
  }),
  batchNorm: (r) => ({
    inputs: [[3, 2, 2, 2], [2], [2]].map((shape) => floats(r, shape)),
    run: (g, x, weight, bias) => x.batchNorm(x.mean([0, 2, 3]), x.variance([0, 2, 3]), weight, bias),
  }),
  ...each("conv1d conv2d convTranspose1d convTranspose2d", convolution),
  ...each("maxPool2d avgPool2d", pool),
  resize: (r, index) =>
    call(
      r,
      "resize",
      [[2, r.between(1, 6), r.between(7, 30)]],
      [r.between(4, 13), r.between(1, 8)],
      nth(index, RESIZES),
    ),
  rope: (r, index) => call(r, "rope", [[2, 3, 4], [3], [2]], { interleaved: index % 2 === 1 }),
  attention,
  crossEntropy(r, index) {
    const labels = integers(r, [2, 3], 0, 4);
    labels.values[1] = -100;
    const hard = { inputs: [floats(r, [2, 3, 5])], run: (g, x) => x.crossEntropy(upload(g, labels)) };
    return nth(index, [
      hard,
      call(r, "crossEntropy", [
        [3, 5],
        [3, 5],
      ]),
    ]);
  },
};

/** How many cases reach all the branches of a rule, where that is not one. */
export const COUNTS = {
  ...each(
    "mul gelu sum max slice takeAlongAxis einsum rfft irfft layerNorm crossEntropy convTranspose2d",
    () => 2,
  ),
  ...each("pad avgPool2d cumsum", () => 2),
  ...each("conv2d resize attention", () => 3),
  matmul: 4,
};
