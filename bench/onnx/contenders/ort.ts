// ONNX Runtime Web on its WebGPU provider: plainly, and where the shapes are fixed with graph capture.
import * as ort from "onnxruntime-web/webgpu";
import { mapValues } from "../../harness/records.js";
import { allocate, download } from "../../peers/buffers.js";
import { configureOrt } from "../../peers/ort.js";
import type { Engine } from "../../timebox/types.js";
import { type Files, type Job, type Loaded, trialOf } from "../job.js";

const PROVIDER = { name: "webgpu", validationMode: "wgpuOnly" } as const;

async function plain({ bytes }: Files): Promise<Loaded> {
  const session = await ort.InferenceSession.create(bytes, { executionProviders: [PROVIDER] });
  const [name] = session.outputNames;
  return {
    async call(feeds) {
      const tensors = mapValues(feeds, ({ type, data, shape }) => new ort.Tensor(type, data, shape));
      return (await session.run(tensors, [name]))[name].data as Float32Array;
    },
    dispose: () => session.release(),
  };
}

/** export.py names the free sizes `batch` and `length`. Fixing them lets ORT fold its shape arithmetic away. */
async function captured({ bytes, feeds: [first] }: Files): Promise<Loaded> {
  const [batch, length] = Object.values(first)[0].shape;
  const session = await ort.InferenceSession.create(bytes, {
    executionProviders: [PROVIDER],
    freeDimensionOverrides: { batch, length },
    preferredOutputLocation: "gpu-buffer",
    enableGraphCapture: true,
  });
  const [device, [name]] = [await ort.env.webgpu.device, session.outputNames];
  const bound = mapValues(first, ({ type, shape, data }) =>
    ort.Tensor.fromGpuBuffer(allocate(device, data.byteLength / 4), { dataType: type, dims: shape }),
  );
  return {
    async call(feeds) {
      for (const [input, { data }] of Object.entries(feeds))
        device.queue.writeBuffer(bound[input].gpuBuffer, 0, data.buffer);
      const output = (await session.run(bound, [name]))[name];
      return download(device, output.gpuBuffer, output.size).finally(() => output.dispose());
    },
    async dispose() {
      await session.release();
      for (const { gpuBuffer } of Object.values(bound)) gpuBuffer.destroy();
    },
  };
}

export async function open(): Promise<Engine<Job>> {
  await configureOrt();
  return {
    ways(job) {
      const isFixed = !job.timesStart && job.feeds !== "lengths" && job.model !== "piper";
      return { plain: () => trialOf(job, plain), ...(isFixed && { captured: () => trialOf(job, captured) }) };
    },
  };
}
