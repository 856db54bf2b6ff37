// The floor: plain WebGPU written for each row alone, with no checks, everything made ahead, and its best batch size.
import { requestDevice } from "../../harness/adapter.js";
import { median, time } from "../../harness/timing.js";
import type { RowSetting, Trial, Trials, Words } from "../types.js";
import * as work from "../workloads.js";

// Small batches let the GPU start while the rest is encoded; large ones save submits. The machine decides.
const BATCH_SIZES = [32, 64, 128, 256, 512, 1024];
const TUNING_ROUNDS = 9;

function storage(device: GPUDevice, size: number): GPUBuffer {
  const usage = GPUBufferUsage.STORAGE | GPUBufferUsage.COPY_SRC | GPUBufferUsage.COPY_DST;
  return device.createBuffer({ size, usage });
}

/** Reads into one array through one staging buffer. The copy joins the encoder that it is given. */
function reader(device: GPUDevice, size: number) {
  const staging = device.createBuffer({ size, usage: GPUBufferUsage.MAP_READ | GPUBufferUsage.COPY_DST });
  const output = new Uint32Array(size / 4);
  const read = async (source: GPUBuffer, encoder = device.createCommandEncoder()) => {
    encoder.copyBufferToBuffer(source, 0, staging, 0, size);
    device.queue.submit([encoder.finish()]);
    await staging.mapAsync(GPUMapMode.READ);
    output.set(new Uint32Array(staging.getMappedRange()));
    staging.unmap();
    return output;
  };
  return { read, output };
}

/** A kernel whose binding 0 is the state, and whose binding 1 is as described. */
async function openKernel(gpu: GPU, code: string, second: GPUBufferBindingLayout) {
  const device = await requestDevice(gpu);
  const visibility = GPUShaderStage.COMPUTE;
  const layout = device.createBindGroupLayout({
    entries: [
      { binding: 0, visibility, buffer: { type: "storage" } },
      { binding: 1, visibility, buffer: second },
    ],
  });
  const pipeline = await device.createComputePipelineAsync({
    layout: device.createPipelineLayout({ bindGroupLayouts: [layout] }),
    compute: { module: device.createShaderModule({ code }) },
  });
  const state = storage(device, work.STATE_BYTES);
  const bind = (resource: GPUBufferBinding) =>
    device.createBindGroup({
      layout,
      entries: [
        { binding: 0, resource: { buffer: state } },
        { binding: 1, resource },
      ],
    });
  return { device, pipeline, state, bind };
}

/** A trial that has `encode` fill one pass for each batch, and reads the state in the last batch's submit. */
async function inBatches(
  { size, clock }: RowSetting,
  { device, pipeline, state }: Awaited<ReturnType<typeof openKernel>>,
  input: Words,
  encode: (pass: GPUComputePassEncoder, from: number, to: number) => void,
): Promise<Trial> {
  const { read, output } = reader(device, work.STATE_BYTES);
  const run = (batch: number) => {
    for (let from = 0; ; from += batch) {
      const to = Math.min(from + batch, size);
      const encoder = device.createCommandEncoder();
      const pass = encoder.beginComputePass();
      pass.setPipeline(pipeline);
      encode(pass, from, to);
      pass.end();
      if (to === size) return read(state, encoder);
      device.queue.submit([encoder.finish()]);
    }
  };

  const times = BATCH_SIZES.map((): number[] => []);
  for (let round = 0; round < TUNING_ROUNDS; round++) {
    for (const [i, batch] of BATCH_SIZES.entries()) times[i].push(await time(() => run(batch), clock));
  }
  const medians = times.map(median);
  const best = BATCH_SIZES[medians.indexOf(Math.min(...medians))];

  return {
    load(words) {
      input.set(words);
      device.queue.writeBuffer(state, 0, input, 0, work.STATE_WORDS);
      return device.queue.onSubmittedWorkDone();
    },
    run: () => run(best),
    result: () => output,
    gauges: () => ({ "batch size": best }),
  };
}

/** One bind group, and a slot for each dispatch's uniform. A replay writes the slots only once. */
async function chain(setting: RowSetting, replay = false): Promise<Trial> {
  const kernel = await openKernel(setting.gpu, work.chainWgsl, { type: "uniform", hasDynamicOffset: true });
  const { device } = kernel;
  const slot = device.limits.minUniformBufferOffsetAlignment;
  const stride = slot / 4;
  const values = new Uint32Array(setting.size * stride);
  const usage = GPUBufferUsage.UNIFORM | GPUBufferUsage.COPY_DST;
  const uniforms = device.createBuffer({ size: values.byteLength, usage });
  const group = kernel.bind({ buffer: uniforms, size: 4 });
  const offsets = Uint32Array.from({ length: setting.size }, (_, i) => i * slot);
  const writeUniforms = (from: number, to: number) => {
    for (let i = from; i < to; i++) values[i * stride] = i;
    device.queue.writeBuffer(uniforms, from * slot, values, from * stride, (to - from) * stride);
  };
  if (replay) writeUniforms(0, setting.size);
  return inBatches(setting, kernel, new Uint32Array(work.STATE_WORDS), (pass, from, to) => {
    if (!replay) writeUniforms(from, to);
    for (let i = from; i < to; i++) {
      pass.setBindGroup(0, group, offsets, i, 1);
      pass.dispatchWorkgroups(1);
    }
  });
}

export const trials: Trials = {
  chain,
  chainByName: chain,
  replay: (setting) => chain(setting, true),

  // A perfect pool: each allocation finds a buffer that the open batch has not used, with its bind group made.
  async churn(setting) {
    const kernel = await openKernel(setting.gpu, work.foldWgsl, { type: "read-only-storage" });
    const { queue } = kernel.device;
    const pool = Array.from({ length: Math.max(...BATCH_SIZES) }, () =>
      storage(kernel.device, work.STATE_BYTES),
    );
    const groups = pool.map((buffer) => kernel.bind({ buffer }));
    const input = new Uint32Array(work.fold(work.evenSlice).inputWords(setting.size));
    return inBatches(setting, kernel, input, (pass, from, to) => {
      for (let i = from; i < to; i++) {
        queue.writeBuffer(pool[i - from], 0, input, i, work.STATE_WORDS);
        pass.setBindGroup(0, groups[i - from]);
        pass.dispatchWorkgroups(1);
      }
    });
  },

  async filter({ gpu, size: height }) {
    const [device, size] = [await requestDevice(gpu), work.sidesOf(height)];
    const module = device.createShaderModule({ code: work.blurWgsl });
    const pipeline = await device.createComputePipelineAsync({ layout: "auto", compute: { module } });
    const { TEXTURE_BINDING, STORAGE_BINDING, COPY_SRC, COPY_DST } = GPUTextureUsage;
    const usage = TEXTURE_BINDING | STORAGE_BINDING | COPY_SRC | COPY_DST;
    const textures = [0, 1, 2].map(() => device.createTexture({ size, format: "rgba8unorm", usage }));
    const groups = [0, 1].map((axis) => {
      const buffer = device.createBuffer({
        size: 8,
        usage: GPUBufferUsage.UNIFORM | GPUBufferUsage.COPY_DST,
      });
      device.queue.writeBuffer(buffer, 0, Float32Array.of(1 - axis, axis));
      const resources = [
        textures[axis].createView(),
        device.createSampler(),
        textures[axis + 1].createView(),
        { buffer },
      ];
      const entries = resources.map((resource, binding) => ({ binding, resource }));
      return device.createBindGroup({ layout: pipeline.getBindGroupLayout(0), entries });
    });
    const bytesPerRow = 4 * size[0];
    const [buffer, { read }] = [storage(device, bytesPerRow * height), reader(device, bytesPerRow * height)];
    return {
      load(words) {
        device.queue.writeTexture({ texture: textures[0] }, words, { bytesPerRow }, size);
        return device.queue.onSubmittedWorkDone();
      },
      run() {
        for (let frame = 0; frame < work.FRAMES; frame++) {
          const encoder = device.createCommandEncoder();
          const pass = encoder.beginComputePass();
          pass.setPipeline(pipeline);
          for (const group of groups) {
            pass.setBindGroup(0, group);
            pass.dispatchWorkgroups(Math.ceil(size[0] / 16), Math.ceil(height / 8));
          }
          pass.end();
          device.queue.submit([encoder.finish()]);
        }
        return device.queue.onSubmittedWorkDone();
      },
      result() {
        const encoder = device.createCommandEncoder();
        encoder.copyTextureToBuffer({ texture: textures[2] }, { buffer, bytesPerRow }, size);
        return read(buffer, encoder);
      },
    };
  },

  async upload({ gpu, size }) {
    const device = await requestDevice(gpu);
    const buffer = storage(device, size);
    const { read } = reader(device, size);
    let input: Words;
    return {
      load: (words) => void (input = words),
      run() {
        device.queue.writeBuffer(buffer, 0, input);
        return device.queue.onSubmittedWorkDone();
      },
      result: () => read(buffer),
    };
  },

  async download({ gpu, size }) {
    const device = await requestDevice(gpu);
    const buffer = storage(device, size);
    const { read, output } = reader(device, size);
    return {
      load(words) {
        device.queue.writeBuffer(buffer, 0, words);
        return device.queue.onSubmittedWorkDone();
      },
      run: () => read(buffer),
      result: () => output,
    };
  },

  async crowd({ gpu, size }) {
    const device = await requestDevice(gpu);
    const { read, output } = reader(device, work.STATE_BYTES);
    let input: Words;
    return {
      load: (words) => void (input = words),
      run() {
        const buffers = Array.from({ length: size }, (_, i) => {
          const buffer = storage(device, work.STATE_BYTES);
          device.queue.writeBuffer(buffer, 0, input, i, work.STATE_WORDS);
          return buffer;
        });
        const done = read(buffers[work.witness(input, size)]);
        for (const buffer of buffers) buffer.destroy();
        return done;
      },
      result: () => output,
    };
  },
};
