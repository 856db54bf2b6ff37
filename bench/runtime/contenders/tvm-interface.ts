// Trials through the interface of TVM's WebGPUContext, which TVM's own context and Sluice's both have.
import type { WebGPUContext } from "@mlc-ai/web-runtime/lib/webgpu.js";
import { requestDevice } from "../../harness/adapter.js";
import type { RowSetting, Trial } from "../types.js";
import * as work from "../workloads.js";

type Context = Pick<WebGPUContext, "getDeviceAPI" | "createShaderAsync" | "sync">;
export type Create = (memory: WebAssembly.Memory, device: GPUDevice) => Context | Promise<Context>;

const WASM_PAGE = 65536;

/** TVM moves data only through linear memory, which here holds the input and then the output. */
export async function open(create: Create, gpu: GPU, inputBytes: number, outputBytes: number) {
  const memory = new WebAssembly.Memory({ initial: Math.ceil((inputBytes + outputBytes) / WASM_PAGE) });
  const context = await create(memory, await requestDevice(gpu));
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
export function onBuffer(tvm: Tvm, calls: (buffer: number) => void): Trial {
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

export async function chain(create: Create, { gpu, size }: RowSetting): Promise<Trial> {
  const tvm = await open(create, gpu, work.STATE_BYTES, work.STATE_BYTES);
  const dispatch = await tvm.compile(work.chainWgsl, ["handle", "uint32"], [1]);
  return onBuffer(tvm, (state) => {
    for (let i = 0; i < size; i++) dispatch(state, i, 1);
  });
}
