// Corners of ONNX's meaning in which a plain reading gives another number, or another type.

import { expect } from "chai";
import { openContext } from "../support/contexts.js";
import { rejectsCode } from "../support/errors.js";
import { expectNear } from "./near.js";
import {
  BOOL,
  DOUBLE,
  FLOAT,
  FLOAT16,
  floats,
  graph,
  INT32,
  INT64,
  ints,
  node,
  open,
  resultOf,
  tensor,
  UINT8,
} from "./files.js";

/** Runs a model whose feeds are `[type, nested values]`, and are on the GPU. */
async function run(parts, feeds = {}) {
  const gpu = await openContext();
  const inputs = Object.fromEntries(Object.entries(feeds).map(([name, [type]]) => [name, type]));
  const model = await open(gpu, { inputs, ...parts });
  const tensors = model.inputs.map(({ name, dtype }) => [name, gpu.tensor(feeds[name][1], { dtype })]);
  return resultOf(model, Object.fromEntries(tensors));
}

describe("ONNX integers", () => {
  it("that are resized or sampled are rounded, and stay in their range", async () => {
    const [x, outputs] = [[UINT8, [[[[0, 0, 255, 255]]]]], { y: UINT8 }];
    const nodes = [node("Resize", "x   sizes", "y", { mode: "cubic" })];
    const resized = await run({ nodes, constants: [ints("sizes", [1, 1, 1, 6])], outputs }, { x });
    expect(resized.flat(3)).to.eql([0, 0, 37, 218, 255, 255]);
    const sampling = [node("GridSample", "x at", "y", { mode: "bicubic", padding_mode: "border" })];
    const constants = [floats("at", [-0.5, 0, 0.5, 0], [1, 1, 2, 2])];
    expect((await run({ nodes: sampling, constants, outputs }, { x })).flat(3)).to.eql([0, 255]);
  });

  it("to a float's power are exact", async () => {
    const feeds = { x: [INT32, [169, 99, 3, 10, 2]], e: [FLOAT, [0.5, 4, 19, 0.5, -1]] };
    const powers = await run({ nodes: [node("Pow", "x e", "y")], outputs: { y: INT32 } }, feeds);
    expect(powers).to.eql([13, 96_059_601, 1_162_261_467, 3, 0]);
  });

  it("in a Gemm with a whole factor are exact", async () => {
    const nodes = [node("Gemm", "a b", "y", { alpha: { float: 3 } })];
    const feeds = { a: [INT32, [[4097]]], b: [INT32, [[4097]]] };
    expect(await run({ nodes, outputs: { y: INT32 } }, feeds)).to.eql([[3 * 4097 ** 2]]);
  });

  it("come back from float64 as they were, or not at all", async () => {
    const nodes = [node("Cast", "x", "a", { to: DOUBLE }), node("Cast", "a", "y", { to: INT64 })];
    const through = (number) => run({ nodes, outputs: { y: INT64 } }, { x: [INT64, [number]] });
    expect(await through(1 - 2 ** 24)).to.eql([1 - 2 ** 24]);
    for (const sign of [1, -1]) await rejectsCode("out-of-range", through(sign * (2 ** 24 + 1)), "Cast");
  });

  it("have their true mean, or none if their sum does not fit", async () => {
    const parts = { nodes: [node("ReduceMean", "x", "y")], outputs: { y: INT32 } };
    expect(await run(parts, { x: [INT32, [-1e9, -1e9 - 1]] })).to.eql([-1e9]);
    expect(await run({ ...parts, constants: [tensor("x", INT32, [2], { 5: [2e9, 2e9] })] })).to.eql([2e9]);
    await rejectsCode("out-of-range", run(parts, { x: [INT32, [2e9, 2e9]] }), "ReduceMean");
  });

  it("that differ only past 2^53 are not the same to Unique", async () => {
    const constants = [ints("x", [2n ** 53n, 2n ** 53n + 1n])];
    const parts = { nodes: [node("Unique", "x", "a b c y")], constants, outputs: { y: INT64 } };
    expect(await run(parts)).to.eql([1, 1]);
  });
});

describe("ONNX attention", () => {
  // All scores are equal, so a result is the mean of the values that its query sees.
  const [q, k, v] = [[[[0], [0]]], [[[0], [0], [0]]], [[[3], [5], [10]]]].map((values) => [FLOAT, values]);

  it("that is unidirectional, with no past, starts at the first key", async () => {
    const nodes = [
      node("com.microsoft.MultiHeadAttention", "q k v", "y", { num_heads: 1, unidirectional: 1 }),
    ];
    expectNear(await run({ nodes }, { q, k, v }), [3, 4]);
  });

  it("that is grouped writes its cache at the length that it is given, in a batch of one too", async () => {
    const options = { num_heads: 1, kv_num_heads: 1 };
    const nodes = [node("com.microsoft.GroupQueryAttention", "q k v pk pv last total", "y nk nv", options)];
    const [zero, past] = [[FLOAT, [[[0]]]], (...values) => [FLOAT, [[values.map((value) => [value])]]]];
    const feeds = {
      q: zero,
      k: zero,
      v: [FLOAT, [[[100]]]],
      pk: past(0, 0, 0),
      pv: past(2, 4, 6),
      total: [INT32, 4],
    };
    expectNear(await run({ nodes }, { ...feeds, last: [INT32, [1]] }), [(2 + 100) / 2]);
    expectNear(await run({ nodes }, { ...feeds, last: [INT32, [3]] }), [(2 + 4 + 6 + 100) / 4]);
  });

  it("broadcasts a mask of one key in opset 23, and then pads it", async () => {
    const nodes = [node("Attention", "q k v mask", "y", { q_num_heads: 1, kv_num_heads: 1 })];
    const at = (opset) => run({ opset, nodes, constants: [floats("mask", [0, 0], [2, 1])] }, { q, k, v });
    expectNear(await at(23), [6, 6]);
    expectNear(await at(24), [3, 3]);
  });

  it("that is spelled out has the type of its values", async () => {
    const nodes = [
      node("MatMul", "q k", "a"),
      node("Softmax", "a", "b"),
      node("Cast", "b", "c", { to: FLOAT16 }),
      node("MatMul", "c v", "d"),
      node("Concat", "d v", "y", { axis: 1 }),
    ];
    const feeds = { q, k: [FLOAT, [[[0, 0, 0]]]], v: [FLOAT16, v[1]] };
    expectNear(await run({ nodes, outputs: { y: FLOAT16 } }, feeds), [6, 6, 3, 5, 10]);
  });
});

describe("an ONNX loop", () => {
  const loop = (nodes, each, turns) => ({
    loop: node("Loop", "turns ", "all", {
      body: { graph: graph({ nodes, inputs: { turn: INT64, on: BOOL }, outputs: { on: BOOL, each } }) },
    }),
    constants: [ints("turns", [turns], [])],
  });

  it("of no turns gathers nothing, of the type and the shape that its body declares", async () => {
    const made = loop([node("Identity", "x", "each")], [INT64, [2]], 0);
    const nodes = [made.loop, node("Concat", "all rows", "y", { axis: 0 })];
    const constants = [...made.constants, ints("x", [1, 2]), ints("rows", [7, 8], [1, 2])];
    expect(await run({ nodes, constants, outputs: { y: INT64 } })).to.eql([[7, 8]]);
    const summed = [made.loop, node("ReduceSum", "all axes", "y", { keepdims: 0 })];
    const parts = { nodes: summed, constants: [...constants, ints("axes", [0])], outputs: { y: INT64 } };
    expect(await run(parts)).to.eql([0, 0]);
  });

  it("draws other numbers from one seed in each turn, and the same in each run", async () => {
    const made = loop([node("RandomUniform", "", "each", { shape: [1], seed: { float: 1 } })], FLOAT, 3);
    const parts = { nodes: [made.loop, node("Identity", "all", "y")], constants: made.constants };
    const drawn = await run(parts);
    expect(new Set(drawn.flat()).size).to.equal(3);
    expect(await run(parts)).to.eql(drawn);
  });

  it("may not grow a sequence without end", async () => {
    const body = graph({
      nodes: [node("SequenceInsert", "list x", "longer")],
      inputs: { turn: INT64, on: BOOL, list: FLOAT },
      outputs: { on: BOOL, longer: FLOAT },
    });
    const nodes = [
      node("SplitToSequence", "many", "first"),
      node("Loop", "  first", "last", { body: { graph: body } }),
      node("ConcatFromSequence", "last", "y", { axis: 0 }),
    ];
    const constants = [ints("x", [1]), tensor("many", INT64, [16_380], { 9: new BigInt64Array(16_380) })];
    await rejectsCode("limit", run({ nodes, constants }), "16384 tensors");
  });
});

describe("an ONNX model", () => {
  it("that guards an arc tangent in its own way keeps its value at the origin", async () => {
    const nodes = [
      node("Div", "up x", "a"),
      node("Atan", "a", "b"),
      node("Less", "x tiny", "c"),
      node("Where", "c right b", "y"),
    ];
    const constants = [floats("tiny", [1e-6], []), floats("right", [Math.PI / 2], [])];
    expectNear(await run({ nodes, constants }, { x: [FLOAT, [0]], up: [FLOAT, [0]] }), [Math.PI / 2]);
  });

  it("samples zeros outside an image whose edge is infinite", async () => {
    const parts = {
      nodes: [node("GridSample", "x at", "y")],
      constants: [floats("at", [9, 0], [1, 1, 1, 2])],
    };
    expect(await run(parts, { x: [FLOAT, [[[[1, Infinity]]]]] })).to.eql([[[[0]]]]);
  });

  it("gives zeros as the last state of a sequence of no steps", async () => {
    const nodes = [node("RNN", "x w w  lengths first", "all y", { hidden_size: 1 })];
    const constants = [floats("w", [1], [1, 1, 1]), floats("first", [7, -1], [1, 2, 1])];
    const feeds = { x: [FLOAT, [[[2], [2]]]], lengths: [INT32, [0, 1]] };
    expectNear(await run({ nodes, constants }, feeds), [0, Math.tanh(1)]);
  });

  it("takes the Hardmax of no elements", async () => {
    expect(await run({ nodes: [node("Hardmax", "x", "y")] }, { x: [FLOAT, [[], []]] })).to.eql([[], []]);
  });

  it("of an opset before 7 is refused", async () => {
    const parts = { opset: 6, nodes: [node("PRelu", "x x", "y")] };
    await rejectsCode("unsupported", run(parts, { x: [FLOAT, [1]] }), "opset 6 (the oldest is 7)");
  });
});
