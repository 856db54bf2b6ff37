// The types of sluice-gpu/onnx as they were released. Written by `npm run api:record`.

import type {
  WebGpuContext,
  LoadSource,
  Tensor,
  TensorData,
  LoadOptions,
  ContextOptions,
  DType,
} from "./index.js";

declare function loadOnnx(gpu: WebGpuContext, source: LoadSource, options?: OnnxOptions): Promise<OnnxModel>;

declare class OnnxModel {
  readonly inputs: readonly OnnxPort[];
  readonly outputs: readonly OnnxPort[];
  readonly metadata: ReadonlyMap<string, string>;
  [Symbol.dispose]: () => void;
  run<Named extends { [Name in keyof Named]: OnnxFeed }>(feeds: Named): Promise<Record<string, Tensor>>;
  toString(): string;
  dispose(): void;
}

type OnnxFeed = Tensor | { data: TensorData; shape?: readonly number[] };

interface OnnxOptions extends Omit<LoadOptions, "filter"> {
  externalData?: Record<string, LoadSource>;
  wasm?: ContextOptions["wasm"];
}

interface OnnxPort {
  readonly name: string;
  readonly dtype: DType;
  readonly shape: readonly (number | string)[] | undefined;
  readonly onnxType: string;
}

export { loadOnnx, OnnxModel, type OnnxFeed, type OnnxOptions, type OnnxPort };
