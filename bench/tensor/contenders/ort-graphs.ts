// Each job as ONNX graphs. Weights are initialisers, as in a real model, so that the runtime may lay them out ahead.
import { type Input, permute, restore, SWAP_HEADS, TO_NCHW, TO_NHWC } from "../../harness/arrays.js";
import { type Constant, GraphWriter, integers, type Node, type Operand } from "../../peers/onnx.js";
import { type Algebra, evaluate } from "../formula.js";
import { CHAIN_OFFSET, EPSILON, type Job, scoreBias, takenRows } from "../job.js";
import { isOrder } from "../order/job.js";
import { orderPlans } from "../order/ort.js";

/** Adds nodes to a graph, whose last node gives the result. */
export class Plan extends GraphWriter {
  readonly feeds: Record<string, Input> = {};
  /** The result's shape, where it is not the job's. A graph that ends in Reshape replays to no effect. */
  shape?: number[];
  /** Puts the result's elements in the job's order. */
  restore = (values: Float32Array): Float32Array => values;
  layout: "NCHW" | "NHWC" = "NCHW";
  isCaptured = true;

  feed = (input: Input): string => {
    const name = `input${Object.keys(this.feeds).length}`;
    this.feeds[name] = input;
    return name;
  };
}

type Write = (plan: Plan) => unknown;

const DROP = { keepdims: 0 };
const TO_FLOAT = { to: 1 };
const scalar = (value: number): Constant => ({ shape: [], data: Float32Array.of(value) });

const algebraOf = ({ op }: Plan): Algebra<string> => ({
  add: (a, b) => op("Add", [a, b]),
  sub: (a, b) => op("Sub", [a, b]),
  mul: (a, b) => op("Mul", [a, b]),
  square: (x) => op("Mul", [x, x]),
  sigmoid: (x) => op("Sigmoid", [x]),
  tanh: (x) => op("Tanh", [x]),
  silu: (x) => op("Mul", [x, op("Sigmoid", [x])]),
  gelu: (x) => op("com.microsoft.FastGelu", [x]),
  sum: (x, axes) => op("ReduceSum", [x, integers(...axes)]),
  slice: (x, start, end) => op("Slice", [x, integers(...start), integers(...end)]),
  concat: (a, b, axis) => op("Concat", [a, b], { axis }),
});

export function plans(job: Job): Record<string, Write> {
  if (isOrder(job)) return orderPlans(job);
  const [a, b, c] = job.inputs;
  const single = (name: string, feeds: Input[], constants: Operand[] = [], attributes?: Node[3]) => ({
    [name]: ({ op, feed }: Plan) => op(name, [...feeds.map(feed), ...constants], attributes),
  });
  const bothLayouts = (name: string, constants: Operand[], attributes: Node[3]): Record<string, Write> => ({
    NCHW: single(name, [a], constants, attributes)[name],
    // Its layout pass cancels these two transposes against its own.
    NHWC(plan) {
      const image = plan.op("Transpose", [plan.feed(permute(a, TO_NHWC))], { perm: TO_NCHW });
      plan.op("Transpose", [plan.op(name, [image, ...constants], attributes)], { perm: TO_NHWC });
      plan.layout = "NHWC";
      plan.shape = TO_NHWC.map((axis) => job.outputShape[axis]);
      plan.restore = (values) => restore(values, job.outputShape, TO_NHWC);
    },
  });
  switch (job.op) {
    case "matmul": {
      const [transA, transB] = ["a", "b"].map((side) => Number(job.transposed === side));
      const perm = a.shape.length === 2 ? [1, 0] : [0, 2, 1];
      return {
        MatMul({ op, feed }) {
          const operand = (x: Input, turned: number) =>
            turned ? op("Transpose", [feed(x)], { perm }) : feed(x);
          op("MatMul", [operand(a, transA), operand(b, transB)]);
        },
        ...(a.shape.length === 2 && single("Gemm", [a, b], [], { transA, transB })),
      };
    }
    case "linear":
      return {
        ...single("Gemm", [a], job.inputs.slice(1), { transB: 1 }),
        "weight transposed ahead"({ op, feed }) {
          const product = op("MatMul", [feed(a), permute(b, [1, 0])]);
          if (c) op("Add", [product, c]);
        },
      };
    case "matvec":
      return {
        ...single("Gemm", [a, b], [], { transB: 1 }),
        "matrix × column"(plan) {
          plan.op("MatMul", [b, { ...a, shape: a.shape.toReversed() }].map(plan.feed));
          plan.shape = [b.shape[0], 1];
        },
      };
    case "add":
    case "tiny":
      return single("Add", [a, b]);
    case "chain":
      return {
        "five nodes"({ op, feed }) {
          const [x, y] = [a, b].map(feed);
          op("Sigmoid", [op("Sub", [op("Relu", [op("Add", [op("Mul", [x, y]), scalar(CHAIN_OFFSET)])]), y])]);
        },
      };
    case "formula":
      return {
        nodes(plan) {
          const inputs = job.inputs.map(plan.feed);
          evaluate(job.formula, algebraOf(plan), (index) => inputs[index]);
        },
      };
    case "softmax":
      return single("Softmax", [a]);
    case "layerNorm":
      return single("LayerNormalization", [a], [b, c], { epsilon: { float: EPSILON } });
    case "rmsNorm":
      return single("SimplifiedLayerNormalization", [a], [b], { epsilon: { float: EPSILON } });
    case "sumAll":
      return {
        ...single("ReduceSum", [a], [], DROP),
        "rows first": ({ op, feed }) =>
          op("ReduceSum", [op("ReduceSum", [feed(a), integers(1)], DROP)], DROP),
      };
    case "sumRows":
      return single("ReduceSum", [a], [integers(1)], DROP);
    case "sumColumns":
      return single("ReduceSum", [a], [integers(0)], DROP);
    case "cumsum":
      // Each of its threads sums all that comes before its element, which on a long axis would hang the GPU.
      if (a.shape[job.axis] > 2 ** 18) return {};
      return single("CumSum", [a], [{ ...integers(job.axis), shape: [] }]);
    case "argmax":
      return {
        ArgMax: ({ op, feed }) => op("Cast", [op("ArgMax", [feed(a)], { axis: 1, ...DROP })], TO_FLOAT),
      };
    case "topk":
      return { TopK: ({ op, feed }) => op("TopK", [feed(a), integers(job.outputShape[1])], {}, 2) };
    case "take":
      return single("Gather", [a], [{ shape: b.shape, data: takenRows(job.inputs) }]);
    case "transpose":
      return single("Transpose", [a], [], { perm: job.axes });
    case "attention":
      return attentionPlans(job);
    case "conv2d":
      return bothLayouts("Conv", [b], {
        pads: [...job.padding, ...job.padding],
        strides: job.stride,
        group: job.groups,
      });
    case "convTranspose2d":
      return bothLayouts("ConvTranspose", [b], {
        pads: [...job.padding, ...job.padding],
        output_padding: job.outputPadding,
        strides: job.stride,
        group: job.groups,
      });
    case "resize":
      // Its WebGPU provider does not antialias.
      if (job.antialias) return {};
      return bothLayouts("Resize", ["", "", integers(...job.outputShape)], {
        mode: { nearest: "nearest", bilinear: "linear", bicubic: "cubic" }[job.mode],
        coordinate_transformation_mode: job.mode === "nearest" ? "asymmetric" : "half_pixel",
        nearest_mode: "floor",
      });
    case "maxPool":
      return bothLayouts("MaxPool", [], { kernel_shape: job.size, strides: job.stride });
  }
}

function attentionPlans(job: Job & { op: "attention" }): Record<string, Write> {
  const [q, k, v] = job.inputs;
  const [[batch, heads, queries, size], [, keyHeads, keys]] = [q.shape, k.shape];
  const reshaped = ({ op }: Plan, x: Operand, ...shape: number[]) => op("Reshape", [x, integers(...shape)]);
  const merged = ({ shape }: Input) => [batch, shape[2], shape[1] * size];
  const headsLast = (x: Input) => ({ ...permute(x, SWAP_HEADS), shape: merged(x) });
  const givesHeadsLast = (plan: Plan, like: Input) => {
    plan.shape = merged(like);
    plan.restore = (values) => restore(values, like.shape, SWAP_HEADS);
  };
  const int32 = (shape: number[], value: number) => ({
    shape,
    data: new Int32Array(shape[0] ?? 1).fill(value),
  });

  // The heads that share keys are taken as one, with more queries.
  const folded = { ...q, shape: [batch, keyHeads, (heads / keyHeads) * queries, size] };
  const byParts: Write = (plan) => {
    const { op, feed } = plan;
    const turned = op("Transpose", [feed(k)], { perm: [0, 1, 3, 2] });
    let scores = op("MatMul", [op("Mul", [feed(folded), scalar(size ** -0.5)]), turned]);
    for (const bias of scoreBias(job)) {
      const biased = op("Add", [reshaped(plan, scores, batch, heads, queries, keys), feed(bias)]);
      scores = reshaped(plan, biased, ...folded.shape.with(3, keys));
    }
    op("MatMul", [op("Softmax", [scores]), feed(v)]);
    plan.shape = folded.shape;
  };
  const multiHead: Write = (plan) => {
    const bias = scoreBias(job).map((each) => plan.feed({ ...each, shape: [1, 1, queries, keys] }));
    const inputs = [...[headsLast(folded), k, v].map(plan.feed), ...bias.flatMap((name) => ["", "", name])];
    plan.op("com.microsoft.MultiHeadAttention", inputs, { num_heads: keyHeads });
    givesHeadsLast(plan, folded);
  };
  const groupQuery: Write = (plan) => {
    const inputs = [
      ...[q, k, v].map(headsLast).map(plan.feed),
      "",
      "",
      int32([batch], keys - 1),
      int32([], keys),
    ];
    plan.op("com.microsoft.GroupQueryAttention", inputs, { num_heads: heads, kv_num_heads: keyHeads }, 3);
    givesHeadsLast(plan, q);
    // It can be captured only as a step on a cache of keys.
    plan.isCaptured = false;
  };
  if (job.byParts || (heads > keyHeads && job.inputs.length > 3)) return { "MatMul and Softmax": byParts };
  return {
    "MatMul and Softmax": byParts,
    ...(job.causal ? { GroupQueryAttention: groupQuery } : { MultiHeadAttention: multiHead }),
  };
}
