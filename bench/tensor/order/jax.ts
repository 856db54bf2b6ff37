// jax-js's sorts, sums at indices and Fourier transforms.
import { numpy as np, vjp } from "@jax-js/jax";
import { isCrowded, type OrderJob } from "./job.js";

type Compute = (...inputs: np.Array[]) => np.Array;

const paired = ({ real, imag }: np.fft.ComplexPair) => np.stack([real, imag], 2);

export function orderComputations(job: OrderJob): Record<string, Compute> {
  switch (job.op) {
    case "sort":
    case "argsort":
      return job.featureless ? {} : { jit: (x) => np[job.op](x) };
    case "fft":
      return { jit: (x) => paired(np.fft.fft({ real: x.ref.slice([], [], 0), imag: x.slice([], [], 1) })) };
    case "rfft":
      return { jit: (x) => paired(np.fft.rfft(x)) };
    case "scatterAdd":
    case "bincount": {
      // It scatters only as the gradient of `take`.
      const scatter: Compute = (indices, x = np.ones(indices.shape)) => {
        const [, backward] = vjp(
          (table: np.Array) => np.take(table, indices, 0),
          [np.zeros(job.outputShape)],
        );
        return backward(x)[0];
      };
      return isCrowded(job) ? {} : { "gradient of take": scatter };
    }
  }
}
