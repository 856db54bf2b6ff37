// Transposed and one-dimensional convolutions, uneven padding, pooling, channel norms and resizing agree with
// the reference.

import { expect } from "chai";
import { openContext, openDevice } from "../support/contexts.js";
import { throwsCode } from "../support/errors.js";
import { DTYPES } from "./reference/dtypes.js";
import { expectTensor, expectValues } from "./support/compare.js";
import { cycle, Fill, operand, randomFloat, randomShape, stored } from "./support/operands.js";
import { expectAgreement, property } from "./support/property.js";
import { BARRIER_FREE, BASELINE, CHOSEN, CORE, PLAIN, SCALE, TIMEOUT_MS } from "./support/variants.js";

const both = (make) => [0, 1].map(make);
const part = (g, random, shape) => operand(g, random, shape, randomFloat(random), Fill.either, 1);

/** Of signals if `rank` is 1. The channels of a group are on both sides of where a matmul takes over. */
function anyConvolution(g, random, rank, isTransposed) {
  const each = (make) => Array.from({ length: rank }, (_, d) => make(d));
  const [groups, inputs, outputs] = [
    [1, 1, 2, 3],
    [1, 3, 5, 8],
    [1, 2, 5],
  ].map((list) => random.pick(list));
  const most = random.pick([1, 2, 4]);
  const [size, stride, dilation] = [5, most, 2].map((most) => each(() => random.between(1, most)));
  const ends = each(() => both(() => random.between(0, 3)));
  const image = each((d) => {
    const room = dilation[d] * (size[d] - 1) + 1 - ends[d][0] - ends[d][1];
    return Math.max(isTransposed ? 2 - room : room, 1) + random.pick([0, 3, 5, 16 + SCALE]);
  });
  const options = { stride, dilation, padding: ends };
  if (isTransposed)
    options.outputPadding = each((d) => random.between(0, Math.max(stride[d], dilation[d]) - 1));
  if (rank === 1) for (const name in options) options[name] = options[name][0];
  if (random.chance(0.3)) options.padding = "same";
  const x = part(g, random, [random.chance(0.05) ? 0 : random.between(1, 3), groups * inputs, ...image]);
  const weight = part(g, random, [
    ...(isTransposed ? [groups * inputs, outputs] : [groups * outputs, inputs]),
    ...size,
  ]);
  const bias = random.chance(0.6) ? part(g, random, [groups * outputs]) : undefined;
  return x[`conv${isTransposed ? "Transpose" : ""}${rank}d`](weight, bias, { ...options, groups });
}

/** An operand, a window that fits it, and the options that both kinds of pooling have. */
function anyPooling(g, random, dtype) {
  const size = both(() => random.between(1, 5));
  const ends = size.map((side) => {
    const before = random.between(0, side - 1);
    return [before, random.between(0, Math.min(side - 1, side - before))];
  });
  const shape = [random.between(0, 4), 2, ...size.map((side) => 2 * side - 1 + random.between(0, 6 * SCALE))];
  const options = { padding: random.pick([ends, ends, "same", 0]), ceilMode: random.chance(0.5) };
  return [
    operand(g, random, shape, dtype),
    size,
    { ...options, stride: random.pick([undefined, 1, 2, [3, 2]]) },
  ];
}

describe("tensor layers", function () {
  this.timeout(TIMEOUT_MS);

  for (const variant of CORE) {
    property(
      "convTranspose2d takes any settings",
      { cases: variant === BARRIER_FREE ? 12 : 3, variant },
      (g, random) => anyConvolution(g, random, 2, true),
    );
  }

  property("convTranspose1d takes any settings", { cases: 6 }, (g, random) =>
    anyConvolution(g, random, 1, true),
  );
  property("conv1d takes any settings", { cases: 6 }, (g, random) => anyConvolution(g, random, 1, false));
  property("conv2d takes uneven padding", { cases: 4 }, (g, random) => anyConvolution(g, random, 2, false));

  property(
    "convTranspose2d takes integers, and a stride with no padding",
    { cases: 2 },
    (g, random, index) => {
      const [x, weight] = [
        [1, 6, 16, 17],
        [6, 2, 2, 2],
      ].map((shape) => stored(g, random, shape, cycle(["uint8", "int32"], index), Fill.small));
      return x.convTranspose2d(weight, undefined, { stride: 2 + index });
    },
  );

  it("a transposed convolution multiplies nothing by the gaps of its stride", async () => {
    const gpu = await openContext();
    for (const channels of [1, 8]) {
      const x = gpu.tensor([1, Infinity, 2]).broadcastTo([1, channels, 3]);
      const y = x.convTranspose1d(gpu.ones([channels, 1, 3]), undefined, { stride: 2 }).div(channels);
      await expectValues(y, [1, 1, Infinity, Infinity, Infinity, 2, 2]);
    }
  });

  it("a transposed convolution whose products would not fit one binding goes in parts", async () => {
    const device = await openDevice();
    const limits = { maxStorageBufferBindingSize: 2048 };
    for (const name in device.limits) limits[name] ??= device.limits[name];
    const gpu = await openContext({ device: Object.defineProperty(device, "limits", { value: limits }) });
    for (const groups of [1, 2]) {
      await expectAgreement(gpu, (g, random) => {
        const [x, weight] = [
          [2, 10, 20],
          [10, 4 / groups, 8],
        ].map((shape) => stored(g, random, shape));
        return x.convTranspose1d(weight, stored(g, random, [4]), { stride: 2, groups });
      });
    }
  });

  it('"same" puts the odd row and column of padding at the end', async () => {
    const gpu = await openContext();
    const x = gpu.arange(16).reshape([1, 1, 4, 4]);
    for (const padding of [
      "same",
      [
        [0, 1],
        [0, 1],
      ],
    ]) {
      const y = x.conv2d(gpu.ones([1, 1, 3, 3]), undefined, { stride: 2, padding });
      await expectTensor(y, "float32", [1, 1, 2, 2], [45, 39, 66, 50]);
    }
  });

  for (const variant of PLAIN) {
    property(
      "pooling takes any padding, and keeps a last window on request",
      { cases: 8, variant },
      (g, random, index) => {
        const [x, size, options] = anyPooling(g, random, cycle(DTYPES, index));
        return [
          x.maxPool2d(size, { ...options, dilation: random.between(1, 2) }),
          x.avgPool2d(size, { ...options, countIncludePad: random.pick([undefined, false]) }),
        ];
      },
    );

    property(
      "resize takes any sizes, in every mode",
      { cases: variant === CHOSEN ? 18 : 6, variant },
      (g, random, index) => {
        const side = () => random.pick([1, 2, 3, 7, 12, 31, 40 * SCALE]);
        const shape = [
          ...randomShape(random, { rank: random.between(0, 2), most: 10, mayGrow: false }),
          ...both(side),
        ];
        const [mode, flags] = [cycle(["bilinear", "bicubic", "nearest"], index), Math.floor(index / 3)];
        const options =
          mode === "nearest" ? {} : { mode, antialias: flags % 2 > 0, alignCorners: flags % 6 > 3 };
        return operand(g, random, shape, random.pick(DTYPES), Fill.either, 1).resize(both(side), options);
      },
    );
  }

  property("avgPool2d of a whole image is its mean", { cases: 1 }, (g, random) =>
    stored(g, random, [2, 3, 7, 9]).avgPool2d([7, 9]),
  );

  it("resize is as accurate along a long signal as along a short one", async () => {
    const gpu = await openContext();
    await expectAgreement(gpu, (g, random) => {
      const x = stored(g, random, [1, 100_003], "float32", Fill.full);
      return [{}, { mode: "bicubic" }, { mode: "bilinear", antialias: true }].map((each) =>
        x.resize([1, 44_101], each),
      );
    });
    await expectValues(gpu.tensor([[1, Infinity]]).resize([2, 2], { mode: "bilinear" }), [
      1,
      Infinity,
      1,
      Infinity,
    ]);
  });

  for (const variant of [BARRIER_FREE, BASELINE]) {
    property(
      "groupNorm and batchNorm take any rank, with or without weights",
      { cases: 6, variant },
      (g, random, index) => {
        const [groups, each] = [random.between(1, 3), random.between(2, 4)];
        const shape = [
          random.between(1, 3),
          groups * each,
          ...randomShape(random, { rank: index % 4, most: 200 }),
        ];
        const x = operand(g, random, shape, cycle(DTYPES, index), Fill.moderate);
        const [weight, bias] = both(() => (random.chance(0.7) ? part(g, random, [shape[1]]) : undefined));
        const moments = [Fill.either, Fill.positive].map((fill) =>
          stored(g, random, [shape[1]], "float32", fill),
        );
        const eps = random.pick([undefined, 0.1]);
        return [x.groupNorm(groups, weight, bias, eps), x.batchNorm(...moments, weight, bias, eps)];
      },
    );
  }

  it("batchNorm and a residual join the convolution before them", async () => {
    const gpu = await openContext();
    const [x, weight] = [gpu.tensor([[[1, 2, 3]]]), gpu.tensor([[[2]]])];
    const [mean, variance, scale, bias] = [4, 4, 3, 1].map((value) => gpu.tensor([value]));
    await expectValues(
      gpu.scope(() => x.conv1d(weight).batchNorm(mean, variance, scale, bias, 0).add(x).relu().round()),
      [0, 3, 7],
    );
    expect(gpu.stats().dispatches).to.equal(1);
  });

  it("a shape or a setting that does not fit is refused at the call", async () => {
    const gpu = await openContext();
    const [x, weight, channel] = [[1, 4, 5, 5], [4, 2, 3, 3], [4]].map((shape) => gpu.zeros(shape));
    const transposed = (options, bias) => () => x.convTranspose2d(weight, bias, options);
    for (const [code, call, ...words] of [
      ["invalid-argument", () => x.conv1d(weight), "conv1d", "three axes"],
      [
        "invalid-argument",
        () => x.flatten(2).conv1d(gpu.zeros([1, 4, 3]), null, { padding: [1, 1, 1] }),
        "[before, after]",
      ],
      ["invalid-argument", () => x.convTranspose2d(gpu.zeros([2, 4, 3, 3])), "convTranspose2d", "channels"],
      ["invalid-argument", transposed({ groups: 3 }), "3 groups"],
      ["invalid-argument", transposed({}, channel), "[2]", "[4]"],
      ["invalid-argument", transposed({ stride: 2, outputPadding: 2 }), "outputPadding"],
      ["invalid-argument", transposed({ padding: 4 }), "does not fit"],
      ["invalid-argument", transposed({ padding: "full" }), "same"],
      ["invalid-argument", transposed({ padding: [0, 1, 0, 1] }), "[[top, bottom], [left, right]]"],
      ["invalid-argument", transposed({ stride: 0 }), "at least 1"],
      ["limit", transposed({ stride: 2 ** 30 }), "limit"],
      ["limit", transposed({ stride: 2 ** 20 }), "too large"],
      ["invalid-argument", () => x.avgPool2d(3, { padding: [[1, 3], 0] }), "[1, 3]", "[3, 3]"],
      ["invalid-argument", () => channel.avgPool2d(2), "avgPool2d", "[4]"],
      ["invalid-argument", () => x.groupNorm(3), "3 equal groups"],
      ["out-of-range", () => channel.groupNorm(1), "axis 1"],
      ["invalid-argument", () => x.batchNorm(channel, gpu.zeros([5])), "variance", "[4]", "[5]"],
      ["invalid-argument", () => x.batchNorm(channel, channel, channel, channel, -1), "eps"],
      ["invalid-argument", () => channel.resize([2, 2]), "[..., h, w]"],
      ["invalid-argument", () => x.resize([2, 2], { antialias: true }), "bilinear"],
      ["invalid-argument", () => x.resize([2, 2], { mode: "area" }), "bicubic"],
      ["limit", () => x.resize([1, 2 ** 24 + 1]), 2 ** 24],
    ])
      throwsCode(code, call, ...words);
    expect(x.resize([0, 3], { mode: "bicubic", antialias: true, alignCorners: true }).shape).to.deep.equal([
      1, 4, 0, 3,
    ]);
  });
});
