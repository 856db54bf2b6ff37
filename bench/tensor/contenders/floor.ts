// The bandwidth to aim for: a hand-written `vec4` add on plain WebGPU, with everything made ahead.
import { requestDevice } from "../../harness/adapter.js";
import { sizeOf } from "../../harness/arrays.js";
import type { Setting, Ways } from "../../harness/types.js";
import { allocate, download, upload } from "../../peers/buffers.js";
import type { Engine, Trial } from "../../timebox/types.js";
import type { Job } from "../job.js";
import code from "./add.wgsl";

// Small enough that the GPU starts at once, and is kept busy while the rest is encoded.
const BATCH = 16;

export async function open({ gpu }: Setting): Promise<Engine<Job>> {
  const device = await requestDevice(gpu);
  return {
    ways: (job): Ways<Trial> =>
      job.op === "add"
        ? { "128 threads": () => trial(device, job, 128), "256 threads": () => trial(device, job, 256) }
        : {},
  };
}

async function trial(device: GPUDevice, { inputs, outputShape }: Job, threads: number): Promise<Trial> {
  const size = sizeOf(outputShape);
  const pipeline = await device.createComputePipelineAsync({
    layout: "auto",
    compute: { module: device.createShaderModule({ code }), constants: { threads } },
  });
  const output = allocate(device, size);
  const buffers = [...inputs.map(({ data }) => upload(device, data)), output];
  const group = device.createBindGroup({
    layout: pipeline.getBindGroupLayout(0),
    entries: buffers.map((buffer, binding) => ({ binding, resource: { buffer } })),
  });
  return {
    async run(count) {
      for (let left = count; left > 0; left -= BATCH) {
        const encoder = device.createCommandEncoder();
        const pass = encoder.beginComputePass();
        pass.setPipeline(pipeline);
        pass.setBindGroup(0, group);
        for (let i = 0; i < Math.min(left, BATCH); i++) pass.dispatchWorkgroups(size / 4 / threads);
        pass.end();
        device.queue.submit([encoder.finish()]);
      }
      await device.queue.onSubmittedWorkDone();
    },
    result: () => download(device, output, size),
    dispose: () => buffers.forEach((buffer) => buffer.destroy()),
  };
}
