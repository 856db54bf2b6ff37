// Optimisers: PyTorch's numbers, replays, and going on from a file.

import { expect } from "chai";
import { range } from "../support/bytes.js";
import { openContext, openSpied, statsSince } from "../support/contexts.js";
import { rejectsCode, throwsCode } from "../support/errors.js";
import { host } from "../support/host.js";
import { Random } from "../support/random.js";
import { expectTensor, expectValues } from "../tensor/support/compare.js";
import { expectClose, floats, upload } from "./support/differences.js";

/** The algorithms as PyTorch's manual gives them, in f64. They change `params`, which is a list of lists. */
function exact(kind, params, { betas = [0.9, 0.999], eps = 1e-8, momentum = 0, weightDecay, clipNorm }) {
  const [m, v] = range(2).map(() => params.map((list) => list.map(() => 0)));
  return (grads, rate, t) => {
    const scale = clipNorm ? Math.min(1, clipNorm / (Math.hypot(...grads.flat()) + 1e-6)) : 1;
    params.forEach((p, k) =>
      grads[k].forEach((given, i) => {
        const g = given * scale;
        if (kind === "sgd")
          return void (p[i] -= rate * (m[k][i] = momentum * m[k][i] + g + weightDecay * p[i]));
        m[k][i] = betas[0] * m[k][i] + (1 - betas[0]) * g;
        v[k][i] = betas[1] * v[k][i] + (1 - betas[1]) * g * g;
        const way = m[k][i] / (1 - betas[0] ** t) / (Math.sqrt(v[k][i] / (1 - betas[1] ** t)) + eps);
        p[i] = p[i] * (1 - rate * weightDecay) - rate * way;
      }),
    );
  };
}

/** A two-layer network, and a step of its training on fixed data. */
function network(gpu, dropout) {
  const random = new Random(5);
  const [x, first, bias, second] = [[8, 4], [8, 4], [8], [4, 8]].map((shape) =>
    upload(gpu, floats(random, shape, -1, 1)),
  );
  const [params, labels] = [{ layers: [first, second], bias }, x.argmax(1).realize()];
  const optimizer = gpu.adamW(params, { rate: 0.05 });
  const lossAndGrads = gpu.valueAndGrad(({ layers, bias }) =>
    x.linear(layers[0], bias).relu().dropout(dropout).linear(layers[1]).crossEntropy(labels),
  );
  function step() {
    const [loss, grads] = lossAndGrads(params);
    optimizer.step(grads);
    return loss;
  }
  return { params, optimizer, step };
}

/** For what is the same in every host, and slow to compile. */
const onNode = (...test) => host.name === "node" && it(...test);

describe("optimisers", () => {
  it("take AdamW's known steps, eagerly and in a replay", async () => {
    const gpu = await openContext();
    for (const [weightDecay, ...steps] of [
      [0, [0.9, 0.95, 1], [0.8, 0.9, 1]],
      [0.1, [0.89, 0.94, 0.99], [0.7811, 0.8806, 0.9801]],
    ]) {
      for (const isRecorded of [false, true]) {
        const [p, g] = [gpu.ones([3]), gpu.tensor([0.5, 1e-8, 0])];
        const optimizer = gpu.adamW(p, { rate: 0.1, weightDecay });
        const sequence = isRecorded && gpu.record(() => optimizer.step(g));
        for (const expected of steps) {
          if (sequence) sequence.submit();
          else optimizer.step(g);
          await expectClose(p, expected, 3e-7);
        }
        await expectTensor(optimizer.state.get("step"), "int32", [], [2]);
      }
    }
  });

  it("follow PyTorch's algorithms, with a rate that changes between replays", async () => {
    const [gpu, random] = [await openContext(), new Random(1)];
    for (const [kind, options] of [
      ["adamW", { betas: [0.8, 0.95], eps: 0.01, weightDecay: 0.3, clipNorm: 5 }],
      ["adamW", { betas: [0, 0], weightDecay: 0 }],
      ["sgd", { weightDecay: 0 }],
      ["sgd", { momentum: 0.9, weightDecay: 0.1, clipNorm: 5 }],
    ]) {
      const draw = () => [[2, 4], [3], [8], [0]].map((shape) => floats(random, shape));
      const start = draw();
      const [params, grads] = [start, start].map((list) => list.map((each) => upload(gpu, each)));
      const [optimizer, expected] = [gpu[kind](params, options), start.map(({ values }) => values)];
      const [sequence, follow] = [gpu.record(() => optimizer.step(grads)), exact(kind, expected, options)];
      for (const t of [1, 2, 3, 4, 5, 6]) {
        const drawn = draw().map(({ values }) => values);
        grads.forEach((grad, at) => grad.write(drawn[at]));
        optimizer.rate = 0.1 / t;
        sequence.submit();
        follow(drawn, optimizer.rate, t);
      }
      for (const [at, param] of params.entries()) await expectClose(param, expected[at], 2e-6);
    }
  });

  it("read gradients as they were before the step, even those that are parameters", async () => {
    const gpu = await openContext();
    const [a, b] = [gpu.tensor([1, 2, 3]), gpu.tensor([10, 20, 30])];
    const before = a.add(0);
    gpu.sgd([a, b], { rate: 1 }).step([b, a]);
    for (const [tensor, values] of [
      [a, [-9, -18, -27]],
      [b, [9, 18, 27]],
      [before, [1, 2, 3]],
    ])
      await expectValues(tensor, values);
  });

  onNode(
    "train in a steady loop that creates and copies nothing, and a replay draws new dropout",
    async () => {
      const { gpu, spy } = await openSpied();
      const { optimizer, step } = network(gpu, 0.25);
      await gpu.prepare(step);
      await expectValues(optimizer.state.get("step"), [0]);
      const sequence = gpu.record(step);
      const replay = () => (sequence.submit(), sequence.result.item());
      for (const run of [replay, () => gpu.scope(() => step().item())]) {
        for (let i = 0; i < 10; i++) await run();
        const since = (spy.reset(), statsSince(gpu));
        for (let i = 0; i < 10; i++) await run();
        expect(["createBuffer", "createShaderModule"].map((name) => spy.count(name))).to.deep.equal([0, 0]);
        expect(spy.count("copyBufferToBuffer"), "only the reads").to.equal(10);
        expect(since().liveBytes).to.equal(0);
        expect(since().dispatches / 10).to.be.at.most(20);
      }
      optimizer.rate = 0;
      const losses = await Promise.all(range(20).map(replay));
      expect(new Set(losses).size).to.be.above(10);
      expect(Math.min(...losses)).to.be.below(0.3);
    },
  );

  onNode("go on from saved parameters and state as if unbroken", async () => {
    const gpu = await openContext();
    const [first, second] = [network(gpu, 0), network(gpu, 0)];
    range(3).forEach(first.step);
    const files = [gpu.saveSafetensors(first.params), gpu.saveSafetensors(first.optimizer.state)];
    range(3).forEach(first.step);
    const [params, state] = await Promise.all(files.map(async (file) => gpu.loadSafetensors(await file)));
    second.params.layers.forEach((layer, at) => layer.assign(params.get(`layers.${at}`)));
    second.params.bias.assign(params.get("bias"));
    second.optimizer.state = state;
    range(3).forEach(second.step);
    await expectValues(second.params.layers[0], [...(await first.params.layers[0].data())]);
    expect([...state.keys()]).to.include.members(["m.layers.0", "v.bias", "step"]);
  });

  it("refuse what does not fit, before anything changes, and outlive a scope", async () => {
    const gpu = await openContext();
    const [a, b] = [gpu.tensor([1, 2, 3]), gpu.tensor([4])];
    for (const options of [
      { rate: -1 },
      { rate: NaN },
      { betas: [1, 0.9] },
      { betas: [0.9] },
      { lr: 1 },
      { momentum: 1 },
      { eps: "1" },
    ])
      throwsCode("invalid-argument", () => gpu.adamW(a, options), Object.keys(options)[0]);
    throwsCode("invalid-argument", () => gpu.sgd([a, a]), "twice");
    throwsCode("invalid-argument", () => gpu.sgd(gpu.ones([1], "float16")), "float32");
    throwsCode("invalid-state", () => gpu.record(() => gpu.sgd(a)), "recorded");
    const { liveBytes } = gpu.stats();
    const optimizer = gpu.scope(() => gpu.sgd({ a, b }, { rate: 1, momentum: 0.5 }));
    throwsCode("invalid-argument", () => optimizer.step({ a }), '"b"', "nothing");
    throwsCode("invalid-argument", () => optimizer.step({ a, b: a }), '"b"', "[3]");
    throwsCode("invalid-argument", () => optimizer.step({ a, b, c: b }), '"c"');
    throwsCode("invalid-argument", () => (optimizer.state = new Map()), '"m.a"');
    const foreign = new Map(Object.entries({ "m.a": a, "m.b": b, step: (await openContext()).tensor(0) }));
    throwsCode("invalid-argument", () => (optimizer.state = foreign), "another context");
    await expectValues(optimizer.state.get("m.a"), [0, 0, 0]);
    throwsCode("invalid-argument", () => (optimizer.rate = Infinity), "rate");
    throwsCode("invalid-state", () => gpu.record(() => (optimizer.rate = 2)), "rate");
    await gpu.prepare(() => (optimizer.rate = 2));
    expect(optimizer.rate).to.equal(1);
    throwsCode("invalid-state", () => gpu.grad(() => optimizer.step({ a, b }))(a), "step");
    await expectValues(a, [1, 2, 3]);
    optimizer.step({ b, a });
    await expectValues(a, [0, 0, 0]);
    optimizer.dispose();
    throwsCode("disposed", () => optimizer.step({ a, b }));
    expect(gpu.stats().liveBytes).to.equal(liveBytes);
  });
});

describe("saveSafetensors", () => {
  it("writes every dtype aligned, under names of any text, with metadata", async () => {
    const gpu = await openContext();
    const dtypes = ["bool", "uint8", "int8", "bfloat16", "float16", "uint32", "int32", "float32"];
    const tensors = new Map(dtypes.map((dtype) => [`"é${dtype}`, gpu.tensor([1, 0, 1], { dtype })]));
    tensors.set("__proto__", gpu.tensor(7)).set("empty", gpu.zeros([0, 2]));
    const file = await gpu.saveSafetensors(tensors, { metadata: { format: "pt" } });
    const length = Number(new BigUint64Array(await file.slice(0, 8).arrayBuffer())[0]);
    const header = JSON.parse(await file.slice(8, 8 + length).text());
    expect([length % 8, header.__metadata__]).to.deep.equal([0, { format: "pt" }]);
    expect(header['"éfloat16']).to.deep.equal({ dtype: "F16", shape: [3], data_offsets: [40, 46] });
    const loaded = await gpu.loadSafetensors(file);
    expect([...loaded.keys()]).to.have.members([...tensors.keys()]);
    for (const [name, tensor] of tensors)
      expect(await loaded.get(name).array(), name).to.deep.equal(await tensor.array());
  });

  it("refuses what has no name of its own, and what is no tensor or no text", async () => {
    const gpu = await openContext();
    const x = gpu.ones([2]);
    await rejectsCode("invalid-argument", gpu.saveSafetensors(x), "name");
    await rejectsCode("invalid-argument", gpu.saveSafetensors({ __metadata__: x }), "name");
    await rejectsCode("invalid-argument", gpu.saveSafetensors({ "a.b": x, a: { b: x } }), '"a.b"');
    await rejectsCode("invalid-argument", gpu.saveSafetensors({ a: 1 }), '"a"');
    await rejectsCode("invalid-argument", gpu.saveSafetensors({ x }, { metadata: { epoch: 1 } }), "strings");
    await rejectsCode("invalid-argument", gpu.saveSafetensors({ x }, { meta: {} }), '"meta"');
    for (const bad of [null, 5])
      await rejectsCode("invalid-argument", gpu.saveSafetensors({ x }, bad), "options");
    await rejectsCode(
      "invalid-argument",
      gpu.saveSafetensors({ x: (await openContext()).ones([1]) }),
      "context",
    );
  });
});
