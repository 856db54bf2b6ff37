// Sluice's `loadOnnx`.
import { WebGpuContext } from "sluice-gpu";
import { loadOnnx } from "sluice-gpu/onnx";
import { mapValues } from "../../harness/records.js";
import type { Setting } from "../../harness/types.js";
import type { Engine } from "../../timebox/types.js";
import { type Files, type Job, type Loaded, trialOf } from "../job.js";

async function load({ gpu: provider, maxBatch }: Setting, { bytes }: Files): Promise<Loaded> {
  const gpu = await WebGpuContext.create({ gpu: provider, maxBatch });
  const model = await loadOnnx(gpu, bytes);
  return {
    async call(feeds) {
      const outputs = Object.values(
        await model.run(mapValues(feeds, ({ data, shape }) => ({ data, shape }))),
      );
      const reading = outputs[0].data();
      outputs.forEach((output) => output.dispose());
      return reading;
    },
    dispose: () => gpu.dispose(),
  };
}

export function open(setting: Setting): Promise<Engine<Job>> {
  return Promise.resolve({
    ways: (job) => ({ loadOnnx: () => trialOf(job, (files) => load(setting, files)) }),
  });
}
