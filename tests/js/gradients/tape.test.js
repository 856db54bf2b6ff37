// What valueAndGrad takes and gives, and what it refuses.

import { expect } from "chai";
import { range } from "../support/bytes.js";
import { openContext, statsSince } from "../support/contexts.js";
import { rejectsCode, throwsCode } from "../support/errors.js";
import { filled } from "../textures/support.js";
import { host } from "../support/host.js";
import { Random } from "../support/random.js";
import { expectTensor, expectValues } from "../tensor/support/compare.js";
import { expectClose, expectGradients, floats, LONG, upload } from "./support/differences.js";

const PRODUCT = `
  @group(0) @binding(0) var<storage> a: array<f32>;
  @group(0) @binding(1) var<storage> b: array<f32>;
  @group(0) @binding(2) var<storage, read_write> out: array<f32>;
  @compute @workgroup_size(1) fn times(@builtin(global_invocation_id) id: vec3u) { out[id.x] = a[id.x] * b[id.x]; }`;

/** A product by a kernel. */
async function kernelProduct(gpu) {
  const kernel = await gpu.kernel(PRODUCT);
  return (a, b) => {
    const out = gpu.zeros(a.shape);
    kernel.run({ a, b, out }, a.size);
    return out;
  };
}

describe("gradients", () => {
  // The tape is the same in every host, and its kernels take a software adapter long to compile.
  if (host.name !== "node" && !LONG) return;
  let gpu, x;
  beforeEach(async () => {
    gpu = await openContext();
    x = gpu.tensor([1, 2, 3, 4]);
  });
  const gradOf = (fn, at = x) => gpu.grad((x) => fn(x).sum())(at);

  it("come in the structure of the parameters, with zeros for what the loss does not use", async () => {
    const params = {
      list: [x, null],
      map: new Map([[7, x]]),
      unused: gpu.ones([2], "float16"),
      none: gpu.ones([0]),
    };
    const fn = ({ list, map }, scale) => [
      list[0].mul(map.get(7)).mul(x).sum().mul(scale),
      { twice: x.add(list[0]) },
    ];
    const [[loss, { twice }], grads] = gpu.valueAndGrad(fn)(params, 2);
    expect(await loss.item()).to.equal(200);
    await expectValues(twice, [2, 4, 6, 8]);
    for (const grad of [grads.list[0], grads.map.get(7)]) await expectValues(grad, [2, 8, 18, 32]);
    await expectTensor(grads.unused, "float32", [2], [0, 0]);
    expect([grads.list[1], grads.none.shape]).to.deep.equal([null, [0]]);
    const [only, extra] = gpu.grad((x) => [x.sum(), "extra"])(x);
    expect([only.shape, extra]).to.deep.equal([[4], "extra"]);
  });

  it("are tensors of their own, and float32 for half types", async () => {
    const [a, b] = gpu.grad(([a, b]) => a.add(b).mul(x).sum())([x, x.cast("bfloat16")]);
    a.assign(0);
    await expectTensor(b, "float32", [4], [1, 2, 3, 4]);
  });

  it("add up where indices repeat, and skip those out of range", async () => {
    const weights = gpu.arange(1, 9).reshape([4, 2]);
    const taken = (rows) => (w) => w.take(gpu.tensor(rows, { dtype: "int32" })).mul(weights);
    await expectValues(gradOf(taken([2, 0, 2, 2]), gpu.ones([3, 2])), [3, 4, 0, 0, 13, 16]);
    await expectValues(gradOf(taken([-1, 0, 3, -4]), gpu.ones([3, 2])), [3, 4, 0, 0, 1, 2]);
  });

  it("have PyTorch's values at the edges", async () => {
    const [far, edges] = [gpu.tensor([-200, -100, 0, 2, 100]), gpu.tensor([0, 1, 1, -1])];
    await expectClose(
      gradOf((x) => x.sigmoid(), far),
      [0, 0, 0.25, 0.104994, 0],
    );
    await expectClose(
      gradOf((x) => x.silu(), far),
      [0, 0, 0.5, 1.090784, 1],
    );
    await expectValues(
      gradOf((x) => x.relu().add(x.abs()), edges),
      [0, 2, 2, -1],
    );
    await expectValues(
      gradOf((x) => x.clamp(0, 1), edges),
      [1, 1, 1, 0],
    );
    await expectValues(
      gradOf((x) => x.max(), edges),
      [0, 0.5, 0.5, 0],
    );
    await expectClose(
      gradOf((x) => x.maximum(0).sqrt().add(x.neg().minimum(0).neg().sqrt()), gpu.tensor([-1, 4])),
      [0, 0.5],
    );
    await expectClose(
      gradOf((x) => x.atan2(gpu.tensor([100_000], { dtype: "int32" })).mul(1e5), gpu.tensor([1])),
      [1],
    );
    await expectValues(
      gradOf((x) => x.prod(), edges),
      [-1, 0, 0, 0],
    );
    await expectValues(
      gradOf((x) => x.norm(), gpu.tensor([0, 0, 0, 0])),
      [0, 0, 0, 0],
    );
    await expectValues(
      gradOf((x) => x.reshape([1, 1, 2, 2]).maxPool2d(2), edges),
      [0, 1, 0, 0],
    );
  });

  it("see a tensor as it was when it was used, and stop at detach()", async () => {
    for (const factor of [x.clone().realize(), x.add(0), x.add(0).realize()]) {
      const overwriting = (x) => [x.mul(factor), factor.assign(9)][0].add(x.detach()).add(x.mul(factor));
      await expectValues(gradOf(overwriting), [10, 11, 12, 13]);
    }
  });

  it("nest, each for its own parameters", async () => {
    await expectValues(
      gradOf((x) => gradOf((y) => y.mul(y).mul(y), x)),
      [6, 12, 18, 24],
    );
    await expectValues(
      gradOf((x) => x.mul(gradOf((y) => x.add(y), x))),
      [1, 1, 1, 1],
    );
    const pooled = (x) => x.reshape([1, 1, 2, 2]).maxPool2d(2).square();
    throwsCode("unsupported", () => gradOf((x) => gradOf(pooled, x)), "pooling");
    const deeper = (x) => gradOf(deeper, x);
    throwsCode("limit", () => deeper(x), "16");
  });

  it("nest through checkpoints that follow each other, and within one", async () => {
    const [next, cube] = [
      gpu.checkpoint((y) => y.add(0)),
      gpu.checkpoint((y) => y.add(0).square().mul(y.add(0))),
    ];
    const slope = (x) => gradOf((y) => cube(next(y)), x);
    for (const each of [slope, gpu.checkpoint(slope)]) await expectValues(gradOf(each), [6, 12, 18, 24]);
  });

  it("are zeros where nothing is multiplied or attended to", async () => {
    const [none, noKeys] = [gpu.ones([4, 0]), gpu.ones([1, 1, 0, 4])];
    await expectValues(
      gradOf((x) => x.matmul(none)),
      [0, 0, 0, 0],
    );
    await expectValues(
      gradOf((x) => x.reshape([1, 1, 1, 4]).attention(noKeys, noKeys)),
      [0, 0, 0, 0],
    );
  });

  it("name a write or a kernel on the way to the loss, and leave nothing behind", async () => {
    const [times, rows] = [await kernelProduct(gpu), gpu.tensor([1], { dtype: "int32" })];
    const changed = (change) => (x) => [x.mul(2)].map((y) => (change(y, x), y))[0];
    const into = (change) => (x) => [gpu.zeros([4])].map((y) => (change(y, x), y.add(x)))[0];
    const inTexture = (row) => filled(gpu, [row.size, 1], "r32float", row);
    const { liveBytes } = gpu.stats();
    for (const [name, fn] of [
      ["assign()", changed((y) => y.assign(gpu.ones([1]), [0]))],
      ["assign()", into((y, x) => y.assign(x))],
      ["put()", into((y, x) => y.put(rows, x.sum()))],
      ["buffer", changed((y) => y.write([1, 2, 3, 4]))],
      ["buffer", (x) => gpu.tensor(x.buffer)],
      ["copyTo()", into((y, x) => x.buffer.copyTo(y.buffer))],
      [
        "texture",
        (x) =>
          gpu
            .tensor(inTexture(x.reshape([1, 4])))
            .flatten()
            .add(x),
      ],
      [
        "texture",
        (x) =>
          gpu
            .tensor(inTexture(x.tile([1, 16])))
            .sum()
            .add(x),
      ],
      ['kernel "times"', (x) => times(times(x, x), gpu.ones([4])).add(x)],
      ['kernel "times"', (x) => gpu.tensor(times(x, x).buffer)],
      ['kernel "times"', gpu.checkpoint((x) => times(x, x).mul(x))],
    ]) {
      throwsCode("unsupported", () => gradOf(fn), name);
      expect(gpu.stats().liveBytes, name).to.equal(liveBytes);
    }
    throwsCode("invalid-state", () => gradOf((x) => (x.assign(0), x)), "parameter");
  });

  it("name a sequence on the way to the loss, and take one of constants for a constant", async () => {
    const input = gpu.tensor([1, 1, 1, 1]);
    const sequence = gpu.record(() => input.mul(2));
    const replayed = (x) => (sequence.submit(), sequence.result.mul(x));
    await expectValues(gradOf(replayed), [2, 2, 2, 2]);
    throwsCode("unsupported", () => gradOf((x) => (input.assign(x), replayed(x))), "sequence");
  });

  it("find an extreme in a checkpoint whose product is summed in another order the second time", async () => {
    const random = new Random(3);
    const [rows, weights, others] = [3, 16, 16].map((side) => upload(gpu, floats(random, [side, 256])));
    // The first time, the two products share a kernel.
    const largest = (w) => [rows.linear(others), rows.linear(w).max(-1)][1];
    const [plain, again] = [largest, gpu.checkpoint(largest)].map((fn) =>
      gradOf((w) => fn(w).square(), weights),
    );
    await expectClose(again, [...(await plain.data())], 1e-4);
  });

  it("see a tensor as it was, though a custom rule writes to it on the way back", async () => {
    for (const write of [(tensor) => tensor.assign(9), (tensor) => tensor.write([9, 9, 9, 9])]) {
      const factor = x.add(0);
      const writing = gpu.customGrad({ forward: (x) => x, backward: (grad) => (write(factor), grad) });
      await expectValues(
        gradOf((x) => writing(x.mul(factor))),
        [1, 2, 3, 4],
      );
    }
  });

  it("pass through packed weights to their input, and not through quantize()", async () => {
    const random = new Random(2);
    const [weights, input] = [
      [8, 32],
      [2, 32],
    ].map((shape) => upload(gpu, floats(random, shape)));
    const packed = weights.quantize("Q4_0");
    const through = (w) => gradOf((x) => x.rmsNorm().linear(w).square(), input);
    await expectClose(through(packed), [...(await through(packed.unpack()).data())], 1e-4);
    throwsCode("unsupported", () => gradOf((w) => input.linear(w.quantize("Q8_0")), weights), "quantize");
    throwsCode("invalid-argument", () => gradOf(() => x, { packed }), '"packed"');
  });

  it("let writes and kernels off the way to the loss be", async () => {
    const [times, seen] = [await kernelProduct(gpu), gpu.tensor([0, 0, 0, 0])];
    const fn = (x) => (seen.assign(times(x, x)), x.mul(seen.detach()));
    await expectValues(gradOf(fn), [1, 4, 9, 16]);
    await expectValues(
      gradOf((x) => x.mul(seen)),
      [1, 4, 9, 16],
    );
  });

  it("pass through a user's kernels by customGrad", async () => {
    const times = await kernelProduct(gpu);
    const product = gpu.customGrad({
      forward: (a, note, b) => times(a, b),
      backward: (grad, [a, note, b]) => [times(grad, b), undefined, note === "stop" ? null : times(grad, a)],
    });
    await expectValues(product(x, "", x), [1, 4, 9, 16]);
    await expectValues(
      gradOf((x) => product(product(x, "", x), "", x)),
      [3, 12, 27, 48],
    );
    await expectValues(gradOf(gpu.checkpoint((x) => product(x.add(1), "stop", x))), [1, 2, 3, 4]);
    throwsCode("unsupported", () => gradOf((x) => gradOf((y) => product(y, "", y), x)), "times");

    const remembering = (x) => {
      let kept;
      return gpu.customGrad({ forward: (x) => (kept = x.add(1)).neg(), backward: () => kept })(x);
    };
    await expectValues(gradOf(remembering), [2, 3, 4, 5]);
  });

  it("refuse a custom gradient that does not fit, and pass on what it throws", () => {
    const [own, { liveBytes }] = [new Error("mine"), gpu.stats()];
    const using =
      (backward, forward = (x) => x.neg()) =>
      () =>
        gradOf(gpu.customGrad({ forward, backward }));
    const fail = () => {
      throw own;
    };
    for (const backward of [
      (grad) => grad.sum(),
      () => {},
      () => [],
      (grad) => [grad, grad],
      () => 1,
      async (grad) => grad,
    ])
      throwsCode("invalid-argument", using(backward));
    throwsCode(
      "invalid-argument",
      using(fail, () => {}),
      "forward",
    );
    for (const call of [using(fail), using(fail, fail), () => gradOf(fail)]) expect(call).to.throw(own);
    const capturing = (w) => gpu.customGrad({ forward: (x) => x.mul(w), backward: (grad) => grad })(w);
    throwsCode("invalid-argument", () => gradOf(capturing), "input");
    expect(gpu.stats().liveBytes).to.equal(liveBytes);
  });

  it("are held to differences by a check that a wrong rule fails", async () => {
    const wrong = gpu.customGrad({ forward: (x) => x.neg(), backward: (grad) => grad.mul(-1.001) });
    const problem = { inputs: [floats(new Random(1), [4])], run: (g, x) => (g === gpu ? wrong(x) : x.neg()) };
    const error = await expectGradients(gpu, new Random(1), problem, {}).catch((error) => error);
    expect(error.message).to.include("to be close to");
  });

  it("refuse what is no loss, no parameter or no function", async () => {
    const cycle = [];
    cycle.push(cycle);
    const of =
      (params, fn = () => x.sum()) =>
      () =>
        gpu.grad(fn)(params);
    throwsCode(
      "invalid-argument",
      of(x, (x) => x),
      "[4]",
      "sum()",
    );
    throwsCode(
      "invalid-argument",
      of(x, (x) => x.argmax()),
      "int32",
    );
    throwsCode(
      "invalid-argument",
      of(x, () => 1),
      "the loss",
    );
    throwsCode(
      "invalid-argument",
      of(x, async (x) => x.sum()),
      "synchronous",
    );
    throwsCode("invalid-argument", of({ a: [x, 3] }), '"a.1"');
    throwsCode("invalid-argument", of(new (class Model {})()), "plain objects");
    throwsCode("invalid-argument", of(gpu.arange(3)), "int32");
    throwsCode("invalid-argument", of((await openContext()).ones([1])), "another context");
    throwsCode("invalid-argument", () => gpu.grad(), "function");
    throwsCode("limit", of(cycle), "64");
    throwsCode(
      "invalid-state",
      of(x, () => gpu.record(() => {})),
      "record()",
    );
    await expectValues(
      gradOf((x) => x.mul(x)),
      [2, 4, 6, 8],
    );
  });

  it("cost nothing outside their call, even on the same parameters", () => {
    const forward = (x) => x.mul(x).tanh().softmax();
    function cost() {
      const since = statsSince(gpu);
      const y = gpu.scope(() => forward(x)).realize();
      gpu.flushCommands();
      const { dispatches, liveBytes } = since();
      y.dispose();
      return [dispatches, liveBytes];
    }
    const before = cost();
    gradOf(forward).realize().dispose();
    gpu.flushCommands();
    expect([before[0], cost()]).to.eql([1, before]);
  });

  it("go back through 20,000 steps", async () => {
    const long = (x) => range(20_000).reduce((y, at) => y.reshape(at % 2 ? [4] : [2, 2]), x.mul(x));
    await expectValues(gradOf(long), [2, 4, 6, 8]);
  });

  it("draw the same dropout again in a checkpoint, which calls its function once", async () => {
    let calls = 0;
    const block = gpu.checkpoint((x) => (calls++, x.dropout(0.5).square()));
    const [[, output], grad] = gpu.valueAndGrad((x) => [block(x)].map((y) => [y.sum(), y])[0])(
      gpu.ones([64]),
    );
    await expectValues(
      grad,
      [...(await output.data())].map((value) => 2 * value),
    );
    expect([calls, new Set(await output.data())]).to.deep.equal([1, new Set([0, 4])]);
  });

  it("give a loss and dropout that check their arguments", async () => {
    const [logits, labels] = [
      gpu.tensor([
        [1000, 1000],
        [0, -Infinity],
      ]),
      (...values) => gpu.tensor(values, { dtype: "int32" }),
    ];
    await expectClose(logits.crossEntropy(labels(1, 0)), [Math.LN2 / 2]);
    await expectClose(logits.crossEntropy(labels(1, -100)), [Math.LN2]);
    await expectClose(gpu.grad((x) => x.crossEntropy(labels(1, 0)))(logits), [0.25, -0.25, 0, 0]);
    const gradFor = (label) => gpu.grad((x) => x.crossEntropy(labels(1, label)))(logits);
    await expectValues(gradFor(-100), [0.5, -0.5, 0, 0]);
    for (const bad of [2, -1]) {
      await expectValues(logits.crossEntropy(labels(0, bad)), [NaN]);
      await expectValues(gradFor(bad), [0.25, -0.25, NaN, NaN]);
    }
    throwsCode("invalid-argument", () => logits.crossEntropy(labels(0)), "[2, 2]", "[1]");
    throwsCode("invalid-argument", () => logits.crossEntropy(gpu.tensor([0, 1])), "float32");
    for (const rate of [-0.1, 1.5, NaN]) throwsCode("invalid-argument", () => x.dropout(rate), "rate");
    await expectValues(x.dropout(1), [0, 0, 0, 0]);
    await expectValues(x.dropout(0), [1, 2, 3, 4]);
    await rejectsCode("invalid-state", gpu.grad((x) => [x.sum(), gpu.prepare(() => {})])(x)[1], "prepare()");
  });
});
