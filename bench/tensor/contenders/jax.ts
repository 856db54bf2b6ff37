// jax-js on its WebGPU backend, with every op under `jit`.
import { defaultDevice, getWebGPUDevice, init, jit, lax, nn, numpy as np } from "@jax-js/jax";
import { type Input, permute } from "../../harness/arrays.js";
import type { Ways } from "../../harness/types.js";
import { finished } from "../../peers/wait.js";
import type { Engine, Trial } from "../../timebox/types.js";
import { CHAIN_OFFSET, EPSILON, type Job } from "../job.js";

type Compute = (...inputs: np.Array[]) => np.Array;

export async function open(): Promise<Engine<Job>> {
  if (!(await init("webgpu")).includes("webgpu")) throw new Error("Its WebGPU backend did not start.");
  defaultDevice("webgpu");
  return { ways };
}

function ways({ op, inputs }: Job): Ways<Trial> {
  const way = (compute: Compute) => () => trial(inputs, compute);
  switch (op) {
    case "matmul":
      return { jit: way((a, b) => np.matmul(a, b)) };
    case "linear": {
      const [x, weight, bias] = inputs;
      return {
        jit: way((x, weight, bias) => np.matmul(x, weight.transpose()).add(bias)),
        "weight transposed ahead": () =>
          trial([x, permute(weight, [1, 0]), bias], (x, weight, bias) => np.matmul(x, weight).add(bias)),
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
    case "transpose":
      return { jit: way((x) => x.transpose()) };
    case "conv2d":
      return { jit: way((image, weight) => lax.conv(image, weight, [1, 1], "SAME")) };
  }
}

function trial(sources: Input[], compute: Compute): Trial {
  const inputs = sources.map(({ data, shape }) => np.array(data, { shape }));
  const compiled = jit(compute);
  let output: np.Array | undefined;
  return {
    async run(count) {
      for (let i = 0; i < count; i++) {
        output?.dispose();
        output = compiled(...inputs.map((input) => input.ref));
        // It is lazy: this makes the result contiguous and submits, without waiting.
        output.ref.gpuBufferSync();
      }
      await finished(getWebGPUDevice().queue);
    },
    result: async () => (await output!.ref.data()) as Float32Array,
    dispose: () => [compiled, ...inputs, output].forEach((owned) => owned?.dispose()),
  };
}
