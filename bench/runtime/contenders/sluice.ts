// Sluice's trials, through the public API alone.
import { WebGpuContext, type DeviceBuffer } from "sluice-gpu";
import { createTvmContext } from "sluice-gpu/tvm";
import type { RowSetting, Trial, Trials, Words } from "../types.js";
import * as work from "../workloads.js";
import * as asTvm from "./tvm-interface.js";

function open({ gpu, maxBatch }: RowSetting, poolBytes?: number): Promise<WebGpuContext> {
  return WebGpuContext.create({ gpu, maxBatch, poolBytes, powerPreference: "high-performance" });
}

function wasmGauge(gpu: WebGpuContext) {
  const pointer = gpu.memory.alloc(1);
  return () => ({ "wasm bytes": gpu.memory.viewRawBytes(pointer, 1).buffer.byteLength });
}

/** A trial that loads the state, makes some calls, and reads the state back. */
function onState(gpu: WebGpuContext, state: DeviceBuffer, calls: (input: Words) => void): Trial {
  const output = new Uint32Array(work.STATE_WORDS);
  let input: Words;
  return {
    load(words) {
      input = words;
      state.write(words.subarray(0, work.STATE_WORDS));
      return gpu.sync();
    },
    run() {
      calls(input);
      const read = state.readInto(output);
      gpu.flushCommands();
      return read;
    },
    result: () => output,
  };
}

async function openWithKernel(setting: RowSetting, wgsl: string) {
  const gpu = await open(setting);
  return { gpu, kernel: await gpu.kernel(wgsl), state: gpu.buffer(work.STATE_BYTES) };
}

async function openFold(setting: RowSetting, slice: work.Slicer) {
  const { gpu, kernel, state } = await openWithKernel(setting, work.foldWgsl);
  const trial = onState(gpu, state, (input) => {
    for (let i = 0; i < setting.size; i++) {
      const terms = gpu.buffer(slice(input, i));
      kernel.run({ state, terms }, work.STATE_WORDS);
      terms.dispose();
    }
  });
  return { gpu, trial };
}

export const trials: Trials = {
  async chain(setting) {
    const { gpu, kernel, state } = await openWithKernel(setting, work.chainWgsl);
    const bound = kernel.bind({ state });
    return onState(gpu, state, () => {
      for (let i = 0; i < setting.size; i++) {
        bound.set("term", i);
        bound.dispatch(1);
      }
    });
  },

  async chainByName(setting) {
    const { gpu, kernel, state } = await openWithKernel(setting, work.chainWgsl);
    return onState(gpu, state, () => {
      for (let i = 0; i < setting.size; i++) kernel.run({ state, term: i }, work.STATE_WORDS);
    });
  },

  chainAsTvm: (setting) => asTvm.chain((memory, device) => createTvmContext({ memory }, device), setting),

  async replay(setting) {
    const { gpu, kernel, state } = await openWithKernel(setting, work.chainWgsl);
    const sequence = gpu.record(() => {
      for (let i = 0; i < setting.size; i++) kernel.run({ state, term: i }, work.STATE_WORDS);
    });
    return onState(gpu, state, () => sequence.submit());
  },

  async churn(setting) {
    return (await openFold(setting, work.evenSlice)).trial;
  },

  async soak(setting) {
    const census = (await import("../census.js")).startCensus();
    const { gpu, trial } = await openFold(setting, work.changingSlice);
    const wasm = wasmGauge(gpu);
    const gauges = async () => ({ ...(await census()), ...wasm(), pipelines: gpu.stats().pipelinesCreated });
    return { ...trial, gauges };
  },

  async filter(setting) {
    const [gpu, size] = [await open(setting), work.sidesOf(setting.size)];
    const kernel = await gpu.kernel(work.blurWgsl);
    const [src, between, dst] = [0, 1, 2].map(() => gpu.texture({ size, format: "rgba8unorm" }));
    const passes = [
      kernel.bind({ src, edges: {}, dst: between, along: [1, 0] }),
      kernel.bind({ src: between, edges: {}, dst, along: [0, 1] }),
    ];
    return {
      load(words) {
        src.write(words);
        return gpu.sync();
      },
      run() {
        for (let frame = 0; frame < work.FRAMES; frame++) {
          for (const pass of passes) pass.run(size);
          gpu.flushCommands();
        }
        return gpu.sync();
      },
      result: async () => new Uint32Array((await dst.read()).buffer as ArrayBuffer),
    };
  },

  async upload(setting) {
    const gpu = await open(setting);
    const buffer = gpu.buffer(setting.size);
    const output = new Uint32Array(setting.size / 4);
    let input: Words;
    return {
      load(words) {
        input = words;
        return gpu.sync();
      },
      run() {
        buffer.write(input);
        return gpu.sync();
      },
      result: () => buffer.readInto(output).then(() => output),
      gauges: wasmGauge(gpu),
    };
  },

  async download(setting) {
    const gpu = await open(setting);
    const buffer = gpu.buffer(setting.size);
    const output = new Uint32Array(setting.size / 4);
    return {
      load(words) {
        buffer.write(words);
        return gpu.sync();
      },
      run: () => buffer.readInto(output),
      result: () => output,
      gauges: wasmGauge(gpu),
    };
  },

  async crowd(setting) {
    // With a pool, every run after the first would make and destroy nothing.
    const gpu = await open(setting, 0);
    const output = new Uint32Array(work.STATE_WORDS);
    let input: Words;
    return {
      load: (words) => void (input = words),
      run() {
        const buffers = Array.from({ length: setting.size }, (_, i) => gpu.buffer(work.evenSlice(input, i)));
        const read = buffers[work.witness(input, setting.size)].readInto(output);
        for (const buffer of buffers) buffer.dispose();
        return Promise.all([read, gpu.sync()]);
      },
      result: () => output,
    };
  },
};
