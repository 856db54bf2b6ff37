// The calls that trials.py makes of Sluice, made from JS.
import { WebGpuContext, type Tensor } from "sluice-gpu";
import type { Setting } from "../../harness/types.js";
import type { Engine, Trial } from "../../timebox/types.js";
import type { Job } from "../job.js";

const ops = {
  matmul: ([a, b]: Tensor[]) => a.matmul(b),
  network: ([x, w1, b1, w2, b2, w3, b3]: Tensor[]) =>
    x.matmul(w1).add(b1).relu().matmul(w2).add(b2).relu().matmul(w3).add(b3),
};

export async function open(setting: Setting): Promise<Engine<Job>> {
  const gpu = await WebGpuContext.create(setting);
  const upload = ({ inputs }: Job) => inputs.map(({ data, shape }) => gpu.tensor(data, { shape }));

  function roundTrip(job: Job, op: (inputs: Tensor[]) => Tensor): Trial {
    let output: unknown;
    return {
      async run(count) {
        for (let i = 0; i < count; i++) {
          const result = gpu.scope(() => op(upload(job)));
          output = await result.data();
          result.dispose();
        }
      },
      result: () => Promise.resolve(output as Float32Array),
      dispose() {},
    };
  }

  function tiny([a, b]: Tensor[]): Trial {
    let output: Tensor | undefined;
    return {
      run(count) {
        for (let i = 0; i < count; i++) {
          output?.dispose();
          output = a.add(b).realize();
        }
        return gpu.sync();
      },
      result: async () => await output!.data(),
      dispose: () => [a, b, output].forEach((tensor) => tensor?.dispose()),
    };
  }

  return {
    ways: (job) => ({ eager: () => (job.op === "tiny" ? tiny(upload(job)) : roundTrip(job, ops[job.op])) }),
  };
}
