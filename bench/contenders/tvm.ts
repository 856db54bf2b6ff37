// The trials of TVM's own WebGPUContext, called as TVM's wasm runtime calls it but without that runtime's overhead.
import * as runtime from "@mlc-ai/web-runtime";
import type { Memory } from "@mlc-ai/web-runtime/lib/memory.js";
import type { WebGPUContext } from "@mlc-ai/web-runtime/lib/webgpu.js";
import type { Contender, Setting, Trial, Words } from "../types.js";
import * as work from "../workloads/runtime.js";
import { requestDevice } from "./device.js";

// The package keeps these two to itself; the bundler adds the exports.
const classes = runtime as unknown as { Memory: typeof Memory; WebGPUContext: typeof WebGPUContext };

const WASM_PAGE = 65536;

/** TVM moves data only through linear memory, which here holds the input and then the output. */
async function open(gpu: GPU, inputBytes: number, outputBytes: number) {
  const memory = new WebAssembly.Memory({ initial: Math.ceil((inputBytes + outputBytes) / WASM_PAGE) });
  const context = new classes.WebGPUContext(new classes.Memory(memory), await requestDevice(gpu));
  const api = <Result = void>(name: string) => context.getDeviceAPI(name) as (...args: number[]) => Result;
  const copyFromGpu = api("deviceCopyFromGPU");
  const output = new Uint32Array(memory.buffer, inputBytes, outputBytes / 4);
  return {
    input: new Uint32Array(memory.buffer, 0, inputBytes / 4),
    output,
    alloc: api<number>("deviceAllocDataSpace"),
    free: api("deviceFreeDataSpace"),
    copyToGpu: api("deviceCopyToGPU"),
    sync: () => context.sync(),
    startRead: (buffer: number) => copyFromGpu(buffer, 0, output.byteOffset, outputBytes),
    async compile(wgsl: string, argTypes: string[], writes: number[]) {
      const tags = ["blockIdx.x", `paramWriteAccess:${JSON.stringify(writes)}`];
      const info = { name: "main", arg_types: argTypes, launch_param_tags: tags };
      return (await context.createShaderAsync(info, wgsl)) as (...args: number[]) => void;
    },
  };
}

type Tvm = Awaited<ReturnType<typeof open>>;

/** A trial that loads a buffer with the start of the input, makes some calls on it, and reads it back. */
function onBuffer(tvm: Tvm, calls: (buffer: number) => void): Trial {
  const buffer = tvm.alloc(tvm.output.byteLength);
  return {
    load(words) {
      tvm.input.set(words);
      tvm.copyToGpu(0, buffer, 0, tvm.output.byteLength);
      return tvm.sync();
    },
    run() {
      calls(buffer);
      tvm.startRead(buffer);
      return tvm.sync();
    },
    result: () => tvm.output,
  };
}

async function chain({ gpu, size }: Setting): Promise<Trial> {
  const tvm = await open(gpu, work.STATE_BYTES, work.STATE_BYTES);
  const dispatch = await tvm.compile(work.chainWgsl, ["handle", "uint32"], [1]);
  return onBuffer(tvm, (state) => {
    for (let i = 0; i < size; i++) dispatch(state, i, 1);
  });
}

export const trials: Contender = {
  chain,
  // TVM has one way to dispatch, and no replay.
  chainByName: chain,
  replay: chain,

  async churn({ gpu, size }) {
    const tvm = await open(gpu, work.fold(work.evenSlice).inputWords(size) * 4, work.STATE_BYTES);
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
    const tvm = await open(gpu, size, size);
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
    return onBuffer(await open(gpu, size, size), () => {});
  },

  async crowd({ gpu, size }) {
    const tvm = await open(gpu, work.crowd.inputWords(size) * 4, work.STATE_BYTES);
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
