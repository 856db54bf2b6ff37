// A convolutional network that learns to tell four shapes apart, in noisy pictures that the GPU draws.
import type { Tensor, WebGpuContext } from "sluice-gpu";
import { initializer, type Task } from "./train.js";

const [BATCH, SIDE] = [32, 12];

type Params = Record<"first" | "second" | "head", { weight: Tensor; bias: Tensor }>;

/** A disc, a ring, a cross or a saltire, at any place. Each replay draws others. */
function pictures(gpu: WebGpuContext): { images: Tensor; labels: Tensor } {
  const labels = gpu.rand([BATCH]).mul(4).cast("int32").realize();
  const distances = (...shape: number[]) => {
    const centres = gpu
      .rand([BATCH, 1, 1, 1])
      .mul(SIDE - 6)
      .floor()
      .add(3);
    return gpu.arange(SIDE).reshape(shape).sub(centres).abs().realize();
  };
  const [x, y] = [distances(SIDE), distances(SIDE, 1)];
  const radius = x.square().add(y.square()).sqrt();
  const shapes = [radius.less(2.5), radius.greater(2), x.minimum(y).equal(0), x.equal(y)];
  const kind = labels.reshape([BATCH, 1, 1, 1]);
  const chosen = shapes.reduce((others, shape, label) => gpu.where(kind.equal(label), shape, others));
  return {
    images: gpu
      .randn(radius.shape)
      .mul(0.2)
      .add(chosen.logicalAnd(radius.less(3.5))),
    labels,
  };
}

export function shapesTask(gpu: WebGpuContext): Task<Params> {
  const random = initializer(gpu);
  const layer = (...shape: number[]) => ({ weight: random(...shape), bias: gpu.zeros([shape[0]]) });
  return {
    params: { first: layer(8, 1, 3, 3), second: layer(16, 8, 3, 3), head: layer(4, 16) },
    rate: 0.03,
    measure({ first, second, head }) {
      const { images, labels } = pictures(gpu);
      const edges = images.conv2d(first.weight, first.bias, { padding: 1 }).relu().maxPool2d(2);
      const parts = edges.conv2d(second.weight, second.bias).relu();
      const logits = parts.max([2, 3]).linear(head.weight, head.bias);
      return [logits.crossEntropy(labels), logits.argmax(1).equal(labels).mean()];
    },
  };
}
