// Sluice's tensor ops, through the public API alone, with its defaults. A formula, which the peers compile ahead, is
// also replayed.
import { WebGpuContext, type Tensor } from "sluice-gpu";
import { requestDevice } from "../../harness/adapter.js";
import type { Input } from "../../harness/arrays.js";
import type { Setting } from "../../harness/types.js";
import type { Engine, Trial } from "../../timebox/types.js";
import { type Algebra, evaluate } from "../formula.js";
import { CHAIN_OFFSET, EPSILON, type Job, MASK_LEVEL, scoreBias, takenRows } from "../job.js";
import { isOrder, orderOperands } from "../order/job.js";
import { orderComputation } from "../order/sluice.js";

export async function open(setting: Setting): Promise<Engine<Job>> {
  const gpu = await WebGpuContext.create({ ...setting, powerPreference: "high-performance" });
  let plain: WebGpuContext | undefined;
  const contextFor = async (job: Job) =>
    "featureless" in job && job.featureless
      ? (plain ??= await WebGpuContext.create({ device: await requestDevice(setting.gpu) }))
      : gpu;
  return {
    ways: (job) => ({
      eager: async () => trial(await contextFor(job), job),
      ...(job.op === "formula" && { replay: () => Promise.resolve(trial(gpu, job, true)) }),
    }),
  };
}

const algebraOf = (gpu: WebGpuContext): Algebra<Tensor> => ({
  add: (a, b) => a.add(b),
  sub: (a, b) => a.sub(b),
  mul: (a, b) => a.mul(b),
  square: (x) => x.mul(x),
  sigmoid: (x) => x.sigmoid(),
  tanh: (x) => x.tanh(),
  silu: (x) => x.silu(),
  gelu: (x) => x.gelu("tanh"),
  sum: (x, axes) => x.sum(axes, true),
  slice: (x, start, end) => x.slice(start, end),
  concat: (a, b, axis) => gpu.concat([a, b], axis),
});

function upload(gpu: WebGpuContext, job: Job): Tensor[] {
  const tensor = ({ data, shape }: Input) => gpu.tensor(data, { shape });
  const [a, b, c, mask] = job.inputs;
  if (isOrder(job)) return orderOperands(job).map(({ data, shape }) => gpu.tensor(data, { shape }));
  if (job.op === "take") return [tensor(a), gpu.tensor(takenRows(job.inputs))];
  if (job.op === "attention" && job.byParts) return [a, b, c, ...scoreBias(job)].map(tensor);
  if (job.op === "attention" && mask) return [...[a, b, c].map(tensor), tensor(mask).greater(MASK_LEVEL)];
  return job.inputs.map((input) => (job.half ? tensor(input).cast(job.half) : tensor(input)));
}

function computation(gpu: WebGpuContext, job: Job, inputs: Tensor[]): () => Tensor {
  if (isOrder(job)) return orderComputation(gpu, job, inputs);
  const [a, b, c, mask] = inputs;
  // For work that has intermediate results to dispose.
  const scoped = (body: () => Tensor) => () => gpu.scope(body);
  const lastAxes = a.shape.map((_, axis) => axis);
  const swapped = [...lastAxes.slice(0, -2), ...lastAxes.slice(-2).reverse()];
  switch (job.op) {
    case "matmul":
      if (job.transposed === "a") return scoped(() => a.transpose(swapped).matmul(b));
      if (job.transposed === "b") return scoped(() => a.matmul(b.transpose(swapped)));
      return () => a.matmul(b);
    case "linear":
    case "matvec":
      return () => a.linear(b, c);
    case "add":
    case "tiny":
      return () => a.add(b);
    case "chain":
      return scoped(() => a.mul(b).add(CHAIN_OFFSET).relu().sub(b).sigmoid());
    case "formula": {
      const algebra = algebraOf(gpu);
      return scoped(() => evaluate(job.formula, algebra, (index) => inputs[index]));
    }
    case "softmax":
      return () => a.softmax();
    case "layerNorm":
      return () => a.layerNorm(b, c, EPSILON);
    case "rmsNorm":
      return () => a.rmsNorm(b, EPSILON);
    case "sumAll":
      return () => a.sum();
    case "sumRows":
      return () => a.sum(1);
    case "sumColumns":
      return () => a.sum(0);
    case "cumsum":
      return () => a.cumsum(job.axis);
    case "argmax":
      return () => a.argmax(1);
    case "topk":
      return scoped(() => a.topk(job.outputShape[1]).values);
    case "take":
      return () => a.take(b, 0);
    case "transpose":
      return () => a.transpose(job.axes);
    case "attention":
      if (!job.byParts) return () => a.attention(b, c, { causal: job.causal, mask });
      return scoped(() => {
        const scores = a.matmul(b.transpose(swapped)).mul(job.outputShape[3] ** -0.5);
        return (mask ? scores.add(mask) : scores).softmax().matmul(c);
      });
    case "conv2d":
      return () => a.conv2d(b, undefined, { stride: job.stride, padding: job.padding, groups: job.groups });
    case "convTranspose2d": {
      const { stride, padding, outputPadding, groups } = job;
      return () => a.convTranspose2d(b, undefined, { stride, padding, outputPadding, groups });
    }
    case "resize":
      return () =>
        a.resize([job.outputShape[2], job.outputShape[3]], { mode: job.mode, antialias: job.antialias });
    case "maxPool":
      return () => a.maxPool2d(job.size, { stride: job.stride });
  }
}

function trial(gpu: WebGpuContext, job: Job, isRecorded = false): Trial {
  const inputs = gpu.scope(() => upload(gpu, job).map((input) => input.realize()));
  const packed = job.op === "linear" && job.packed ? inputs[1].quantize(job.packed) : undefined;
  const compute = packed ? () => inputs[0].linear(packed) : computation(gpu, job, inputs);
  const sequence = isRecorded ? gpu.record(compute) : undefined;
  let output = sequence?.result;
  function step() {
    if (sequence) return sequence.submit();
    output?.dispose();
    output = compute().realize();
  }
  return {
    async run(count) {
      const before = gpu.stats().dispatches;
      for (let i = 0; i < count; i++) step();
      await gpu.sync();
      // A result that stayed a view, or was dropped unread, would be right when read and yet cost nothing here.
      const dispatches = gpu.stats().dispatches - before;
      if (dispatches < count) throw new Error(`${count} ops made only ${dispatches} dispatches.`);
    },
    result: () => output!.data(),
    dispose: () => [sequence, ...inputs, packed, output].forEach((owned) => owned?.dispose()),
  };
}
