// Each job as ONNX graphs. Weights are initialisers, as in a real model, so that the runtime may lay them out ahead.
import { type Input, permute, TO_NCHW, TO_NHWC } from "../../harness/arrays.js";
import type { Constant, Node } from "../../peers/onnx.js";
import { CHAIN_OFFSET, type Job } from "../job.js";

/** Its result is named `y`. */
export interface Plan {
  nodes: Node[];
  feeds: Record<string, Input>;
  constants?: Record<string, Constant>;
  /** Whether the input and the result are NHWC. */
  channelsLast?: boolean;
  /** Where the result has the elements of the job's, in another shape. */
  outputShape?: number[];
}

const axis = (index: number): Constant => ({ shape: [1], data: BigInt64Array.of(BigInt(index)) });
const DROP = { keepdims: 0 };
const PADDED = { pads: [1, 1, 1, 1] };

export function plans({ op, inputs: [a, b, c] }: Job): Record<string, Plan> {
  const single = (name: string, feeds: Plan["feeds"], constants = {}, attributes?: Node[3]): Plan => ({
    nodes: [[name, Object.keys({ ...feeds, ...constants }), "y", attributes]],
    feeds,
    constants,
  });
  switch (op) {
    case "matmul":
      return {
        MatMul: single("MatMul", { a, b }),
        ...(a.shape.length === 2 && { Gemm: single("Gemm", { a, b }) }),
      };
    case "linear":
      return {
        Gemm: single("Gemm", { a }, { b, c }, { transB: 1 }),
        "weight transposed ahead": {
          nodes: [
            ["MatMul", ["a", "b"], "product"],
            ["Add", ["product", "c"], "y"],
          ],
          feeds: { a },
          constants: { b: permute(b, [1, 0]), c },
        },
      };
    case "matvec":
      return {
        Gemm: single("Gemm", { a, b }, {}, { transB: 1 }),
        "matrix × column": {
          ...single("MatMul", { b, a: { ...a, shape: a.shape.toReversed() } }),
          outputShape: [b.shape[0], 1],
        },
      };
    case "add":
    case "tiny":
      return { Add: single("Add", { a, b }) };
    case "chain":
      return {
        "five nodes": {
          nodes: [
            ["Mul", ["a", "b"], "product"],
            ["Add", ["product", "offset"], "sum"],
            ["Relu", ["sum"], "positive"],
            ["Sub", ["positive", "b"], "difference"],
            ["Sigmoid", ["difference"], "y"],
          ],
          feeds: { a, b },
          constants: { offset: { shape: [], data: Float32Array.of(CHAIN_OFFSET) } },
        },
      };
    case "softmax":
      return { Softmax: single("Softmax", { a }) };
    case "layerNorm":
      // Its default epsilon is the suite's.
      return { LayerNormalization: single("LayerNormalization", { a }, { b, c }) };
    case "sumAll":
      return {
        ReduceSum: single("ReduceSum", { a }, {}, DROP),
        "rows first": {
          nodes: [
            ["ReduceSum", ["a", "axis"], "rows", DROP],
            ["ReduceSum", ["rows"], "y", DROP],
          ],
          feeds: { a },
          constants: { axis: axis(1) },
        },
      };
    case "sumRows":
      return { ReduceSum: single("ReduceSum", { a }, { axis: axis(1) }, DROP) };
    case "sumColumns":
      return { ReduceSum: single("ReduceSum", { a }, { axis: axis(0) }, DROP) };
    case "transpose":
      return { Transpose: single("Transpose", { a }) };
    case "conv2d":
      return {
        NCHW: single("Conv", { a }, { b }, PADDED),
        // Its layout pass cancels these two transposes against its own.
        NHWC: {
          nodes: [
            ["Transpose", ["a"], "image", { perm: TO_NCHW }],
            ["Conv", ["image", "b"], "features", PADDED],
            ["Transpose", ["features"], "y", { perm: TO_NHWC }],
          ],
          feeds: { a: permute(a, TO_NHWC) },
          constants: { b },
          channelsLast: true,
        },
      };
  }
}
