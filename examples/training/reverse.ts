// A causal transformer that learns to read six digits, and to go on with the same backwards.
import type { Tensor, WebGpuContext } from "sluice-gpu";
import { initializer, type Task } from "./train.js";

const [BATCH, DIGITS, WIDTH, HEADS, LAYERS] = [16, 6, 32, 2, 2];

type Layer = Record<"mixNorm" | "qkv" | "mix" | "upNorm" | "up" | "down", Tensor>;
type Params = Record<"tokens" | "places" | "head", Tensor> & { layers: Layer[] };

function block(x: Tensor, layer: Layer): Tensor {
  const [q, k, v] = x
    .layerNorm(layer.mixNorm)
    .linear(layer.qkv)
    .reshape([BATCH, -1, 3 * HEADS, WIDTH / HEADS])
    .transpose([0, 2, 1, 3])
    .split(3, 1);
  const attended = q.attention(k, v, { causal: true }).transpose([0, 2, 1, 3]).reshape(x.shape);
  const mixed = attended.linear(layer.mix).add(x);
  return mixed.layerNorm(layer.upNorm).linear(layer.up).gelu().linear(layer.down).dropout(0.05).add(mixed);
}

export function reverseTask(gpu: WebGpuContext): Task<Params> {
  const random = initializer(gpu);
  const layers = Array.from({ length: LAYERS }, () => ({
    mixNorm: gpu.ones([WIDTH]),
    qkv: random(3 * WIDTH, WIDTH),
    mix: random(WIDTH, WIDTH),
    upNorm: gpu.ones([WIDTH]),
    up: random(2 * WIDTH, WIDTH),
    down: random(WIDTH, 2 * WIDTH),
  }));
  return {
    params: { tokens: random(10, WIDTH), places: random(2 * DIGITS, WIDTH), head: random(10, WIDTH), layers },
    rate: 0.01,
    measure({ tokens, places, head, layers }) {
      const digits = gpu.rand([BATCH, DIGITS]).mul(10).cast("int32").realize();
      const labels = digits.flip(1);
      const hidden = layers.reduce(block, tokens.take(gpu.concat([digits, labels], 1)).add(places));
      // Only the second half can be foretold, each digit from the place before it.
      const logits = hidden
        .slice([0, DIGITS - 1], [BATCH, -1])
        .layerNorm()
        .linear(head);
      return [logits.crossEntropy(labels), logits.argmax(-1).equal(labels).mean()];
    },
  };
}
