// Opens TVM's own context and ours, each on a device and a memory of its own, behind the same calls.

import * as runtime from "@mlc-ai/web-runtime";
import { createTvmContext } from "sluice-gpu/tvm";
import { PAGE } from "../support/bytes.js";
import { afterTest, shadow } from "../support/cleanup.js";
import { openDevice } from "../support/contexts.js";
import { host } from "../support/host.js";
import { Spy } from "../support/spy.js";

/** TVM needs WebGPU's constants as globals, which Node lacks, until the test ends. */
export function lendGlobals() {
  for (const name of ["GPUBufferUsage", "GPUMapMode", "GPUShaderStage"]) {
    shadow(globalThis, name, host.classes[name]);
  }
}

export const tvmMemory = (bytes) =>
  new runtime.Memory(new WebAssembly.Memory({ initial: Math.ceil(bytes / PAGE) }));

async function open(create, bytes) {
  const device = await openDevice();
  const spy = new Spy(device);
  const memory = tvmMemory(bytes);
  const context = await create(memory, device);
  afterTest(() => context.dispose());
  const side = {
    context,
    spy,
    memory: memory.memory,
    heap: () => new Uint8Array(memory.memory.buffer),
    alloc: context.getDeviceAPI("deviceAllocDataSpace"),
    free: context.getDeviceAPI("deviceFreeDataSpace"),
    upload: context.getDeviceAPI("deviceCopyToGPU"),
    download: context.getDeviceAPI("deviceCopyFromGPU"),
    copy: context.getDeviceAPI("deviceCopyWithinGPU"),
    /** A new buffer that holds a typed array. */
    from(array) {
      const handle = side.alloc(array.byteLength);
      side.heap().set(new Uint8Array(array.buffer, array.byteOffset, array.byteLength));
      side.upload(0, handle, 0, array.byteLength);
      return handle;
    },
    async read(handle, Type, length) {
      side.download(handle, 0, 0, length * Type.BYTES_PER_ELEMENT);
      await context.sync();
      return new Type(memory.memory.buffer, 0, length).slice();
    },
  };
  return side;
}

export const openOurs = (bytes = PAGE) => open(createTvmContext, bytes);

function openTheirs(bytes = PAGE) {
  lendGlobals();
  return open((memory, device) => new runtime.WebGPUContext(memory, device), bytes);
}

/** What `body(side)` gives on TVM's context, and then on ours. */
export async function onBoth(body, bytes) {
  return { theirs: await body(await openTheirs(bytes)), ours: await body(await openOurs(bytes)) };
}
