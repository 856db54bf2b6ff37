// Sluice's sorts, sums at indices and Fourier transforms.
import type { Tensor, WebGpuContext } from "sluice-gpu";
import type { OrderJob } from "./job.js";

export function orderComputation(gpu: WebGpuContext, job: OrderJob, [a, b]: Tensor[]): () => Tensor {
  switch (job.op) {
    case "bincount":
      return () => a.bincount(job.outputShape[0], b);
    case "scatterAdd":
      return () => {
        const sums = gpu.zeros(job.outputShape);
        sums.put(a, b, 0, { accumulate: true });
        return sums;
      };
    default:
      return () => a[job.op]();
  }
}
