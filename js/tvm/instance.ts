// Wiring a TvmContext into an Instance of TVM's web runtime.

import { refuse } from "../error.js";
import { refuseSurplus } from "../public.js";
import { createTvmContext, type TvmContext, type TvmMemory } from "./context.js";
import type { FunctionInfo } from "./signature.js";

/** The public part of TVM's `Instance` that is used. */
export interface TvmInstance {
  /** The instance's memory. */
  readonly memory: TvmMemory;
  /** Takes the device functions and the shader compiler. */
  registerFunc(name: string, func: (...args: string[]) => unknown): void;
  /** Takes the wait for the GPU. */
  registerAsyncServerFunc(name: string, func: () => Promise<void>): void;
  /** Takes the same wait, in a build with Asyncify. */
  registerAsyncifyFunc(name: string, func: () => Promise<void>): void;
  /** Whether it is such a build. */
  asyncifyEnabled(): boolean;
  /** Called if the device is lost. */
  dispose(): void;
}

/** Private in TVM's types, but its tensors and its canvas calls find the context only here. */
interface Internals {
  lib?: { webGPUContext?: TvmContext };
  /** `Instance.dispose` clears it before it destroys the device. */
  deviceLostIsError: boolean;
}

/** Call this in place of `instance.initWebGPU(device)`, and await it before the instance uses the GPU. */
export function initWebGPU(instance: TvmInstance, device: GPUDevice): Promise<void>;
export async function initWebGPU(
  instance: TvmInstance,
  device: GPUDevice,
  ...surplus: unknown[]
): Promise<void> {
  refuseSurplus("initWebGPU", 2, [instance, device, ...surplus]);
  const internals = instance as unknown as Internals;
  const lib = internals?.lib;
  if (!lib) refuse("instance must be an Instance of TVM's web runtime.");
  const context = await createTvmContext(instance.memory, device);

  const sync = () => context.sync();
  instance.registerFunc("wasm.WebGPUDeviceAPI", (name) => context.getDeviceAPI(name));
  instance.registerFunc("wasm.WebGPUCreateShader", (info, wgsl) =>
    context.createShader(JSON.parse(info) as FunctionInfo, wgsl),
  );
  instance.registerAsyncServerFunc("wasm.WebGPUWaitForTasks", sync);
  if (instance.asyncifyEnabled()) instance.registerAsyncifyFunc("__asyncify.WebGPUWaitForTasks", sync);
  lib.webGPUContext = context;

  internals.deviceLostIsError = true;
  void device.lost.then(({ message }) => {
    if (!internals.deviceLostIsError) return;
    console.error(`The GPU device was lost, so the TVM instance is being disposed of: ${message}`);
    instance.dispose();
  });
}
