// TensorFlow.js's sorts, sums at indices and Fourier transforms.
import * as tf from "@tensorflow/tfjs-core";
import { isCrowded, type OrderJob } from "./job.js";

type Compute = (...inputs: tf.Tensor[]) => tf.Tensor;

/** Its transform is the sum of the definition, which for a longer row would have the GPU reset. */
const LONGEST_FFT = 2 ** 16;

const paired = (z: tf.Tensor) => tf.stack([tf.real(z), tf.imag(z)], 2);

export function orderComputations(job: OrderJob): Record<string, Compute> {
  const [length, columns] = job.outputShape;
  switch (job.op) {
    case "sort":
      return { topk: (x) => tf.neg(tf.topk(tf.neg(x), columns).values) };
    case "argsort":
      return job.featureless ? {} : { topk: (x) => tf.topk(tf.neg(x), columns).indices };
    case "fft":
      if (columns > LONGEST_FFT) return {};
      return { fft: (x) => paired(tf.fft(tf.complex(...(tf.unstack(x, 2) as [tf.Tensor, tf.Tensor])))) };
    case "rfft":
      return { rfft: (x) => paired(tf.rfft(x)) };
    case "scatterAdd":
      if (isCrowded(job)) return {};
      return {
        scatterND: (indices, x) => tf.scatterND(tf.reshape(indices, [-1, 1]), x, job.outputShape),
        unsortedSegmentSum: (indices, x) => tf.unsortedSegmentSum(x, indices as tf.Tensor1D, length),
      };
    case "bincount":
      return {
        bincount: (x, weights) => tf.bincount(x as tf.Tensor1D, (weights as tf.Tensor1D) ?? [], length),
      };
  }
}
