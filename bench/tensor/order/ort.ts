// Sorts, sums at indices and Fourier transforms as ONNX graphs.
import { sizeOf } from "../../harness/arrays.js";
import { integers } from "../../peers/onnx.js";
import type { Plan } from "../contenders/ort-graphs.js";
import { isCrowded, type OrderJob, orderOperands } from "./job.js";

export function orderPlans(job: OrderJob): Record<string, (plan: Plan) => unknown> {
  const [a, b] = job.inputs;
  const filled = (shape: number[], value: number) => ({
    shape,
    data: new Float32Array(sizeOf(shape)).fill(value),
  });
  switch (job.op) {
    case "sort":
      return { TopK: ({ op, feed }) => op("TopK", [feed(a), integers(a.shape[1])], { largest: 0 }, 2) };
    // It would be the same TopK.
    case "argsort":
      return {};
    case "fft":
      return { DFT: ({ op, feed }) => op("DFT", [feed(a)]) };
    case "rfft":
      return { DFT: ({ op, feed }) => op("DFT", [feed({ ...a, shape: [...a.shape, 1] })], { onesided: 1 }) };
    case "scatterAdd":
    case "bincount":
      if (isCrowded(job)) return {};
      return {
        ScatterND(plan) {
          const { op, feed } = plan;
          // A replay leaves out its copy of the zeros, and goes on adding.
          plan.isCaptured = false;
          const indices = {
            shape: [...a.shape, 1],
            data: BigInt64Array.from(orderOperands(job)[0].data, BigInt),
          };
          const operands = [feed(filled(job.outputShape, 0)), indices, feed(b ?? filled(a.shape, 1))];
          op("ScatterND", operands, { reduction: "add" });
        },
      };
  }
}
