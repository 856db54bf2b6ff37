// TensorFlow.js's training step, with channels last.
import type { WebGPUBackend } from "@tensorflow/tfjs-backend-webgpu";
import * as tf from "@tensorflow/tfjs-core";
import "@tensorflow/tfjs-core/dist/public/chained_ops/register_all_chained_ops.js";
import "@tensorflow/tfjs-core/dist/register_all_gradients.js";
import {
  algebra,
  BATCH_FLAG,
  DEFAULT_BATCH,
  scalar,
  start,
  submitted,
} from "../../tensor/contenders/tfjs.js";
import type { Engine, Trial } from "../../timebox/types.js";
import { type Data, EPSILON, inTurn, type Job, type Layers, logitsOf, RATE } from "../networks.js";

export async function open(): Promise<Engine<Job>> {
  await start();
  return {
    ways: (job): Record<string, () => Promise<Trial>> =>
      job.memory ? {} : { eager: () => trial(job, DEFAULT_BATCH), "long batches": () => trial(job, 256) },
  };
}

function normalized(x: tf.Tensor, axes: number[], weight: tf.Tensor, bias: tf.Tensor): tf.Tensor {
  const centred = tf.sub(x, tf.mean(x, axes, true));
  const scale = tf.rsqrt(tf.add(tf.mean(tf.square(centred), axes, true), scalar(EPSILON)));
  return tf.add(tf.mul(tf.mul(centred, scale), weight), bias);
}

const layersWith = (mask: tf.Tensor): Layers<tf.Tensor> => ({
  add: tf.add,
  relu: tf.relu,
  gelu: algebra.gelu,
  linear: (a, b, bias) => tf.fused.matMul({ a, b, bias }),
  conv: (x, weight, stride) =>
    tf.conv2d(x as tf.Tensor4D, weight as tf.Tensor4D, stride, weight.shape[0] >> 1),
  batchNorm: (x, weight, bias) => normalized(x, [0, 1, 2], weight, bias),
  layerNorm: (x, weight, bias) => normalized(x, [1], weight, bias),
  pool: (x) => tf.mean(x, [1, 2]),
  embed(ids, tokens, places) {
    const rows = tf.reshape(tf.gather(tokens, tf.reshape(ids, [-1])), [-1, ...places.shape]);
    return tf.reshape(tf.add(rows, places), [ids.size, -1]);
  },
  attention(qkv, [batch, length, heads, dim]) {
    const [q, k, v] = tf.split(
      tf.transpose(tf.reshape(qkv, [batch, length, 3 * heads, dim]), [0, 2, 1, 3]),
      3,
      1,
    );
    const weights = tf.softmax(tf.add(tf.matMul(tf.mul(q, scalar(dim ** -0.5)), k, false, true), mask));
    return tf.reshape(tf.transpose(tf.matMul(weights, v), [0, 2, 1, 3]), [-1, heads * dim]);
  },
});

async function trial(job: Job, batch: number): Promise<Trial> {
  const upload = ({ data, shape }: Data, order: number[]) =>
    shape.length === 4 ? tf.transpose(tf.tensor(data, shape), order) : tf.tensor(data, shape);
  const length = job.kind === "transformer" ? job.length : 1;
  const ahead = Float32Array.from({ length: length ** 2 }, (_, at) =>
    at % length > at / length ? -1e30 : 0,
  );
  const [x, labels, mask] = tf.tidy(() => [
    upload(job.x, [0, 2, 3, 1]),
    tf.cast(tf.oneHot(upload(job.labels, []), job.classes), "float32"),
    tf.tensor(ahead, [length, length]),
  ]);
  const params = job.params.map((each) => tf.tidy(() => tf.variable(upload(each, [2, 3, 1, 0]))));
  const optimizer = tf.train.adam(RATE, 0.9, 0.999, 1e-8);
  const lossOf = () =>
    tf.losses.softmaxCrossEntropy<tf.Tensor, tf.Scalar>(
      labels,
      logitsOf(job, layersWith(mask), x, inTurn(params)),
      undefined,
      0,
      tf.Reduction.MEAN,
    );
  let loss = optimizer.minimize(lossOf, true, params)!;
  const [first] = await loss.data();
  return {
    async run(count) {
      tf.env().set(BATCH_FLAG, batch);
      for (let i = 0; i < count; i++) {
        loss.dispose();
        loss = optimizer.minimize(lossOf, true, params)!;
      }
      await submitted(tf.backend() as WebGPUBackend);
    },
    result: async () => [first, ...(await loss.data())],
    dispose: () => [optimizer, x, labels, mask, loss, ...params].forEach((owned) => owned.dispose()),
  };
}
