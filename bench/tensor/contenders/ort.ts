// ONNX Runtime Web on its WebGPU provider, with inputs and outputs bound to GPU buffers, and graph capture.
import * as ort from "onnxruntime-web/webgpu";
import { fromNhwc, sizeOf, TO_NHWC } from "../../harness/arrays.js";
import { download, upload } from "../../peers/buffers.js";
import { writeModel } from "../../peers/onnx.js";
import { configureOrt } from "../../peers/ort.js";
import type { Engine, Trial } from "../../timebox/types.js";
import type { Job } from "../job.js";
import { plans, type Plan } from "./ort-graphs.js";

export function open(): Promise<Engine<Job>> {
  configureOrt();
  return Promise.resolve({
    ways: (job) => mapValues(plans(job), (plan) => () => trial(job, plan)),
  });
}

function mapValues<A, B>(record: Record<string, A>, change: (value: A) => B): Record<string, B> {
  return Object.fromEntries(Object.entries(record).map(([name, value]) => [name, change(value)]));
}

async function trial(job: Job, plan: Plan): Promise<Trial> {
  const { nodes, constants = {}, channelsLast } = plan;
  const shape = channelsLast
    ? TO_NHWC.map((axis) => job.outputShape[axis])
    : (plan.outputShape ?? job.outputShape);
  const inputs = mapValues(plan.feeds, (input) => input.shape);
  const session = await ort.InferenceSession.create(
    writeModel({ nodes, constants, inputs, outputs: { y: shape } }),
    {
      executionProviders: [
        { name: "webgpu", preferredLayout: channelsLast ? "NHWC" : "NCHW", validationMode: "wgpuOnly" },
      ],
      preferredOutputLocation: "gpu-buffer",
      enableGraphCapture: true,
      // A node on the CPU would be no test of the GPU.
      extra: { session: { disable_cpu_ep_fallback: "1" } },
    },
  );
  const device = await ort.env.webgpu.device;
  const bind = (buffer: GPUBuffer, dims: number[]) =>
    ort.Tensor.fromGpuBuffer(buffer, { dataType: "float32", dims });
  const feeds = mapValues(plan.feeds, ({ data, shape }) => bind(upload(device, data), shape));
  // ORT allocates the output: it frees its handle to a given one after the capture, and replays may then throw.
  let { y } = await session.run(feeds);
  const replay = async () => {
    y.dispose();
    ({ y } = await session.run(feeds));
  };

  // The output is cleared after the capture, so that the check sees what the replays wrote.
  await replay();
  const encoder = device.createCommandEncoder();
  encoder.clearBuffer(y.gpuBuffer);
  device.queue.submit([encoder.finish()]);

  return {
    async run(count) {
      for (let i = 0; i < count; i++) await replay();
      await device.queue.onSubmittedWorkDone();
    },
    async result() {
      const values = await download(device, y.gpuBuffer, sizeOf(shape));
      return channelsLast ? fromNhwc(values, job.outputShape) : values;
    },
    async dispose() {
      y.dispose();
      for (const { gpuBuffer } of Object.values(feeds)) gpuBuffer.destroy();
      await session.release();
    },
  };
}
