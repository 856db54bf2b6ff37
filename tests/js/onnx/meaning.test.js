// What ONNX models compute: the meanings that differ between opsets, exact integers, and the patterns.

import { expect } from "chai";
import { openContext, statsSince } from "../support/contexts.js";
import { rejectsCode } from "../support/errors.js";
import {
  BOOL,
  FLOAT,
  FLOAT16,
  floats,
  graph,
  INT64,
  ints,
  node,
  open,
  resultOf,
  tensor,
  UINT8,
} from "./files.js";
import { expectNear } from "./near.js";

const [LEAST, MOST] = [-(2n ** 63n), 2n ** 63n - 1n];
const longs = (gpu, values) => gpu.tensor(values, { dtype: "int32" });

describe("ONNX operators", () => {
  it("Softmax with no axis is over the flattened rest until opset 13, and then over the last axis", async () => {
    const gpu = await openContext();
    const x = gpu.tensor([1, 1, 2, 4].map(Math.log), { shape: [1, 2, 2] });
    const at = async (opset) =>
      resultOf(await open(gpu, { opset, nodes: [node("Softmax", "x", "y")], inputs: { x: FLOAT } }), { x });
    expectNear(await at(11), [0.125, 0.125, 0.25, 0.5]);
    expectNear(await at(13), [0.5, 0.5, 1 / 3, 2 / 3]);
  });

  it("Slice takes the ends of int64, and backward steps, on the GPU and on the host", async () => {
    const gpu = await openContext();
    const values = [10, 11, 12, 13, 14];
    for (const [bounds, expected] of [
      [
        [-1, LEAST, -2],
        [14, 12, 10],
      ],
      [[0, 5, -1], []],
      [
        [1, MOST, 1],
        [11, 12, 13, 14],
      ],
      [[MOST, LEAST, LEAST], [14]],
    ]) {
      const constants = ["start", "end", "step"].map((name, at) => ints(name, [bounds[at]]));
      const nodes = [node("Slice", "x start end  step", "y")];
      const fed = await open(gpu, { nodes, constants, inputs: { x: FLOAT } });
      expect(await resultOf(fed, { x: gpu.tensor(values) })).to.eql(expected);
      expect(
        await resultOf(await open(gpu, { nodes, constants: [...constants, floats("x", values)] })),
      ).to.eql(expected);
    }
  });

  it("Clip has its bounds as attributes until opset 11, and then as inputs that may be left out", async () => {
    const gpu = await openContext();
    const [inputs, x] = [{ x: FLOAT }, gpu.tensor([-9, 2, 9])];
    for (const parts of [
      { opset: 13, nodes: [node("Clip", "x  most", "y")], constants: [floats("most", [6], [])] },
      { opset: 10, nodes: [node("Clip", "x", "y", { max: { float: 6 } })] },
    ]) {
      expect(await resultOf(await open(gpu, { ...parts, inputs }), { x })).to.eql([-9, 2, 6]);
    }
  });

  it("MatMulNBits keeps its weights packed, with zero points or without", async () => {
    const gpu = await openContext();
    const x = gpu.tensor(Array.from({ length: 96 }, (_, at) => 1 + (at % 2)));
    const constants = [
      tensor("w", UINT8, [2, 3, 16], { 9: new Uint8Array(96).fill(0xc3) }),
      floats("scales", [1, 2, 4, 0.5, 0.25, 1]),
      tensor("zeros", UINT8, [4], { 9: Uint8Array.of(0x21, 0x03, 0x54, 0x06) }),
    ];
    for (const [given, expected] of [
      ["x w scales zeros", [2208, 312]],
      ["x w scales", [336, 84]],
    ]) {
      const nodes = [node("com.microsoft.MatMulNBits", given, "y", { K: 96, N: 2, bits: 4, block_size: 32 })];
      const held = statsSince(gpu);
      const model = await open(gpu, { nodes, constants, inputs: { x: FLOAT } });
      expect(held().liveBytes).to.be.below(2 * 96 * 2);
      const ran = statsSince(gpu);
      expect([await resultOf(model, { x }), ran().dispatches]).to.eql([expected, 1]);
    }
  });

  it("shape arithmetic is exact in 64 bits, and makes no dispatch and no read", async () => {
    const gpu = await openContext();
    const nodes = [
      node("Shape", "x", "sides"),
      node("Mul", "sides huge", "scaled"),
      node("Add", "scaled one", "odd"),
      node("Mod", "odd huge", "ones"),
      node("Div", "scaled huge", "again"),
      node("ReduceProd", "again", "count"),
      node("Concat", "ones count", "wanted", { axis: 0 }),
      node("Reshape", "x wanted", "y"),
    ];
    const model = await open(gpu, {
      nodes,
      constants: [ints("huge", [2n ** 60n + 3n]), ints("one", [1])],
      inputs: { x: FLOAT },
    });
    const x = gpu.tensor([
      [1, 2, 3],
      [4, 5, 6],
    ]);
    const counts = statsSince(gpu);
    const { y } = await model.run({ x });
    expect(counts()).to.include({ dispatches: 0, downloadedBytes: 0, uploadedBytes: 0 });
    expect(await y.array()).to.eql([[[1, 2, 3, 4, 5, 6]]]);
  });

  describe("an int64 on the GPU", () => {
    const integer = (gpu, nodes, constants, type = INT64) =>
      open(gpu, { nodes, constants, inputs: { x: type }, outputs: { y: INT64 } });

    for (const [name, nodes, fits, expected, passes, type] of [
      ["a product", [node("Mul", "x x", "y")], [46340, -3], [2147395600, 9], [65536, 1]],
      ["a sum", [node("ReduceSum", "x", "y")], [2 ** 31 - 2, 1], [2 ** 31 - 1], [2 ** 31 - 1, 1]],
      ["a negation", [node("Neg", "x", "y")], [1 - 2 ** 31, 0], [2 ** 31 - 1, 0], [-(2 ** 31), 0]],
      [
        "a cast",
        [node("Cast", "x", "y", { to: INT64 })],
        [-(2 ** 31), 7.5, -Infinity],
        [-(2 ** 31), 7, 0],
        [2 ** 31, 0, 0],
        FLOAT,
      ],
    ]) {
      it(`fails the run where ${name} does not fit, also in a replay`, async () => {
        const gpu = await openContext();
        const [model, feed] = [
          await integer(gpu, nodes, [], type),
          (values) => ({ x: type ? gpu.tensor(values) : longs(gpu, values) }),
        ];
        for (let round = 0; round < 2; round++) {
          await rejectsCode("out-of-range", model.run(feed(passes)), '"y"', "does not fit");
          expect(await resultOf(model, feed(fits))).to.eql(expected);
        }
      });
    }

    it("needs no check where its range is known", async () => {
      const gpu = await openContext({ allowReadback: false });
      const counted = [node("Cast", "x", "ones", { to: INT64 }), node("Add", "ones ones", "y")];
      await (await integer(gpu, counted, [], BOOL)).run({ x: gpu.tensor([true, false]) });
      await (
        await integer(gpu, [node("Add", "x x", "y")])
      ).run({ x: { data: BigInt64Array.of(5n, -70000n) } });
    });

    it("meets a constant that does not fit exactly, or not at all", async () => {
      const gpu = await openContext();
      const [constants, x] = [
        [ints("big", [2n ** 40n]), ints("most", [MOST]), ints("prime", [1009])],
        longs(gpu, [3, -5]),
      ];
      const of = async (...nodes) => resultOf(await integer(gpu, nodes, constants), { x });
      expect(await of(node("Min", "x most", "y"))).to.eql([3, -5]);
      expect(await of(node("Mul", "x big", "wide"), node("Mod", "wide prime", "y"))).to.eql(
        [3n, -5n].map((it) => Number((((it * 2n ** 40n) % 1009n) + 1009n) % 1009n)),
      );
      await rejectsCode("out-of-range", of(node("Add", "x big", "y")), 'output "y"', 2 ** 40 + 3);
    });
  });

  it("a Loop that never ends is stopped", async () => {
    const body = graph({
      inputs: { turn: INT64, on: BOOL, last: FLOAT },
      outputs: { on: BOOL, last: FLOAT },
    });
    const model = await open(await openContext(), {
      nodes: [node("Loop", "  x", "y", { body: { graph: body } })],
      constants: [floats("x", [1])],
    });
    await rejectsCode("limit", model.run({}), "100000 turns");
  });

  it("random operators draw anew in each replay, and two of them differ", async () => {
    const draw = (name) => node("RandomUniform", "", name, { shape: [4] });
    const model = await open(await openContext(), { nodes: [draw("a"), draw("b"), node("Sub", "a b", "y")] });
    const drawn = [];
    for (let round = 0; round < 4; round++) drawn.push(...(await resultOf(model)));
    expect(new Set([...drawn, 0]).size).to.equal(17);
  });

  it("random operators have their distributions", async () => {
    const gpu = await openContext();
    const [shape, two, six] = [[4000], { float: 2 }, { float: 6 }];
    for (const [drawing, x, mean, variance] of [
      [node("RandomUniformLike", "x", "y", { low: two, high: six, seed: two }), gpu.zeros(shape), 4, 4 / 3],
      [node("RandomNormal", "", "y", { shape, mean: six, scale: two, seed: two }), gpu.zeros([]), 6, 4],
      [node("RandomNormalLike", "x", "y", { seed: six }), gpu.zeros(shape), 0, 1],
      [node("Bernoulli", "x", "y", { seed: two }), gpu.full(shape, 0.25), 0.25, 3 / 16],
      [
        node("Multinomial", "x", "y", { sample_size: 4000, seed: two }),
        gpu.tensor([[0, Math.log(3)]]),
        0.75,
        3 / 16,
      ],
    ]) {
      const drawn = (
        await resultOf(await open(gpu, { nodes: [drawing], inputs: { x: FLOAT } }), { x })
      ).flat();
      const average = (of) => drawn.reduce((sum, value) => sum + of(value), 0) / 4000;
      expectNear(
        [average((it) => it - mean) / Math.sqrt(variance), average((it) => (it - mean) ** 2) / variance],
        [0, 1],
        0.1,
      );
    }
  });

  describe("that are spelled out", () => {
    const norm = (axis) => [
      node("ReduceMean", "x", "mean", { axes: [axis] }),
      node("Sub", "x mean", "centred"),
      node("Mul", "centred centred", "squares"),
      node("ReduceMean", "squares", "variance", { axes: [axis] }),
      node("Add", "zero variance", "sum"),
      node("Sqrt", "sum", "spread"),
      node("Div", "centred spread", "plain"),
      node("Mul", "weight plain", "y"),
    ];
    const [inputs, constants] = [{ x: FLOAT }, [floats("zero", [0], []), floats("weight", [2, 3])]];

    it("as a layer norm are one kernel, on whichever axis, and keep a step that is wanted too", async () => {
      const gpu = await openContext();
      const x = gpu.tensor([
        [1, 7],
        [5, 3],
      ]);
      const [last, counts] = [await open(gpu, { nodes: norm(-1), constants, inputs }), statsSince(gpu)];
      expectNear(await resultOf(last, { x }), [-2, 3, 2, -3]);
      expect(counts().dispatches).to.equal(1);
      const { y, mean } = await (
        await open(gpu, { nodes: norm(0), constants, inputs, outputs: { y: FLOAT, mean: FLOAT } })
      ).run({ x });
      expectNear([await y.array(), await mean.array()], [-2, 3, 2, -3, 3, 5]);
    });

    it("as a norm take in a weight that follows a cast, and have its type", async () => {
      const gpu = await openContext();
      const nodes = [
        ...norm(-1).slice(0, -1),
        node("Cast", "plain", "half", { to: FLOAT16 }),
        node("Mul", "weight half", "y"),
      ];
      const weight = tensor("weight", FLOAT16, [2], { 9: Uint16Array.of(0x4000, 0x4200) });
      const model = await open(gpu, {
        nodes: [...nodes, node("Concat", "y y", "twice", { axis: 0 })],
        constants: [constants[0], weight],
        inputs,
        outputs: { twice: FLOAT16 },
      });
      const { entries } = await gpu.profile(async () => {
        const { twice } = await model.run({ x: gpu.tensor([[1, 7]]) });
        expect([twice.dtype, await twice.array()]).to.eql(["float16", Array(2).fill([-2, 3])]);
      });
      expect(entries.map(({ label }) => label)).to.include("layerNorm [1, 2] [2] []");
    });

    it("as a rotation of halves join what reads them, and may be no halves", async () => {
      const gpu = await openContext();
      const nodes = [
        node("Neg", "b", "turned"),
        node("Concat", "turned a", "joined", { axis: -1 }),
        node("Add", "joined joined", "y"),
      ];
      const model = await open(gpu, { nodes, inputs: { a: FLOAT, b: FLOAT } });
      const a = gpu.tensor([1, 2, 3, 4], { shape: [2, 2] });
      const [b, counts] = [a.mul(10).realize(), statsSince(gpu)];
      expect((await resultOf(model, { a, b })).flat()).to.eql([-20, -40, 2, 4, -60, -80, 6, 8]);
      expect(counts().dispatches).to.be.at.most(2);
      const uneven = await resultOf(model, { a, b: gpu.tensor([[5], [6]]) });
      expect(uneven.flat()).to.eql([-10, 2, 4, -12, 6, 8]);
    });

    it("as attention take ONNX Runtime's own product, and a bias as well as a mask", async () => {
      const gpu = await openContext();
      const nodes = [
        node("com.microsoft.FusedMatMul", "q k", "a", { transB: 1, alpha: { float: 0.25 } }),
        node("Add", "bias a", "b"),
        node("Add", "b mask", "c"),
        node("Softmax", "c", "d"),
        node("MatMul", "d v", "y"),
      ];
      const feeds = {
        q: gpu.tensor([[[4]]]),
        k: gpu.tensor([[[0], [Math.log(2)], [5]]]),
        v: gpu.tensor([[[7], [14], [100]]]),
        bias: gpu.tensor([0, Math.log(3), 1]),
        mask: gpu.tensor([[[0, 0, -1e30]]]),
      };
      const model = await open(gpu, {
        nodes,
        inputs: Object.fromEntries(Object.keys(feeds).map((name) => [name, FLOAT])),
      });
      const counts = statsSince(gpu);
      expectNear(await resultOf(model, feeds), [13]);
      expect(counts().dispatches).to.equal(2);
    });

    it("as attention read heads that are repeated in place, and copy those that are tiled", async () => {
      const gpu = await openContext();
      const repeated = (name) => [
        node("Reshape", `${name} apart`, `${name}1`),
        node("Expand", `${name}1 wide`, `${name}2`),
        node("Reshape", `${name}2 heads`, `${name}3`),
      ];
      const nodes = [
        ...["k", "v"].flatMap(repeated),
        node("Transpose", "k3", "keys", { perm: [0, 1, 3, 2] }),
        node("MatMul", "q keys", "a"),
        node("Softmax", "a", "b"),
        node("MatMul", "b v3", "y"),
      ];
      // A query of 1 weighs the two keys of one head as 1 to 3, and those of the other as 3 to 1.
      const of = (values) => gpu.tensor(values, { shape: [2, 2, 1] });
      const [k, v] = [of([0, Math.log(3), Math.log(3), 0]), of([4, 8, 40, 80])];
      for (const [apart, wide, heads, expected, dispatches] of [
        [[1, 2, 1, 2, 1], [1, 2, 2, 2, 1], [1, 4, 2, 1], [7, 7, 50, 50], 1],
        [[1, 1, 2, 2, 1], [1, 2, 2, 2, 1], [1, 4, 2, 1], [7, 50, 7, 50], 3],
        [[1, 2, 1, 2, 1], [1, 2, 3, 2, 1], [3, 2, 2, 1], [7, 7, 7, 50, 50, 50], 3],
      ]) {
        const constants = Object.entries({ apart, wide, heads }).map((entry) => ints(...entry));
        const model = await open(gpu, { nodes, constants, inputs: { q: FLOAT, k: FLOAT, v: FLOAT } });
        const q = gpu.ones([heads[0], heads[1], 1, 1]).realize();
        const counts = statsSince(gpu);
        expectNear(await resultOf(model, { q, k, v }), expected);
        expect(counts().dispatches).to.equal(dispatches);
      }
    });

    it("nearly as a GELU keep their own constants", async () => {
      const gpu = await openContext();
      const nodes = [
        node("Div", "x by", "a"),
        node("Erf", "a", "b"),
        node("Add", "b one", "c"),
        node("Mul", "x c", "d"),
        node("Mul", "d half", "y"),
      ];
      for (const [by, expected] of [
        [Math.SQRT2, 0.841345],
        [1.41, 0.842067],
      ]) {
        const constants = [floats("by", [by], []), floats("one", [1], []), floats("half", [0.5], [])];
        expectNear(
          await resultOf(await open(gpu, { nodes, constants, inputs }), { x: gpu.tensor([1]) }),
          expected,
        );
      }
    });

    it("as PyTorch's atan2 give 0 at the origin", async () => {
      const gpu = await openContext();
      const nodes = [
        node("Div", "up x", "a"),
        node("Atan", "a", "b"),
        node("Less", "x zero", "c"),
        node("Add", "b pi", "d"),
        node("Where", "c d b", "y"),
      ];
      const model = await open(gpu, {
        nodes,
        constants: [...constants, floats("pi", [Math.PI], [])],
        inputs: { x: FLOAT, up: FLOAT },
      });
      expectNear(await resultOf(model, { x: gpu.tensor([0, -1, 1]), up: gpu.tensor([0, 1, 1]) }), [
        0,
        0.75 * Math.PI,
        0.25 * Math.PI,
      ]);
    });

    it("as attention take shapes that our kernel does not, and a row that the lowest float hides", async () => {
      const gpu = await openContext();
      const nodes = [
        node("MatMul", "q k", "a"),
        node("Add", "a mask", "b"),
        node("Softmax", "b", "c"),
        node("MatMul", "c v", "y"),
      ];
      const model = await open(gpu, { nodes, inputs: { q: FLOAT, k: FLOAT, v: FLOAT, mask: FLOAT } });
      const lowest = -3.4028234663852886e38;
      for (const batch of [[], [1, 1]]) {
        const of = (values) => gpu.tensor(values, { shape: [...batch, 2, 2] });
        const feeds = {
          q: of([1, 0, 0, 1]),
          k: of([0, Math.log(3), 1, 2]),
          v: of([4, 0, 8, 4]),
          mask: of([0, 0, lowest, lowest]),
        };
        expectNear(await resultOf(model, feeds), [7, 3, 6, 2]);
      }
    });
  });
});
