// The trials of TVM's own WebGPUContext, called as TVM's wasm runtime calls it but without that runtime's overhead.
import * as runtime from "@mlc-ai/web-runtime";
import type { Memory } from "@mlc-ai/web-runtime/lib/memory.js";
import type { WebGPUContext } from "@mlc-ai/web-runtime/lib/webgpu.js";
import type { RowSetting, Trials, Words } from "../types.js";
import * as work from "../workloads.js";
import { chain, type Create, onBuffer, open } from "./tvm-interface.js";

// The package keeps these two to itself; the bundler adds the exports.
const classes = runtime as unknown as { Memory: typeof Memory; WebGPUContext: typeof WebGPUContext };

const create: Create = (memory, device) => new classes.WebGPUContext(new classes.Memory(memory), device);
const ownChain = (setting: RowSetting) => chain(create, setting);

export const trials: Trials = {
  chain: ownChain,
  // TVM has one way to dispatch, and no replay.
  chainByName: ownChain,
  replay: ownChain,
  chainAsTvm: ownChain,

  async churn({ gpu, size }) {
    const tvm = await open(create, gpu, work.fold(work.evenSlice).inputWords(size) * 4, work.STATE_BYTES);
    const dispatch = await tvm.compile(work.foldWgsl, ["handle", "handle"], [1, 0]);
    return onBuffer(tvm, (state) => {
      for (let i = 0; i < size; i++) {
        const terms = tvm.alloc(work.STATE_BYTES);
        tvm.copyToGpu(i * 4, terms, 0, work.STATE_BYTES);
        dispatch(state, terms, 1);
        tvm.free(terms);
      }
    });
  },

  async upload({ gpu, size }) {
    const tvm = await open(create, gpu, size, size);
    const buffer = tvm.alloc(size);
    return {
      load: (words) => tvm.input.set(words),
      run() {
        tvm.copyToGpu(0, buffer, 0, size);
        return tvm.sync();
      },
      result() {
        tvm.startRead(buffer);
        return tvm.sync().then((): Words => tvm.output);
      },
    };
  },

  async download({ gpu, size }) {
    return onBuffer(await open(create, gpu, size, size), () => {});
  },

  async crowd({ gpu, size }) {
    const tvm = await open(create, gpu, work.crowd.inputWords(size) * 4, work.STATE_BYTES);
    return {
      load: (words) => tvm.input.set(words),
      run() {
        const buffers = Array.from({ length: size }, (_, i) => {
          const buffer = tvm.alloc(work.STATE_BYTES);
          tvm.copyToGpu(i * 4, buffer, 0, work.STATE_BYTES);
          return buffer;
        });
        tvm.startRead(buffers[work.witness(tvm.input, size)]);
        for (const buffer of buffers) tvm.free(buffer);
        return tvm.sync();
      },
      result: () => tvm.output,
    };
  },
};
