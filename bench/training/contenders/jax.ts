// jax-js's training step, all of it under one `jit`.
import { getWebGPUDevice, jit, lax, nn, numpy as np, valueAndGrad } from "@jax-js/jax";
import { mapValues } from "../../harness/records.js";
import { finished } from "../../peers/wait.js";
import { start } from "../../tensor/contenders/jax.js";
import type { Engine, Trial } from "../../timebox/types.js";
import { type Data, EPSILON, inTurn, type Job, type Layers, logitsOf, RATE } from "../networks.js";

export async function open(): Promise<Engine<Job>> {
  await start();
  return {
    ways: (job): Record<string, () => Promise<Trial>> => (job.memory ? {} : { jit: () => trial(job) }),
  };
}

function normalized(x: np.Array, axes: number[], weight: np.Array, bias: np.Array): np.Array {
  const centred = x.ref.sub(x.mean(axes, { keepdims: true }));
  const spread = np.sqrt(np.square(centred.ref).mean(axes, { keepdims: true }).add(EPSILON));
  return centred.div(spread).mul(weight).add(bias);
}

const consuming: Layers<np.Array> = {
  add: np.add,
  relu: nn.relu,
  gelu: (x) => nn.gelu(x, { approximate: true }),
  linear: (x, weight, bias) => np.matmul(x, weight).add(bias),
  conv(x, weight, stride) {
    const ends: [number, number] = [weight.shape[2] >> 1, weight.shape[2] >> 1];
    return lax.convGeneralDilated(x, weight, [stride, stride], [ends, ends]);
  },
  batchNorm: (x, weight, bias) =>
    normalized(x, [0, 2, 3], weight.reshape([-1, 1, 1]), bias.reshape([-1, 1, 1])),
  layerNorm: (x, weight, bias) => normalized(x, [1], weight, bias),
  pool: (x) => x.mean([2, 3]),
  embed: (ids, tokens, places) => np.take(tokens, ids, 0).add(places).reshape([ids.size, -1]),
  attention(qkv, [batch, length, heads, dim]) {
    const [q, k, v] = np.split(qkv.reshape([batch, length, 3 * heads, dim]), 3, 2);
    return nn.dotProductAttention(q, k, v, { isCausal: true }).reshape([-1, heads * dim]);
  },
};

/** Its operations use up their operands, and the networks use some twice. Under `jit` a spare reference is free. */
const layers = mapValues(
  consuming as unknown as Record<string, (...given: unknown[]) => np.Array>,
  (layer) =>
    (...given: unknown[]) =>
      layer(...given.map((each) => (each as np.Array).ref ?? each)),
) as unknown as Layers<np.Array>;

type State = { params: np.Array[]; means: np.Array[]; squares: np.Array[]; count: np.Array; loss?: np.Array };

async function trial(job: Job): Promise<Trial> {
  const upload = ({ data, shape }: Data) => np.array(data, { shape });
  const [x, labels] = [upload(job.x), nn.oneHot(upload(job.labels), job.classes)];
  const compiled = jit(({ params, means, squares, count }: State, x: np.Array, labels: np.Array): State => {
    const lossOf = (params: np.Array[]) =>
      nn
        .logSoftmax(logitsOf(job, layers, x, inTurn(params)))
        .mul(labels)
        .sum()
        .div(-job.labels.data.length);
    const [loss, grads] = valueAndGrad(lossOf)(params.map((each) => each.ref));
    count = count.add(1);
    const [first, second] = [0.9, 0.999].map((beta) => np.subtract(1, np.exp(count.ref.mul(Math.log(beta)))));
    means = means.map((mean, at) => mean.mul(0.9).add(grads[at].ref.mul(0.1)));
    squares = squares.map((square, at) => square.mul(0.999).add(np.square(grads[at]).mul(0.001)));
    const way = (at: number) =>
      means[at].ref.div(first.ref).div(np.sqrt(squares[at].ref.div(second.ref)).add(1e-8));
    return { params: params.map((each, at) => each.sub(way(at).mul(RATE))), means, squares, count, loss };
  });
  const zeros = () => job.params.map(({ shape }) => np.zeros(shape));
  let state: State = {
    params: job.params.map(upload),
    means: zeros(),
    squares: zeros(),
    count: np.zeros([]),
  };
  function step() {
    const { loss, ...rest } = state;
    loss?.dispose();
    state = compiled(rest, x.ref, labels.ref);
    // It is lazy: this submits, without waiting.
    for (const each of [state.loss!, ...state.params]) each.ref.gpuBufferSync();
  }
  step();
  const read = async () => ((await state.loss!.ref.data()) as Float32Array)[0];
  const first = await read();
  return {
    async run(count) {
      for (let i = 0; i < count; i++) step();
      await finished(getWebGPUDevice().queue);
    },
    result: async () => [first, await read()],
    dispose: () => [compiled, x, labels, ...Object.values(state).flat()].forEach((owned) => owned.dispose()),
  };
}
