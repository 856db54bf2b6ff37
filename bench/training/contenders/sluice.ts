// Sluice's training step, eager and as a replay.
import { type Tensor, WebGpuContext } from "sluice-gpu";
import type { Setting } from "../../harness/types.js";
import type { Engine, Trial } from "../../timebox/types.js";
import { inTurn, type Job, type Layers, logitsOf, RATE } from "../networks.js";

export async function open(setting: Setting): Promise<Engine<Job>> {
  const gpu = await WebGpuContext.create({ ...setting, powerPreference: "high-performance" });
  return {
    ways: (job) => ({
      replay: () => trial(gpu, job, true),
      ...(!job.memory && { eager: () => trial(gpu, job, false) }),
    }),
  };
}

const layers: Layers<Tensor> = {
  add: (a, b) => a.add(b),
  relu: (x) => x.relu(),
  gelu: (x) => x.gelu("tanh"),
  linear: (x, weight, bias) => x.matmul(weight).add(bias),
  conv: (x, weight, stride) => x.conv2d(weight, undefined, { stride, padding: weight.shape[2] >> 1 }),
  batchNorm: (x, weight, bias) => x.batchNorm(x.mean([0, 2, 3]), x.variance([0, 2, 3]), weight, bias),
  layerNorm: (x, weight, bias) => x.layerNorm(weight, bias),
  pool: (x) => x.mean([2, 3]),
  embed: (ids, tokens, places) => tokens.take(ids).add(places).flatten(0, 1),
  attention(qkv, [batch, length, heads, dim]) {
    const [q, k, v] = qkv
      .reshape([batch, length, 3 * heads, dim])
      .transpose([0, 2, 1, 3])
      .split(3, 1);
    return q
      .attention(k, v, { causal: true })
      .transpose([0, 2, 1, 3])
      .reshape([-1, heads * dim]);
  },
};

async function trial(gpu: WebGpuContext, job: Job, isRecorded: boolean): Promise<Trial> {
  const before = gpu.stats().liveBytes;
  const tensors = [job.x, job.labels, ...job.params].map(({ data, shape }) => gpu.tensor(data, { shape }));
  const [x, labels, ...params] = tensors;
  const optimizer = gpu.adamW(params, { rate: RATE, weightDecay: 0 });
  const lossAndGrads = gpu.valueAndGrad((params: Tensor[]) =>
    logitsOf(job, layers, x, inTurn(params)).crossEntropy(labels),
  );
  const body = () => {
    const [loss, grads] = lossAndGrads(params);
    optimizer.step(grads);
    return loss;
  };
  const sequence = isRecorded ? gpu.record(body) : undefined;
  const bytes = gpu.stats().liveBytes - before;
  let loss = sequence?.result;
  function step() {
    if (sequence) return sequence.submit();
    loss?.dispose();
    loss = gpu.scope(body);
  }
  step();
  const first = await loss!.item();
  return {
    async run(count) {
      for (let i = 0; i < count; i++) step();
      await gpu.sync();
      if (job.memory) return (count * bytes) / 2 ** 20;
    },
    result: async () => [first, await loss!.item()],
    dispose: () => [sequence, loss, optimizer, ...tensors].forEach((owned) => owned?.dispose()),
  };
}
