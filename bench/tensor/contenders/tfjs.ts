// TensorFlow.js on its WebGPU backend, with its fused ops and the layouts that it prefers.
import type { WebGPUBackend } from "@tensorflow/tfjs-backend-webgpu";
import "@tensorflow/tfjs-backend-webgpu";
import * as tf from "@tensorflow/tfjs-core";
import { fromNhwc, type Input, permute, TO_NHWC } from "../../harness/arrays.js";
import type { Ways } from "../../harness/types.js";
import { finished } from "../../peers/wait.js";
import type { Engine, Trial } from "../../timebox/types.js";
import { CHAIN_OFFSET, EPSILON, type Job } from "../job.js";

type Compute = (...inputs: tf.Tensor[]) => tf.Tensor;

const BATCH_FLAG = "WEBGPU_DEFERRED_SUBMIT_BATCH_SIZE";
const DEFAULT_BATCH = tf.env().getNumber(BATCH_FLAG);

export async function open(): Promise<Engine<Job>> {
  tf.enableProdMode();
  // Otherwise small ops run on the CPU.
  tf.env().set("WEBGPU_CPU_FORWARD", false);
  if (!(await tf.setBackend("webgpu"))) throw new Error("Its WebGPU backend did not start.");
  return { ways };
}

function ways({ op, inputs, outputShape }: Job): Ways<Trial> {
  const way = (compute: Compute, batch?: number) => () => trial(inputs, compute, batch);
  switch (op) {
    case "matmul":
      return { matMul: way((a, b) => tf.matMul(a, b)) };
    case "linear": {
      const [x, weight, bias] = inputs;
      return {
        fused: way((a, b, bias) => tf.fused.matMul({ a, b, bias, transposeB: true })),
        "fused, weight transposed ahead": () =>
          trial([x, permute(weight, [1, 0]), bias], (a, b, bias) => tf.fused.matMul({ a, b, bias })),
      };
    }
    case "matvec":
      return {
        transposeB: way((x, weight) => tf.matMul(x, weight, false, true)),
        "matrix × column": way((x, weight) => tf.matMul(weight, tf.reshape(x, [-1, 1]))),
      };
    case "add":
      return { add: way(tf.add) };
    case "tiny":
      return { add: way(tf.add), "batches of 128": way(tf.add, 128) };
    case "chain": {
      const offset = { shape: [], data: Float32Array.of(CHAIN_OFFSET) };
      const chain: Compute = (a, b, c) => tf.sigmoid(tf.sub(tf.relu(tf.add(tf.mul(a, b), c)), b));
      return { "five ops": () => trial([...inputs, offset], chain) };
    }
    case "softmax":
      return { softmax: way((x) => tf.softmax(x)) };
    case "layerNorm":
      return { batchNorm: way(layerNorm) };
    case "sumAll":
      return { sum: way((x) => tf.sum(x)), "rows first": way((x) => tf.sum(tf.sum(x, 1))) };
    case "sumRows":
      return { sum: way((x) => tf.sum(x, 1)) };
    case "sumColumns":
      return { sum: way((x) => tf.sum(x, 0)) };
    case "transpose":
      return { transpose: way((x) => tf.transpose(x)) };
    case "conv2d":
      return {
        NHWC() {
          const conv = trial([permute(inputs[0], TO_NHWC), permute(inputs[1], [2, 3, 1, 0])], (x, filter) =>
            tf.conv2d(x as tf.Tensor4D, filter as tf.Tensor4D, 1, "same"),
          );
          return { ...conv, result: async () => fromNhwc(await conv.result(), outputShape) };
        },
      };
  }
}

/** It has no layer norm, but `batchNorm` does all that follows the moments in one kernel. */
function layerNorm(x: tf.Tensor, weight: tf.Tensor, bias: tf.Tensor): tf.Tensor {
  const mean = tf.mean(x, 1, true);
  const variance = tf.mean(tf.squaredDifference(x, mean), 1, true);
  return tf.batchNorm(x, mean, variance, tf.reshape(bias, [1, -1]), tf.reshape(weight, [1, -1]), EPSILON);
}

function trial(sources: Input[], compute: Compute, batch = DEFAULT_BATCH): Trial {
  const backend = tf.backend() as WebGPUBackend;
  const inputs = sources.map(({ data, shape }) => tf.tensor(data, shape));
  let output: tf.Tensor | undefined;
  return {
    async run(count) {
      tf.env().set(BATCH_FLAG, batch);
      for (let i = 0; i < count; i++) {
        output?.dispose();
        output = tf.tidy(() => compute(...inputs));
      }
      // Its public way to wait is a download, which the others are not charged for.
      backend.ensureCommandEncoderReady();
      backend.endComputePassEncoder();
      backend.submitQueue();
      await finished(backend.queue);
    },
    result: () => output!.data<"float32">(),
    dispose: () => tf.dispose([...inputs, output]),
  };
}
