// The package's entry point. Importing it does nothing: the wasm is loaded by the first context.

export { DeviceBuffer } from "./buffer.js";
export { CanvasTarget } from "./canvas.js";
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
export type {
  Allocator,
  AttentionOptions,
  AvgPool2dOptions,
  Binding,
  BindingInfo,
  Bindings,
  BufferRange,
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
  NestedArray,
  Operand,
  PadOptions,
  Pool2dOptions,
  PutOptions,
  RandomOptions,
  RopeOptions,
  Read,
  ResizeOptions,
  SearchOptions,
  Size,
  SortOptions,
  Stats,
  StftOptions,
  TensorArray,
  TensorData,
  UniformValue,
  Workgroups,
} from "./types.js";
