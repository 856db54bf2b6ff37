// The types of sluice-gpu/tvm as they were released. Written by `npm run api:record`.

declare function createTvmContext(memory: TvmMemory, device: GPUDevice): Promise<TvmContext>;

declare class TvmContext {
  readonly device: GPUDevice;
  readonly memory: TvmMemory;
  [Symbol.dispose]: () => void;
  getDeviceAPI<Name extends keyof DeviceApi>(name: Name): DeviceApi[Name];
  getDeviceAPI(name: string): (...args: number[]) => number | void;
  copyRawBytesToBuffer(bytes: Uint8Array, handle: number, offset: number, size: number): void;
  createShader(info: FunctionInfo, wgsl: string): Shader;
  createShaderAsync(info: FunctionInfo, wgsl: string): Promise<Shader>;
  flushCommands(): void;
  sync(): Promise<void>;
  bindCanvas(canvas: HTMLCanvasElement | OffscreenCanvas): void;
  drawImageFromBuffer(handle: number, height: number, width: number): void;
  clearCanvas(): void;
  runtimeStatsText(): string;
  toString(): string;
  dispose(): void;
}

declare function initWebGPU(instance: TvmInstance, device: GPUDevice): Promise<void>;

interface TvmMemory {
  readonly memory: WebAssembly.Memory;
}

interface DeviceApi {
  deviceAllocDataSpace: (size: number) => number;
  deviceFreeDataSpace: (handle: number) => void;
  deviceCopyToGPU: (pointer: number, handle: number, offset: number, size: number) => void;
  deviceCopyFromGPU: (handle: number, offset: number, pointer: number, size: number) => void;
  deviceCopyWithinGPU: (source: number, from: number, target: number, to: number, size: number) => void;
}

interface FunctionInfo {
  name: string;
  arg_types: readonly string[];
  launch_param_tags: readonly string[];
}

type Shader = (...args: number[]) => void;

interface TvmInstance {
  readonly memory: TvmMemory;
  registerFunc(name: string, func: (...args: string[]) => unknown): void;
  registerAsyncServerFunc(name: string, func: () => Promise<void>): void;
  registerAsyncifyFunc(name: string, func: () => Promise<void>): void;
  asyncifyEnabled(): boolean;
  dispose(): void;
}

export { createTvmContext, type TvmContext, initWebGPU };
