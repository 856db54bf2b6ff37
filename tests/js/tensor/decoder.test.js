// The fusions of few rows: a norm in the products after it, products of one input together, and a query that
// attention computes. They take a decoder's layer to seven dispatches.

import { expect } from "chai";
import { range } from "../support/bytes.js";
import { openContext, statsSince } from "../support/contexts.js";
import { host } from "../support/host.js";
import { Random } from "../support/random.js";
import { Spy } from "../support/spy.js";
import { randomMatrix } from "./support/gguf.js";
import { isLeftToNode } from "./support/property.js";
import { expectNear, linear, randomFloats, rmsNorm } from "./support/sums.js";
import {
  BARRIER_FREE,
  BASELINE,
  BY_SHAPE,
  openVariant,
  SCALE,
  TIMEOUT_MS,
  whenScaled,
} from "./support/variants.js";

const [WIDTH, DIM, HEADS, KEY_HEADS, INNER, PLACES, EPS] = [64, 16, 4, 2, 96, 8, 1e-5];
const KEY_WIDTH = KEY_HEADS * DIM;
const SHAPES = {
  ...{ q: [WIDTH, WIDTH], k: [KEY_WIDTH, WIDTH], v: [KEY_WIDTH, WIDTH], mix: [WIDTH, WIDTH] },
  ...{ gate: [INNER, WIDTH], up: [INNER, WIDTH], down: [WIDTH, INNER] },
};
const FREQUENCIES = Float32Array.from(range(DIM / 2), (at) => 100 ** ((-2 * at) / DIM));
const silu = (x) => x / (1 + Math.exp(-x));

function layer(x, w, { keys, values, positions, keyLength, frequencies }) {
  const normed = x.rmsNorm(w.norm, EPS);
  const [q, k, v] = ["q", "k", "v"]
    .map((name) => normed.linear(w[name], w[`${name}Bias`]))
    .map((each) => each.reshape([1, x.shape[0], -1, DIM]).transpose([0, 2, 1, 3]));
  keys.put(positions, k.rope(positions, frequencies), 2);
  values.put(positions, v, 2);
  const attended = q.rope(positions, frequencies).attention(keys, values, { causal: true, keyLength });
  const mixed = attended.transpose([0, 2, 1, 3]).reshape([-1, WIDTH]).linear(w.mix).add(x);
  const hidden = mixed.rmsNorm(w.norm, EPS);
  return hidden.linear(w.gate).silu().mul(hidden.linear(w.up)).linear(w.down).add(mixed);
}

/** The same for one token, which joins `cache`, in float64. */
function reference(x, w, cache) {
  const times = (row, name) =>
    linear(row, w[name], row.length).values.map((sum, at) => sum + (w[`${name}Bias`]?.[at] ?? 0));
  const rotated = (row) =>
    row.map((own, at) => {
      const angle = cache.length * FREQUENCIES[at % (DIM / 2)];
      return own * Math.cos(angle) + row[at ^ (DIM / 2)] * Math.sin(angle) * (at & (DIM / 2) ? 1 : -1);
    });
  const normed = rmsNorm(x, w.norm, EPS);
  const q = rotated(times(normed, "q"));
  cache.push({ k: rotated(times(normed, "k")), v: times(normed, "v") });
  const attended = q.map((_, at) => {
    const [head, shared] = [at - (at % DIM), Math.floor(at / DIM / (HEADS / KEY_HEADS)) * DIM];
    const score = (k) => range(DIM).reduce((sum, d) => sum + q[head + d] * k[shared + d], 0) / Math.sqrt(DIM);
    const weights = cache.map(({ k }) => Math.exp(score(k)));
    const total = weights.reduce((sum, weight) => sum + weight);
    return cache.reduce((sum, { v }, key) => sum + (weights[key] / total) * v[shared + (at % DIM)], 0);
  });
  const mixed = times(attended, "mix").map((sum, at) => sum + x[at]);
  const [gate, up] = ["gate", "up"].map((name) => times(rmsNorm(mixed, w.norm, EPS), name));
  return times(
    gate.map((each, at) => silu(each) * up[at]),
    "down",
  ).map((sum, at) => sum + mixed[at]);
}

async function openLayer(gpu, random, types, { biased, length = 1 }) {
  const [w, plain] = [{}, {}];
  for (const [at, [name, shape]] of Object.entries(SHAPES).entries())
    [w[name], plain[name]] = await randomMatrix(gpu, random, types[at % types.length], shape, [4, 5]);
  const vectors = { norm: WIDTH, ...(biased && { qBias: WIDTH, kBias: KEY_WIDTH, vBias: KEY_WIDTH }) };
  for (const name in vectors) w[name] = gpu.tensor((plain[name] = randomFloats(random, vectors[name])));
  const [keys, values] = range(2).map(() => gpu.zeros([1, KEY_HEADS, PLACES, DIM]).realize());
  const [positions, keyLength] = [length, 1].map((size) => gpu.tensor(new Int32Array(size)));
  return { w, plain, state: { keys, values, positions, keyLength, frequencies: gpu.tensor(FREQUENCIES) } };
}

describe("tensor fusions of few rows", function () {
  this.timeout(TIMEOUT_MS);

  for (const [variant, types, options] of [
    // SwiftShader compiles barriers far more slowly than Firefox's lavapipe does.
    [host.name === "firefox" || SCALE > 1 ? BASELINE : BARRIER_FREE, ["Q4_0", "bfloat16", "Q8_0"], {}],
    [BARRIER_FREE, ["float32"], { biased: true }],
    ...whenScaled(
      [BASELINE, ["bfloat16"], { biased: true }],
      [BASELINE, ["Q4_1", "float16", "IQ4_NL"], { length: 2 }],
      [BARRIER_FREE, ["Q5_0"], { length: 2 }],
    ),
  ]) {
    it(`a layer of ${types} ${JSON.stringify(options)} is seven dispatches, eager or replayed, ${variant.name}`, async function () {
      if (variant !== BASELINE && isLeftToNode(variant)) this.skip();
      const [gpu, random, cache] = [await openVariant(variant), new Random(1), []];
      const { w, plain, state } = await openLayer(gpu, random, types, options);
      const length = options.length ?? 1;
      const x = gpu.tensor(new Float32Array(length * WIDTH), { shape: [length, WIDTH] });
      await gpu.prepare(() => layer(x, w, state));
      const shaders = new Spy(gpu.device).log("createShaderModule");
      const sequence = gpu.record(() => layer(x, w, state));
      expect(shaders, "shaders that prepare() missed").to.have.lengthOf(0);
      // A biased query needs ten buffers in attention.
      const extra = options.biased && gpu.device.limits.maxStorageBuffersPerShaderStage < 10 ? 1 : 0;
      for (const step of range(4)) {
        const rows = range(length).map(() => randomFloats(random, WIDTH));
        x.write(rows.flatMap((row) => [...row]));
        state.positions.write(range(length).map((at) => step * length + at));
        state.keyLength.write([(step + 1) * length]);
        const since = statsSince(gpu);
        const y = step % 2 ? (sequence.submit(), sequence.result) : gpu.scope(() => layer(x, w, state));
        expect(since().dispatches).to.equal(7 + extra);
        await expectNear(y, {
          values: rows.flatMap((row) => [...reference(row, plain, cache)]),
          slack: 2e-5,
        });
      }
    });
  }

  it("wide matrices of 256-weight blocks share dispatches in a GPU's own kernels", async function () {
    if (host.name !== "firefox" && SCALE === 1) this.skip();
    const [gpu, random, matrices] = [await openVariant(BY_SHAPE), new Random(2), []];
    for (const [type, n] of [
      ["Q4_K", 2051],
      ["Q6_K", 2051],
      ["IQ4_XS", 13],
    ])
      matrices.push(await randomMatrix(gpu, random, type, [n, 512], [0, 2]));
    const [row, scales] = [randomFloats(random, 512), randomFloats(random, 512)];
    const expected = matrices.map(([, weights]) => linear(rmsNorm(row, scales, EPS), weights, 512));
    const [normed, since] = [gpu.tensor(row).rmsNorm(gpu.tensor(scales), EPS), statsSince(gpu)];
    await Promise.all(matrices.map(([w]) => normed.linear(w)).map((y, at) => expectNear(y, expected[at])));
    const [a, b] = expected;
    await expectNear(
      gpu.scope(() => normed.linear(matrices[0][0]).sub(normed.linear(matrices[1][0]))),
      {
        values: a.values.map((sum, at) => sum - b.values[at]),
        slack: a.slack.map((slack, at) => slack + b.slack[at]),
      },
    );
    expect(since().dispatches).to.equal(2);
  });

  /** Rows, a norm's weight and three matrices of one shape, and their products after the norm. */
  async function openProducts() {
    const [gpu, random] = [await openContext(), new Random(3)];
    const [row, scales] = [randomFloats(random, 8), randomFloats(random, 8)];
    const matrices = await Promise.all(range(3).map(() => randomMatrix(gpu, random, "float32", [5, 8])));
    const normed = rmsNorm(row, scales, EPS);
    const sums = matrices.map(([, weights]) => linear(normed, weights, 8).values);
    const [x, weight, ws] = [gpu.tensor(row), gpu.tensor(scales), matrices.map(([matrix]) => matrix)];
    const near = (tensor, values) => expectNear(tensor, { values, slack: 1e-5 });
    return { gpu, x, weight, ws, normed, sums, near };
  }

  it("a norm that is put off keeps the values of its call", async () => {
    for (const write of [(t) => t.assign(7), (t) => t.write(new Float32Array(t.size)), (t) => t.dispose()]) {
      const { x, weight, ws, normed, sums, near } = await openProducts();
      const norm = x.rmsNorm(weight, EPS);
      const early = norm.linear(ws[0]);
      [x, weight, ws[0]].forEach(write);
      const late = norm.linear(ws[1]);
      await Promise.all([near(early, sums[0]), near(late, sums[1]), near(norm, normed)]);
    }
  });

  it("a norm from outside a recording is not computed again by a replay", async () => {
    const { gpu, x, weight, ws, sums, near } = await openProducts();
    const norm = x.rmsNorm(weight, EPS);
    const outside = norm.linear(ws[1]);
    const sequence = gpu.record(() => norm.linear(ws[0]));
    x.assign(7);
    sequence.submit();
    await Promise.all([near(sequence.result, sums[0]), near(outside, sums[1])]);
  });

  it("products from outside a recording or a rehearsal are not computed by it", async () => {
    for (const call of ["record", "prepare"]) {
      const { gpu, x, weight, ws, sums, near } = await openProducts();
      const norm = x.rmsNorm(weight, EPS);
      const outside = ws.map((w) => norm.linear(w));
      await gpu[call](() => outside[0].flip(-1));
      await Promise.all(outside.map((each, at) => near(each, sums[at])));

      const product = gpu.ones([1, 4]).linear(gpu.ones([4, 4]));
      const doubled = product.add(product);
      await gpu[call](() => doubled.rmsNorm());
      expect([...(await product.data())]).to.deep.equal([4, 4, 4, 4]);
    }
  });

  it("products of one input are right in any order of making, joining, writing and reading", async () => {
    const random = new Random(4);
    const { x, weight, ws, sums, near } = await openProducts();
    for (let round = 0; round < 100 * SCALE; round++) {
      const [norm, made, reads] = [x.rmsNorm(weight, EPS), [], []];
      for (let step = 0; step < 8; step++) {
        const [at, a, b] = [random.between(0, 2), random.pick(made), random.pick(made)];
        const choice = made.length < 2 ? 0 : random.between(0, 4);
        if (choice < 2) made.push([norm.linear(ws[at]), sums[at]]);
        else if (choice < 4 && !a[2] && !b[2])
          made.push([a[0].sub(b[0]), a[1].map((sum, i) => sum - b[1][i]), true]);
        else if (at > 0) reads.push(near(...a));
        else a[0].write((a[1] = new Float32Array(5)));
      }
      await Promise.all([...reads, ...made.map((each) => near(...each))]);
    }
  });
});
