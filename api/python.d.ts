// The types of sluice-gpu/python as they were released. Written by `npm run api:record`.

import type { WebGpuContext, TensorData, DType, TensorArray } from "./index.js";

declare class TensorBridge {
  [Symbol.dispose]: () => void;
  constructor(gpu: WebGpuContext);
  allocate(data: TensorData, shape?: Shape, dtype?: DType): number;
  read(id: number): Promise<TensorArray>;
  matmul(a: number, b: number, aShape?: Shape, bShape?: Shape): number;
  add(a: number, b: number, shape?: Shape): number;
  multiply(a: number, b: number, shape?: Shape): number;
  relu(a: number, shape?: Shape): number;
  transpose(a: number, shape?: Shape): number;
  free(id: number): boolean;
  clearCache(): void;
  getStats(): {
    operations: number;
    gpuTime: number;
    avgGpuTime: number;
    cpuToGpuTransfers: number;
    gpuToCpuTransfers: number;
    cachedBuffers: number;
  };
  toString(): string;
  dispose(): void;
}

declare function installPython(pyodide: Pyodide, gpu: WebGpuContext): Promise<void>;

type Shape = readonly number[];

interface Pyodide {
  FS: { mkdirTree(path: string): unknown; writeFile(path: string, text: string): unknown };
  registerJsModule(name: string, module: object): void;
  runPython(code: string): unknown;
}

export { TensorBridge, installPython };
