// PlayCanvas's radix sort, which takes one row of unsigned keys. They are made from the floats ahead, untimed.
import {
  BUFFERUSAGE_COPY_DST,
  ComputeRadixSort,
  RADIX_SORT_AUTO,
  RADIX_SORT_PORTABLE,
  StorageBuffer,
  WebgpuGraphicsDevice,
} from "playcanvas";
import type { Setting, Ways } from "../../harness/types.js";
import { download } from "../../peers/buffers.js";
import type { Engine, Trial } from "../../timebox/types.js";
import type { Job } from "../job.js";

export async function open({ gpu }: Setting): Promise<Engine<Job>> {
  // It finds WebGPU through its canvas, and does without a context.
  const canvas = {
    width: 1,
    height: 1,
    getContext: () => null,
    ownerDocument: { defaultView: { navigator: { gpu } } },
  };
  const device = new WebgpuGraphicsDevice(canvas, {});
  await device.initWebGpu(undefined, undefined);
  return {
    ways(job): Ways<Trial> {
      if ((job.op !== "sort" && job.op !== "argsort") || job.outputShape[0] > 1) return {};
      const portable = () => trial(device, job, RADIX_SORT_PORTABLE);
      return job.featureless
        ? { portable }
        : { portable, automatic: () => trial(device, job, RADIX_SORT_AUTO) };
    },
  };
}

function trial(device: WebgpuGraphicsDevice, { op, inputs: [{ data }] }: Job, kind: number): Trial {
  // Its public way to wait is a download, which the others are not charged for.
  const raw = device["wgpu"] as GPUDevice;
  const keys = new StorageBuffer(device, data.byteLength, BUFFERUSAGE_COPY_DST);
  const bits = new Int32Array(data.buffer, data.byteOffset, data.length);
  keys.write(
    0,
    bits.map((word) => word ^ ((word >> 31) | (1 << 31))),
    0,
    data.length,
  );
  const sorter = new ComputeRadixSort(device, { kind });
  let sorted: StorageBuffer;
  return {
    async run(count) {
      for (let i = 0; i < count; i++) {
        sorted = sorter.sort(keys, data.length, 32, undefined, op === "argsort");
        device.submit();
      }
      await raw.queue.onSubmittedWorkDone();
    },
    async result() {
      const { buffer } = sorted.impl as { buffer: GPUBuffer };
      const indices = new Uint32Array((await download(raw, buffer, data.length)).buffer);
      return op === "argsort" ? indices : data.map((_, i) => data[indices[i]]);
    },
    dispose: () => [keys, sorter].forEach((owned) => owned.destroy()),
  };
}
