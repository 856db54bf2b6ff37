// The package's entry point. Importing it does nothing: the wasm is loaded by the first context.

export type {
  Binding,
  BindingInfo,
  Bindings,
  BufferRange,
  HandleInfo,
  SamplerOptions,
  Size,
  TextureBinding,
  Threads,
  TypeInfo,
  UniformValue,
  Workgroups,
} from "./bindings.js";
export { DeviceBuffer } from "./buffer.js";
export { type CanvasOptions, CanvasTarget } from "./canvas.js";
export { WebGpuContext } from "./context.js";
export { SluiceError, type SluiceErrorCode } from "./error.js";
export type { CustomGrad, Loss } from "./gradients.js";
export { BoundKernel, Kernel } from "./kernel.js";
export { CallStack, LinearMemory } from "./memory.js";
export { PackedMatrix } from "./packed.js";
export { type AdamWOptions, Optimizer, type SgdOptions } from "./optimizer.js";
export type { Profile } from "./profile.js";
export { Sequence } from "./sequence.js";
export { Tensor } from "./tensor.js";
export { DeviceTexture, type TexelArray, type TextureOptions, type TexturePart } from "./texture.js";
export type {
  Allocator,
  AttentionOptions,
  AvgPool2dOptions,
  Bytes,
  ContextOptions,
  Conv1dOptions,
  Conv2dOptions,
  ConvTranspose1dOptions,
  ConvTranspose2dOptions,
  CumsumOptions,
  DType,
  KernelOptions,
  LoadOptions,
  LoadSource,
  MaxPool2dOptions,
  NestedArray,
  Operand,
  PadOptions,
  PutOptions,
  RandomOptions,
  RopeOptions,
  Read,
  ResizeOptions,
  SearchOptions,
  SortOptions,
  Stats,
  StftOptions,
  TensorArray,
  TensorData,
} from "./types.js";
