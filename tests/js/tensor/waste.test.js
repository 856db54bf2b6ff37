// Work that is not done twice, and copies that are not made.

import { expect } from "chai";
import { KiB, range } from "../support/bytes.js";
import { openSpied, statsSince } from "../support/contexts.js";
import { throwsCode } from "../support/errors.js";
import { forEach } from "../support/kernels.js";
import { expectValues } from "./support/compare.js";
import { TIMEOUT_MS } from "./support/variants.js";

describe("a tensor product with several consumers", function () {
  this.timeout(TIMEOUT_MS);
  let gpu;

  beforeEach(async () => {
    ({ gpu } = await openSpied());
  });

  /** Every element of the product is 8, and with the bias 10. */
  const PRODUCTS = {
    matmul: (x, w) => [x.matmul(w), 8],
    "linear with a bias": (x, w, bias) => [x.linear(w.transpose(), bias), 10],
  };

  /** Each gives tensors with the value that they must have, for a product of `h`. */
  const USES = {
    "both made, then read": (p, h) => [
      [p.relu(), h],
      [p.greater(0), 1],
      [p.neg(), -h],
    ],
    "each computed before the next is made": (p, h) => [
      [p.relu().realize(), h],
      [p.greater(0).realize(), 1],
    ],
    "each reduced": (p, h) => [
      [p.relu().max(), h],
      [p.greater(0).sum(), p.size],
    ],
    "itself, and then what waited": (p, h) =>
      [p.add(1)].flatMap((next) => [
        [p.realize(), h],
        [next, h + 1],
      ]),
    "one of them the operand of a norm": (p, h) =>
      [p.neg()].flatMap((other) => [
        [p.mul(p).layerNorm(), 0],
        [other, -h],
      ]),
  };

  for (const [name, make] of Object.entries(PRODUCTS)) {
    for (const [how, use] of Object.entries(USES)) {
      it(`runs once for ${name}: ${how}`, async () => {
        for (const columns of [4, 5]) {
          const operands = [gpu.ones([3, 8]), gpu.ones([8, columns]), gpu.full([columns], 2)].map((x) =>
            x.realize(),
          );
          const { entries } = await gpu.profile(() =>
            Promise.all(
              use(...make(...operands)).map(([tensor, value]) => expectValues(tensor, () => value)),
            ),
          );
          const calls = entries.filter(({ label }) => /matmul/.test(label)).map(({ calls }) => calls);
          expect(calls).to.deep.equal([1]);
        }
      });
    }
  }

  it("is not stored beside the one result that a scope returns", () => {
    const x = gpu.ones([16, 16]).realize();
    const since = statsSince(gpu);
    gpu.scope(() => x.matmul(x).add(1).relu());
    expect(since()).to.include({ peakBytes: KiB });
  });

  it("keeps its value for the others when its own buffer is written", async () => {
    const x = gpu.ones([4, 4]).realize();
    const product = x.matmul(x);
    const waiting = product.add(1);
    product.buffer.fill(0);
    await expectValues(gpu.concat([product, waiting]), (i) => (i < 16 ? 0 : 5));
  });
});

describe("a tensor update in place", function () {
  this.timeout(TIMEOUT_MS);
  let gpu, spy;

  beforeEach(async () => {
    ({ gpu, spy } = await openSpied());
  });

  function costOf(body) {
    gpu.flushCommands();
    spy.reset();
    const since = statsSince(gpu);
    body();
    gpu.flushCommands();
    return { ...since(), copies: spy.count("copyBufferToBuffer") };
  }

  const state = (dtype) => [gpu.full([256], 8, dtype).realize(), gpu.ones([256]).realize()];

  it("in scopes is one dispatch a step, in one pass, with no copy and no memory", async () => {
    const [p, g] = state();
    const cost = costOf(() => range(10).forEach(() => gpu.scope(() => p.assign(p.sub(g.mul(0.5))))));
    expect(cost).to.include({ copies: 0, passes: 1, dispatches: 10, peakBytes: 0 });
    await expectValues(p, () => 3);
  });

  for (const dtype of ["float32", "float16"]) {
    it(`of ${dtype} costs no more work while the temporaries live, and they keep their values`, async () => {
      const [[p, g], steps] = [state(dtype), []];
      const cost = costOf(() => {
        for (let i = 0; i < 10; i++) {
          steps.push(p.sub(g.mul(0.5)));
          p.assign(steps[i]);
        }
      });
      expect(cost).to.include({ copies: 0, passes: 1, dispatches: 10 });
      await expectValues(gpu.concat([...steps, p]), (i) => 7.5 - Math.min(i >> 8, 9) / 2);
    });
  }

  it("makes no copy when its buffer is held, which sees every step", async () => {
    const [p, g] = state();
    const { buffer } = p;
    const cost = costOf(() => range(10).forEach(() => p.assign(p.sub(g.mul(0.5)))));
    expect(cost).to.include({ copies: 0, passes: 1 });
    expect(new Set(await buffer.read(Float32Array))).to.deep.equal(new Set([3]));
  });

  it("is the epilogue of a matmul that it adds", async () => {
    for (const columns of [4, 5]) {
      const [p, x, w] = [gpu.ones([4, columns]), gpu.ones([4, 3]), gpu.ones([3, columns])].map((t) =>
        t.realize(),
      );
      const cost = costOf(() => gpu.scope(() => p.assign(p.add(x.matmul(w)))));
      expect(cost).to.include({ copies: 0, dispatches: 1 });
      await expectValues(p, () => 4);
    }
  });

  it("is seen by a kernel that read the tensor just before, and by a sequence", async () => {
    const copy = await gpu.kernel(
      forEach(
        "out",
        `@group(0) @binding(0) var<storage> given: array<f32>;
         @group(0) @binding(1) var<storage, read_write> out: array<f32>;`,
        "out[i] = given[i];",
      ),
    );
    const [[p, out], [q]] = [state(), state()];
    const doubled = gpu.record(() => q.mul(2));
    const waiting = [p.add(0), q.add(0)];
    for (let i = 0; i < 3; i++) copy.run({ given: p, out }, 256);
    for (const x of [p, q]) x.assign(1);
    copy.run({ given: p, out }, 256);
    doubled.submit();
    await expectValues(gpu.concat([out, doubled.result, ...waiting]), (i) => [1, 2, 8, 8][i >> 8]);
  });

  it("leaves its source whole if it fails", async () => {
    const [p] = state();
    const [source, waiting] = [p.add(1), p.mul(2)];
    void p.buffer;
    const mend = spy.hook("createBuffer", () => {
      throw new RangeError("no memory");
    });
    throwsCode("out-of-memory", () => p.assign(source));
    mend();
    await expectValues(gpu.concat([p, source, waiting]), (i) => [8, 9, 16][i >> 8]);
  });
});
