// TensorFlow.js on its WebGPU backend, with its fused ops and the layouts that it prefers.
import type { WebGPUBackend } from "@tensorflow/tfjs-backend-webgpu";
import "@tensorflow/tfjs-backend-webgpu";
import * as tf from "@tensorflow/tfjs-core";
import { type Input, permute, restore, type Source, TO_NHWC } from "../../harness/arrays.js";
import { mapValues } from "../../harness/records.js";
import type { Ways } from "../../harness/types.js";
import { finished } from "../../peers/wait.js";
import type { Engine, Trial } from "../../timebox/types.js";
import { type Algebra, evaluate } from "../formula.js";
import { CHAIN_OFFSET, EPSILON, type Job, scoreBias, takenRows } from "../job.js";
import { isOrder, orderOperands } from "../order/job.js";
import { orderComputations } from "../order/tfjs.js";

type Compute = (...inputs: tf.Tensor[]) => tf.Tensor;

export const BATCH_FLAG = "WEBGPU_DEFERRED_SUBMIT_BATCH_SIZE";
export const DEFAULT_BATCH = tf.env().getNumber(BATCH_FLAG);

export async function start(): Promise<void> {
  tf.enableProdMode();
  // Otherwise small ops run on the CPU.
  tf.env().set("WEBGPU_CPU_FORWARD", false);
  if (!(await tf.setBackend("webgpu"))) throw new Error("Its WebGPU backend did not start.");
}

export async function open(): Promise<Engine<Job>> {
  await start();
  return { ways };
}

/** Its public way to wait is a download, which the others are not charged for. */
export function submitted(backend: WebGPUBackend): Promise<void> {
  backend.ensureCommandEncoderReady();
  backend.endComputePassEncoder();
  backend.submitQueue();
  return finished(backend.queue);
}

const scalars = new Map<number, tf.Tensor>();

/** A plain number would be uploaded at every use. */
export function scalar(value: number): tf.Tensor {
  if (!scalars.has(value)) scalars.set(value, tf.keep(tf.scalar(value)));
  return scalars.get(value)!;
}

const GELU_SLOPE = 2 * Math.sqrt(2 / Math.PI);

export const algebra: Algebra<tf.Tensor> = {
  add: tf.add,
  sub: tf.sub,
  mul: tf.mul,
  square: tf.square,
  sigmoid: tf.sigmoid,
  tanh: tf.tanh,
  silu: (x) => tf.mul(x, tf.sigmoid(x)),
  gelu(x) {
    const slope = tf.add(tf.mul(tf.square(x), scalar(GELU_SLOPE * 0.044715)), scalar(GELU_SLOPE));
    return tf.mul(x, tf.sigmoid(tf.mul(x, slope)));
  },
  sum: (x, axes) => tf.sum(x, axes, true),
  slice: (x, start, end) =>
    tf.slice(
      x,
      start,
      end.map((to, axis) => to - start[axis]),
    ),
  concat: (a, b, axis) => tf.concat([a, b], axis),
};

const explicit = ([y, x]: number[]): tf.backend_util.ExplicitPadding => [
  [0, 0],
  [y, y],
  [x, x],
  [0, 0],
];

/** It has no half types, so it does those rows in float32. */
function ways(job: Job): Ways<Trial> {
  if (isOrder(job))
    return mapValues(orderComputations(job), (compute) => () => trial(orderOperands(job), compute));
  const { inputs, outputShape } = job;
  const channelsLast = (
    others: () => Input[],
    compute: (...inputs: tf.Tensor4D[]) => tf.Tensor,
  ): Ways<Trial> => ({
    NHWC() {
      const made = trial([permute(inputs[0], TO_NHWC), ...others()], compute as Compute);
      return { ...made, result: async () => restore(await made.result(), outputShape, TO_NHWC) };
    },
  });
  const way = (compute: Compute, batch?: number) => () => trial(inputs, compute, batch);
  switch (job.op) {
    case "matmul":
      return { matMul: way((a, b) => tf.matMul(a, b, job.transposed === "a", job.transposed === "b")) };
    case "linear": {
      const [x, weight, ...bias] = inputs;
      return {
        fused: way((a, b, bias) => tf.fused.matMul({ a, b, bias, transposeB: true })),
        "fused, weight transposed ahead": () =>
          trial([x, permute(weight, [1, 0]), ...bias], (a, b, bias) => tf.fused.matMul({ a, b, bias })),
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
    case "chain":
      return {
        "five ops": way((a, b) => tf.sigmoid(tf.sub(tf.relu(tf.add(tf.mul(a, b), scalar(CHAIN_OFFSET))), b))),
      };
    case "formula":
      return { ops: way((...tensors) => evaluate(job.formula, algebra, (index) => tensors[index])) };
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
    case "rmsNorm":
      return {
        batchNorm: way((x, weight) =>
          tf.batchNorm(
            x,
            tf.reshape(scalar(0), [1, 1]),
            tf.mean(tf.square(x), 1, true),
            undefined,
            tf.reshape(weight, [1, -1]),
            EPSILON,
          ),
        ),
      };
    case "cumsum":
      return { cumsum: way((x) => tf.cumsum(x, job.axis)) };
    case "argmax":
      return { argMax: way((x) => tf.argMax(x, 1)) };
    case "topk":
      return { topk: way((x) => tf.topk(x, outputShape[1]).values) };
    case "take":
      return {
        gather: () =>
          trial([inputs[0], { ...inputs[1], data: takenRows(inputs) }], (table, rows) =>
            tf.gather(table, rows),
          ),
      };
    case "transpose":
      return { transpose: way((x) => tf.transpose(x, job.axes)) };
    case "attention":
      return { "matMul and softmax": () => trial([...inputs.slice(0, 3), ...scoreBias(job)], attention) };
    case "conv2d": {
      const pads = explicit(job.padding);
      const [conv, axes] = job.groups > 1 ? [tf.depthwiseConv2d, [2, 3, 0, 1]] : [tf.conv2d, [2, 3, 1, 0]];
      return channelsLast(
        () => [permute(inputs[1], axes)],
        (image, filter) => conv(image, filter, job.stride, pads),
      );
    }
    case "convTranspose2d": {
      const inputShape = TO_NHWC.map((axis) => outputShape[axis]) as [number, number, number, number];
      const [strides, pad] = [job.stride, explicit(job.padding)];
      const attributes = { strides, pad, inputShape, dilations: 1 } as unknown as tf.NamedAttrMap;
      return channelsLast(
        () => [permute(inputs[1], job.groups > 1 ? [2, 3, 0, 1] : [2, 3, 1, 0])],
        // It has the depthwise kind only as a gradient's kernel.
        (dy, filter) =>
          job.groups > 1
            ? tf.engine().runKernel(tf.DepthwiseConv2dNativeBackpropInput, { dy, filter }, attributes)
            : tf.conv2dTranspose(dy, filter, inputShape, strides, pad),
      );
    }
    case "resize": {
      if (job.antialias || job.mode === "bicubic") return {};
      const resize = job.mode === "nearest" ? tf.image.resizeNearestNeighbor : tf.image.resizeBilinear;
      return channelsLast(
        () => [],
        (image) => resize(image, [outputShape[2], outputShape[3]], false, job.mode === "bilinear"),
      );
    }
    case "maxPool":
      return channelsLast(
        () => [],
        (image) => tf.maxPool(image, job.size, job.stride, "valid"),
      );
  }
}

/** The heads that share keys are taken as one, with more queries. */
function attention(q: tf.Tensor, k: tf.Tensor, v: tf.Tensor, bias?: tf.Tensor): tf.Tensor {
  const [batch, keyHeads, , size] = k.shape;
  const folded = tf.reshape(tf.mul(q, scalar(size ** -0.5)), [batch, keyHeads, -1, size]);
  const scores = tf.matMul(folded, k, false, true);
  const biased = bias ? tf.add(tf.reshape(scores, [-1, ...bias.shape]), bias) : scores;
  return tf.matMul(tf.reshape(tf.softmax(biased), scores.shape), v);
}

/** It has no layer norm, but `batchNorm` does all that follows the moments in one kernel. */
function layerNorm(x: tf.Tensor, weight: tf.Tensor, bias: tf.Tensor): tf.Tensor {
  const mean = tf.mean(x, 1, true);
  const variance = tf.mean(tf.squaredDifference(x, mean), 1, true);
  return tf.batchNorm(x, mean, variance, tf.reshape(bias, [1, -1]), tf.reshape(weight, [1, -1]), EPSILON);
}

function trial(sources: Source[], compute: Compute, batch = DEFAULT_BATCH): Trial {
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
      await submitted(backend);
    },
    result: () => output!.data(),
    dispose: () => tf.dispose([...inputs, output]),
  };
}
