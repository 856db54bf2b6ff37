// jax-js on its WebGPU backend, with every op under `jit`.
import { defaultDevice, getWebGPUDevice, init, jit, lax, nn, numpy as np } from "@jax-js/jax";
import { permute, restore, type Source, SWAP_HEADS } from "../../harness/arrays.js";
import { mapValues } from "../../harness/records.js";
import type { Ways } from "../../harness/types.js";
import { finished } from "../../peers/wait.js";
import type { Engine, Trial } from "../../timebox/types.js";
import { type Algebra, evaluate } from "../formula.js";
import { CHAIN_OFFSET, EPSILON, type Job, scoreBias, takenRows } from "../job.js";
import { isOrder, orderOperands } from "../order/job.js";
import { orderComputations } from "../order/jax.js";

type Compute = (...inputs: np.Array[]) => np.Array;

export async function start(): Promise<void> {
  if (!(await init("webgpu")).includes("webgpu")) throw new Error("Its WebGPU backend did not start.");
  defaultDevice("webgpu");
}

export async function open(): Promise<Engine<Job>> {
  await start();
  return { ways };
}

const algebra: Algebra<np.Array> = {
  add: np.add,
  sub: np.subtract,
  mul: np.multiply,
  square: np.square,
  sigmoid: nn.sigmoid,
  tanh: np.tanh,
  silu: nn.silu,
  gelu: (x) => nn.gelu(x, { approximate: true }),
  sum: (x, axes) => x.sum(axes, { keepdims: true }),
  slice: (x, start, end) => x.slice(...start.map((from, axis): [number, number] => [from, end[axis]])),
  concat: (a, b, axis) => np.concatenate([a, b], axis),
};

const turned = (x: np.Array, when = true) => (when ? np.matrixTranspose(x) : x);

/** It does rows of half types in float32, and those of float16 in that too. */
function ways(job: Job): Ways<Trial> {
  const plain = waysIn(job, np.float32);
  if (job.half !== "float16" || !getWebGPUDevice().features.has("shader-f16")) return plain;
  const halves = Object.entries(waysIn(job, np.float16)).map(
    ([name, make]) => [`${name}, in float16`, make] as const,
  );
  return { ...plain, ...Object.fromEntries(halves) };
}

function waysIn(job: Job, dtype: np.DType): Ways<Trial> {
  const { inputs, outputShape } = job;
  const on = (sources: Source[], compute: Compute) => trial(sources, compute, dtype);
  if (isOrder(job))
    return mapValues(orderComputations(job), (compute) => () => on(orderOperands(job), compute));
  const way = (compute: Compute) => () => on(inputs, compute);
  switch (job.op) {
    case "matmul":
      return {
        jit: way((a, b) => np.matmul(turned(a, job.transposed === "a"), turned(b, job.transposed === "b"))),
      };
    case "linear": {
      const [x, weight, ...bias] = inputs;
      const affine = (x: np.Array, weight: np.Array, bias?: np.Array) =>
        bias ? np.matmul(x, weight).add(bias) : np.matmul(x, weight);
      return {
        jit: way((x, weight, bias) => affine(x, weight.transpose(), bias)),
        "weight transposed ahead": () => on([x, permute(weight, [1, 0]), ...bias], affine),
      };
    }
    case "matvec":
      return { jit: way((x, weight) => np.matmul(x, weight.transpose())) };
    case "add":
    case "tiny":
      return { jit: way((a, b) => a.add(b)) };
    case "chain":
      return { jit: way((a, b) => nn.sigmoid(nn.relu(a.mul(b.ref).add(CHAIN_OFFSET)).sub(b))) };
    case "softmax":
      return { jit: way((x) => nn.softmax(x)) };
    case "layerNorm":
      return {
        jit: way((x, weight, bias) => nn.standardize(x, -1, { epsilon: EPSILON }).mul(weight).add(bias)),
      };
    case "sumAll":
      return { jit: way((x) => x.sum()), "rows first": way((x) => x.sum(1).sum()) };
    case "sumRows":
      return { jit: way((x) => x.sum(1)) };
    case "sumColumns":
      return { jit: way((x) => x.sum(0)) };
    case "formula":
      return { jit: way((...arrays) => evaluate(job.formula, algebra, (index) => arrays[index].ref)) };
    case "rmsNorm":
      return {
        jit: way((x, weight) =>
          x.ref.div(np.sqrt(np.square(x).mean(1, { keepdims: true }).add(EPSILON))).mul(weight),
        ),
      };
    case "cumsum":
      return { jit: way((x) => np.cumsum(x, job.axis)) };
    case "argmax":
      return { jit: way((x) => np.argmax(x, 1)) };
    case "topk":
      return { jit: way((x) => lax.topK(x, outputShape[1])[0]) };
    case "take":
      return {
        jit: () =>
          on([inputs[0], { ...inputs[1], data: takenRows(inputs) }], (table, rows) =>
            np.take(table, rows, 0),
          ),
      };
    case "transpose":
      return { jit: way((x) => x.transpose(job.axes)) };
    case "attention": {
      const qkv = inputs.slice(0, 3);
      const byParts = { "matmul and softmax": () => on([...qkv, ...scoreBias(job)], attention) };
      const dotProductAttention = (): Trial => {
        const sources = [...qkv.map((x) => permute(x, SWAP_HEADS)), ...(job.causal ? [] : scoreBias(job))];
        const made = on(sources, (q, k, v, bias) =>
          nn.dotProductAttention(q, k, v, { bias, isCausal: job.causal }),
        );
        return { ...made, result: async () => restore(await made.result(), outputShape, SWAP_HEADS) };
      };
      return job.byParts ? byParts : { ...byParts, dotProductAttention };
    }
    case "conv2d": {
      const pads = job.padding.map((pad): [number, number] => [pad, pad]);
      return {
        jit: way((image, weight) =>
          lax.convGeneralDilated(image, weight, job.stride, pads, { featureGroupCount: job.groups }),
        ),
      };
    }
    case "convTranspose2d": {
      const pads = job.padding.map((pad, axis): [number, number] => {
        const margin = inputs[1].shape[2 + axis] - 1 - pad;
        return [margin, margin + job.outputPadding[axis]];
      });
      // This is its `convTranspose`, which has no groups, with the weights reversed ahead.
      const options = { lhsDilation: job.stride, featureGroupCount: job.groups };
      const { data, shape } = job.groups > 1 ? inputs[1] : permute(inputs[1], [1, 0, 2, 3]);
      const taps = shape[2] * shape[3];
      const reversed = { shape, data: data.map((_, i) => data[i + taps - 1 - 2 * (i % taps)]) };
      return {
        jit: () =>
          on([inputs[0], reversed], (image, weight) =>
            lax.convGeneralDilated(image, weight, [1, 1], pads, options),
          ),
      };
    }
    case "resize":
      return {};
    case "maxPool":
      return { jit: way((image) => lax.reduceWindow(image, np.max, job.size, job.stride)) };
  }
}

/** The heads that share keys are taken as one, with more queries. */
function attention(q: np.Array, k: np.Array, v: np.Array, bias?: np.Array): np.Array {
  const [batch, keyHeads, keys, size] = k.shape;
  const scores = np.matmul(q.reshape([batch, keyHeads, -1, size]), turned(k)).mul(size ** -0.5);
  const biased = bias ? scores.reshape([-1, ...bias.shape]).add(bias) : scores;
  return np.matmul(nn.softmax(biased).reshape([batch, keyHeads, -1, keys]), v);
}

function trial(sources: Source[], compute: Compute, dtype: np.DType): Trial {
  const inHalves = dtype === np.float16;
  const inputs = sources
    .map(({ data, shape }) => np.array(data, { shape }))
    .map((x) => (inHalves ? x.astype(dtype) : x));
  // So that the casts are not part of every run.
  for (const input of inputs) input.ref.gpuBufferSync();
  const compiled = jit(compute);
  let output: np.Array | undefined;
  return {
    inHalves,
    async run(count) {
      for (let i = 0; i < count; i++) {
        output?.dispose();
        output = compiled(...inputs.map((input) => input.ref));
        // It is lazy: this makes the result contiguous and submits, without waiting.
        output.ref.gpuBufferSync();
      }
      await finished(getWebGPUDevice().queue);
    },
    result: () => output!.ref.astype(np.float32).data(),
    dispose: () => [compiled, ...inputs, output].forEach((owned) => owned?.dispose()),
  };
}
