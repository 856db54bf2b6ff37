// ONNX Runtime Web on its WebGPU provider, with inputs and outputs bound to GPU buffers, and graph capture.
import * as ort from "onnxruntime-web/webgpu";
import { sizeOf } from "../../harness/arrays.js";
import { mapValues } from "../../harness/records.js";
import { download, upload } from "../../peers/buffers.js";
import { writeModel } from "../../peers/onnx.js";
import { configureOrt } from "../../peers/ort.js";
import type { Engine, Trial } from "../../timebox/types.js";
import type { Job } from "../job.js";
import { Plan, plans } from "./ort-graphs.js";

export async function open(): Promise<Engine<Job>> {
  await configureOrt();
  return { ways: (job) => mapValues(plans(job), (write) => () => trial(job, write)) };
}

async function trial({ outputShape }: Job, write: (plan: Plan) => unknown): Promise<Trial> {
  const plan = new Plan();
  write(plan);
  const { nodes, constants, layout, shape = outputShape } = plan;
  nodes.at(-1)![2][0] = "y";
  const inputs = mapValues(plan.feeds, (input) => input.shape);
  const session = await ort.InferenceSession.create(
    writeModel({ nodes, constants, inputs, outputs: { y: shape } }),
    {
      executionProviders: [{ name: "webgpu", preferredLayout: layout, validationMode: "wgpuOnly" }],
      preferredOutputLocation: "gpu-buffer",
      enableGraphCapture: plan.isCaptured,
      // A node on the CPU would be no test of the GPU.
      extra: { session: { disable_cpu_ep_fallback: "1" } },
    },
  );
  const device = await ort.env.webgpu.device;
  const bind = (buffer: GPUBuffer, dims: number[]) =>
    ort.Tensor.fromGpuBuffer(buffer, { dataType: "float32", dims });
  const feeds = mapValues(plan.feeds, ({ data, shape }) => bind(upload(device, data), shape));
  // ORT allocates the output: it frees its handle to a given one after the capture, and replays may then throw.
  let { y } = await session.run(feeds, ["y"]);
  const replay = async () => {
    y.dispose();
    ({ y } = await session.run(feeds, ["y"]));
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
    result: async () => plan.restore(await download(device, y.gpuBuffer, sizeOf(shape))),
    async dispose() {
      y.dispose();
      for (const { gpuBuffer } of Object.values(feeds)) gpuBuffer.destroy();
      await session.release();
    },
  };
}
