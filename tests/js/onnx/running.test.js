// Running an ONNX model: feeds, replays, reads, and who owns what.

import { expect } from "chai";
import { Tensor } from "sluice-gpu";
import { openContext, statsSince } from "../support/contexts.js";
import { rejectsCode } from "../support/errors.js";
import { BOOL, FLOAT, floats, graph, INT64, node, open, resultOf } from "./files.js";

/** relu(x · 2I − 1), for any number of rows. */
const LAYER = {
  nodes: [node("MatMul", "x w", "product"), node("Sub", "product one", "sum"), node("Relu", "sum", "y")],
  constants: [floats("w", [2, 0, 0, 2], [2, 2]), floats("one", [1], [])],
  inputs: { x: [FLOAT, ["rows", 2]] },
  outputs: { y: [FLOAT, ["rows", 2]] },
};

/** The elements of x that are not zero, doubled. */
const FILTER = {
  nodes: [node("NonZero", "x", "places"), node("Gather", "x places", "kept"), node("Add", "kept kept", "y")],
  inputs: { x: FLOAT },
};

/** How many products `body` plans. A replay plans none. */
async function productsOf(body) {
  const { matmul } = Tensor.prototype;
  let products = 0;
  Tensor.prototype.matmul = function (other) {
    products++;
    return matmul.call(this, other);
  };
  await body().finally(() => (Tensor.prototype.matmul = matmul));
  return products;
}

const rowsOf = (gpu, count, value) =>
  gpu.tensor(new Float32Array(2 * count).fill(value), { shape: [count, 2] });

describe("an ONNX model", () => {
  it("describes its inputs, outputs and metadata", async () => {
    const parts = {
      ...LAYER,
      inputs: { ...LAYER.inputs, w: FLOAT, ids: [INT64, [-1]], any: BOOL },
      metadata: { author: "Zoë" },
    };
    const model = await open(await openContext(), parts);
    expect(model.inputs).to.eql([
      { name: "x", dtype: "float32", shape: ["rows", 2] },
      { name: "ids", dtype: "int32", shape: ["?"] },
      { name: "any", dtype: "bool", shape: undefined },
    ]);
    expect([model.inputs[1].onnxType, model.metadata.get("author")]).to.eql(["int64", "Zoë"]);
    expect(String(model)).to.equal("OnnxModel (x, ids, any) => (y)");
  });

  it("names the input of a wrong feed, and goes on working", async () => {
    const gpu = await openContext();
    const [model, x, gone] = [await open(gpu, LAYER), rowsOf(gpu, 1, 3), rowsOf(gpu, 1, 3)];
    gone.dispose();
    const held = statsSince(gpu);
    for (let round = 0; round < 3; round++) {
      await rejectsCode(
        "invalid-argument",
        model.run({ x: { data: [1, 2, 3], shape: [1, 3] } }),
        '"x"',
        "[rows, 2]",
        "[1, 3]",
      );
    }
    await rejectsCode("invalid-argument", model.run({}), '"x" is missing');
    await rejectsCode("invalid-argument", model.run({ x, z: x }), 'no input "z"');
    await rejectsCode("invalid-argument", model.run(x), "an object", '"x"');
    await rejectsCode("invalid-argument", model.run({ x }, {}), "2 arguments");
    await rejectsCode("invalid-argument", model.run({ x: [[1, 2]] }), '"x"', "Tensor");
    await rejectsCode("invalid-argument", model.run({ x: x.cast("int32") }), '"x"', "float32", "int32");
    await rejectsCode(
      "invalid-argument",
      model.run({ x: rowsOf(await openContext(), 1, 3) }),
      "another context",
    );
    await rejectsCode("disposed", model.run({ x: gone }), '"x"');
    expect(held().liveBytes).to.equal(0);
    expect(await resultOf(model, { x: new Proxy(x, {}) })).to.eql([[5, 5]]);
  });

  it("names the node whose operands do not fit", async () => {
    const gpu = await openContext();
    const model = await open(gpu, { ...LAYER, inputs: { x: FLOAT } });
    for (let round = 0; round < 3; round++) {
      await rejectsCode(
        "invalid-argument",
        model.run({ x: gpu.tensor([1, 2, 3]) }),
        'MatMul "product"',
        "[3]",
        "[2, 2]",
      );
    }
  });

  it("joins the batch, between what comes before it and after it", async () => {
    const gpu = await openContext();
    const [model, x] = [await open(gpu, LAYER), rowsOf(gpu, 1, 0)];
    for (const value of [1, 2, 3]) {
      const counts = statsSince(gpu);
      x.assign(value);
      const running = model.run({ x });
      x.assign(100);
      const after = (await running).y.add(1).realize();
      expect(counts()).to.include({ submits: 0, downloadedBytes: 0 });
      expect(await after.array()).to.eql([[2 * value, 2 * value]]);
    }
  });

  it("replays a repeated shape, and compiles nothing for a new one", async () => {
    const gpu = await openContext();
    const [model, x] = [await open(gpu, LAYER), rowsOf(gpu, 9, 1)];
    for (let round = 0; round < 3; round++) await resultOf(model, { x });
    let counts = statsSince(gpu);
    expect(await productsOf(() => resultOf(model, { x }))).to.equal(0);
    expect(counts()).to.include({ dispatches: 1, buffersCreated: 0, bindGroupsCreated: 0 });
    counts = statsSince(gpu);
    const others = async () => {
      for (const rows of [10, 11, 10, 10])
        expect(await resultOf(model, { x: rowsOf(gpu, rows, 2) })).to.have.length(rows);
    };
    expect(await productsOf(others)).to.equal(3);
    expect(counts()).to.include({ pipelinesCreated: 0 });
  });

  it("replays shapes that come again after many others, unless its recordings are large already", async () => {
    const gpu = await openContext();
    const model = await open(gpu, LAYER);
    const lengths = (first, value) => async () => {
      for (let rows = first; rows < first + 40; rows++) {
        const result = await resultOf(model, { x: rowsOf(gpu, rows, value) });
        expect(result).to.eql(Array(rows).fill([2 * value - 1, 2 * value - 1]));
      }
    };
    for (const [value, products] of [40, 40, 0].entries())
      expect(await productsOf(lengths(1, value + 1))).to.equal(products);
    // With its result, this takes 128 MiB.
    const large = gpu.zeros([2 ** 23, 2]);
    for (let round = 0; round < 2; round++) (await model.run({ x: large })).y.dispose();
    for (const value of [1, 2, 3]) expect(await productsOf(lengths(100, value))).to.equal(40);
    expect(await productsOf(lengths(1, 4))).to.equal(0);
  });

  it("gives outputs that later runs, their own disposal and the model's leave alone", async () => {
    const gpu = await openContext();
    const model = await open(gpu, { ...LAYER, outputs: { y: FLOAT, x: FLOAT, w: FLOAT } });
    const results = [];
    for (const value of [1, 2, 3, 4]) {
      results.push(await model.run({ x: rowsOf(gpu, 1, value) }));
      results.at(-1).w.assign(0);
      results.at(-1).w.dispose();
    }
    model.dispose();
    for (const [at, { x, y }] of results.entries()) {
      expect([(await x.data())[0], (await y.data())[0]]).to.eql([at + 1, 2 * at + 1]);
    }
    await rejectsCode("disposed", model.run({ x: results[0].x }), "OnnxModel");
  });

  it("holds recordings for only so many shapes, and frees all that it holds", async () => {
    const gpu = await openContext();
    const [model, held] = [await open(gpu, LAYER), []];
    for (let rows = 1000; rows < 1256; rows++) {
      for (let round = 0; round < 2; round++)
        await resultOf(model, { x: { data: new Float32Array(2 * rows), shape: [rows, 2] } });
      held.push(gpu.stats().liveBytes);
    }
    expect(held.at(-1)).to.be.below(1.3 * held[127]);
    model.dispose();
    expect(gpu.stats().liveBytes).to.equal(0);
  });

  it("reads a size that depends on data, whatever was recorded, also in runs that overlap", async () => {
    const gpu = await openContext();
    const [model, x] = [await open(gpu, FILTER), gpu.tensor([0, 0, 0])];
    const inputs = [
      [1, 0, 2],
      [0, 3, 4],
      [5, 6, 0],
      [0, 0, 7],
      [0, 0, 0],
      [8, 0, 0],
      [0, 9, 0],
      [1, 0, 1],
      [1, 2, 3],
    ];
    const feeds = [{ x }, { x: { data: x.buffer, shape: [3] } }];
    const results = inputs.map((values, at) => (x.write(values), resultOf(model, feeds[at % 2])));
    x.dispose();
    expect(await Promise.all(results)).to.eql(
      inputs.map((values) => [values.filter(Boolean).map((it) => 2 * it)]),
    );
    model.dispose();
    expect(gpu.stats().liveBytes).to.equal(0);
  });

  it("takes a branch by data from the host without a read", async () => {
    const gpu = await openContext();
    const branch = (operator) => ({
      graph: graph({ nodes: [node(operator, "x", "z")], outputs: { z: FLOAT } }),
    });
    const nodes = [node("If", "flag", "y", { else_branch: branch("Neg"), then_branch: branch("Identity") })];
    const [model, x] = [await open(gpu, { nodes, inputs: { x: FLOAT, flag: BOOL } }), gpu.tensor(3)];
    for (const flag of [true, false, true, false, false, true]) {
      const counts = statsSince(gpu);
      const { y } = await model.run({ x, flag: { data: [flag] } });
      expect([counts().downloadedBytes, await y.item()]).to.eql([0, flag ? 3 : -3]);
    }
  });

  it("can be started in a scope, and not in a recording or under grad", async () => {
    const gpu = await openContext();
    for (const [parts, expected] of [
      [LAYER, [[3, 3]]],
      [FILTER, [[4, 4]]],
    ]) {
      const [model, runs] = [await open(gpu, parts), []];
      const feeds = () => ({ x: gpu.full(parts === LAYER ? [1, 2] : [2], 2) });
      gpu.record(() => void runs.push(model.run(feeds()))).dispose();
      await rejectsCode("invalid-state", runs.pop(), "run()");
      gpu.grad((x) => (runs.push(model.run(feeds())), x))(gpu.tensor(1));
      await rejectsCode("invalid-state", runs.pop(), "run()");
      for (let round = 0; round < 3; round++) {
        gpu.scope(() => void runs.push(model.run(feeds())));
        expect(await (await runs.pop()).y.array()).to.eql(expected);
      }
    }
  });

  it("rejects a run that waits when it is disposed of, and leaves nothing", async () => {
    const gpu = await openContext();
    const [model, feeds] = [await open(gpu, FILTER), { x: { data: [1, 0, 2] } }];
    const runs = [model.run(feeds), model.run(feeds)];
    model.dispose();
    await Promise.all(runs.map((run) => rejectsCode("disposed", run, "OnnxModel")));
    expect(gpu.stats().liveBytes).to.equal(0);
  });

  it("takes an empty feed", async () => {
    const gpu = await openContext();
    const model = await open(gpu, LAYER);
    for (let round = 0; round < 3; round++)
      expect((await model.run({ x: gpu.zeros([0, 2]) })).y.shape).to.eql([0, 2]);
  });
});
