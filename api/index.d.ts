// The types of sluice-gpu as they were released. Written by `npm run api:record`.

type Binding = DeviceBuffer | Tensor | BufferRange | TextureBinding | UniformValue;

interface BindingInfo {
  name: string;
  group: number;
  binding: number;
  kind: "uniform" | "read" | "read_write" | "texture" | "storage_texture" | "external_texture" | "sampler";
  type: TypeInfo | HandleInfo;
}

type Bindings = Record<string, Binding | undefined>;

interface BufferRange {
  buffer: DeviceBuffer;
  offset?: number;
  size?: number;
}

type HandleInfo = { name: string } & (
  | { kind: "texture"; dimension: GPUTextureViewDimension; sampleType: "float" | "sint" | "uint" | "depth" }
  | {
      kind: "storage_texture";
      dimension: GPUTextureViewDimension;
      format: GPUTextureFormat;
      access: GPUStorageTextureAccess;
    }
  | { kind: "external_texture" | "sampler" }
);

interface SamplerOptions {
  filter?: GPUFilterMode;
  address?: GPUAddressMode;
  compare?: GPUCompareFunction;
}

type Size = number | readonly [number, number?, number?];

type TextureBinding =
  DeviceTexture | GPUTexture | { texture: DeviceTexture | GPUTexture; mipLevel?: number; layer?: number };

type Threads = Size | { count: DeviceBuffer | Tensor; offset?: number };

type TypeInfo = { size: number; align: number } & (
  | { kind: "scalar"; name: "f32" | "f16" | "i32" | "u32" }
  | { kind: "vector" | "matrix" | "array"; element: TypeInfo; stride: number; count: number | undefined }
  | { kind: "struct"; name: string; members: { name: string; offset: number; type: TypeInfo }[] }
);

type UniformValue = number | ArrayLike<number> | object;

type Workgroups = Size | { indirect: DeviceBuffer | Tensor; offset?: number };

declare class DeviceBuffer {
  private constructor();
  [Symbol.dispose]: () => void;
  toString(): string;
  dispose(): void;
  readonly byteLength: number;
  get gpuBuffer(): GPUBuffer;
  write(data: Bytes, offset?: number): void;
  read(Type?: undefined, offset?: number, length?: number): Promise<Uint8Array<ArrayBuffer>> & Read;
  read<T extends ArrayBufferView>(
    Type: TypedArrayClass<T>,
    offset?: number,
    length?: number,
  ): Promise<T> & Read;
  readInto(target: Bytes, offset?: number): Promise<void> & Read;
  copyTo(target: DeviceBuffer, range?: { from?: number; to?: number; size?: number }): void;
  fill(value: number, dtype?: "float32" | "int32" | "uint32"): void;
}

interface CanvasOptions {
  format?: "rgba8unorm" | "bgra8unorm" | "rgba16float";
  colorSpace?: PredefinedColorSpace;
  filter?: GPUFilterMode;
}

declare class CanvasTarget {
  private constructor();
  [Symbol.dispose]: () => void;
  toString(): string;
  dispose(): void;
  drawImageFromBuffer(rgba8: DeviceBuffer, height: number, width: number): void;
  draw(
    image: Tensor | DeviceTexture,
    options?: { range?: readonly [number, number]; colormap?: "gray" | "viridis" },
  ): void;
  clear(): void;
}

declare class WebGpuContext {
  [Symbol.dispose]: () => void;
  private constructor();
  static create(options?: ContextOptions): Promise<WebGpuContext>;
  static shared(options?: ContextOptions): Promise<WebGpuContext>;
  get device(): GPUDevice;
  get epoch(): number;
  get isLost(): boolean;
  get memory(): LinearMemory;
  attachMemory(memory: WebAssembly.Memory): LinearMemory;
  buffer(sizeOrData: number | Bytes, options?: { label?: string }): DeviceBuffer;
  importBuffer(buffer: GPUBuffer): DeviceBuffer;
  texture(options: TextureOptions): DeviceTexture;
  importTexture(texture: GPUTexture): DeviceTexture;
  kernel(wgsl: string, options?: KernelOptions): Promise<Kernel>;
  kernel<Declared extends object = Bindings>(
    wgsl: string,
    options?: KernelOptions,
  ): Promise<Kernel<Declared>>;
  tensor(
    data: TensorData | DeviceBuffer | DeviceTexture,
    options?: { shape?: readonly number[]; dtype?: DType },
  ): Tensor;
  fromPixels(source: TexImageSource, options?: { flipY?: boolean; into?: Tensor }): Tensor;
  fromPixels(source: TexImageSource, options: { flipY?: boolean; into: DeviceTexture }): DeviceTexture;
  loadSafetensors(source: LoadSource, options?: LoadOptions): Promise<Map<string, Tensor>>;
  loadGguf(
    source: LoadSource,
    options?: LoadOptions,
  ): Promise<{ metadata: Map<string, unknown>; tensors: Map<string, Tensor | PackedMatrix> }>;
  saveSafetensors(tensors: object, options?: { metadata?: Record<string, string> }): Promise<Blob>;
  bindCanvas(canvas: HTMLCanvasElement | OffscreenCanvas, options?: CanvasOptions): CanvasTarget;
  drawImageFromBuffer(rgba8: DeviceBuffer, height: number, width: number): void;
  clearCanvas(): void;
  flushCommands(): void;
  sync(): Promise<void>;
  scope<T, Then = never>(body: ScopeBody<T, Then>, ...check: Synchronous<T, Then>): T;
  keep<T>(value: T): T;
  label<T, Then = never>(name: string, body: ScopeBody<T, Then>, ...check: Synchronous<T, Then>): T;
  record<T>(body: (sequence: Sequence<T>) => T): Sequence<T>;
  prepare(body: () => unknown, options?: { tune?: boolean }): Promise<void>;
  valueAndGrad<Params extends object, Rest extends unknown[], Result extends Loss>(
    fn: (params: Params, ...rest: Rest) => Result,
  ): (params: Params, ...rest: Rest) => [Result, Params];
  grad<Params extends object, Rest extends unknown[], Result extends Loss>(
    fn: (params: Params, ...rest: Rest) => Result,
  ): (
    params: Params,
    ...rest: Rest
  ) => Result extends readonly [Tensor, infer Extra] ? [Params, Extra] : Params;
  checkpoint<Given extends unknown[], Result>(fn: (...given: Given) => Result): (...given: Given) => Result;
  customGrad<Inputs extends unknown[]>(custom: CustomGrad<Inputs>): (...inputs: Inputs) => Tensor;
  adamW<Params extends object>(params: Params, options?: AdamWOptions): Optimizer<Params>;
  sgd<Params extends object>(params: Params, options?: SgdOptions): Optimizer<Params>;
  profile(body: () => unknown): Promise<Profile>;
  recover(options?: { device?: GPUDevice }): Promise<void>;
  stats(): Stats;
  runtimeStatsText(): string;
  toString(): string;
  dispose(): void;
  zeros(shape: readonly number[], dtype?: DType): Tensor;
  ones(shape: readonly number[], dtype?: DType): Tensor;
  full(shape: readonly number[], value: number, dtype?: DType): Tensor;
  arange(stop: number): Tensor;
  arange(start: number, stop: number, step?: number, dtype?: DType): Tensor;
  linspace(start: number, stop: number, count?: number, endpoint?: boolean): Tensor;
  eye(rows: number, columns?: number, k?: number, dtype?: DType): Tensor;
  stack(tensors: readonly Tensor[], axis?: number): Tensor;
  einsum(equation: string, ...tensors: Tensor[]): Tensor;
  concat(tensors: readonly Tensor[], axis?: number): Tensor;
  where(condition: Tensor, a: Operand, b: Operand): Tensor;
  rand(shape: readonly number[], options?: RandomOptions): Tensor;
  randn(shape: readonly number[], options?: RandomOptions): Tensor;
  compact(values: Tensor, mask: Tensor): { values: Tensor; count: Tensor };
}

declare class SluiceError extends Error {
  name: string;
  readonly code: SluiceErrorCode;
  readonly line?: number;
  readonly column?: number;
  constructor(code: SluiceErrorCode, message: string, line?: number, column?: number);
}

type SluiceErrorCode =
  | "unsupported"
  | "invalid-argument"
  | "out-of-range"
  | "limit"
  | "shader"
  | "format"
  | "disposed"
  | "invalid-state"
  | "out-of-memory"
  | "validation"
  | "device-lost";

interface CustomGrad<Inputs extends unknown[]> {
  forward(...inputs: Inputs): Tensor;
  backward(
    outputGrad: Tensor,
    inputs: Inputs,
    output: Tensor,
  ): Tensor | readonly (Tensor | null | undefined)[];
}

type Loss = Tensor | readonly [Tensor, unknown];

declare class BoundKernel<Declared extends object = Bindings> {
  private constructor();
  [Symbol.dispose]: () => void;
  toString(): string;
  dispose(): void;
  set(this: Untyped<Declared>, name: string, value: Binding): void;
  set<Name extends keyof Declared & string>(name: Name, value: Declared[Name]): void;
  set(name: `${keyof Declared & string}${"." | "["}${string}`, value: UniformValue): void;
  get(name: string): Binding | undefined;
  clear(): void;
  run(threads: Threads): void;
  dispatch(workgroups: Workgroups): void;
}

declare class Kernel<Declared extends object = Bindings> {
  private constructor();
  [Symbol.dispose]: () => void;
  toString(): string;
  dispose(): void;
  readonly workgroupSize: [number, number, number];
  readonly bindings: BindingInfo[];
  run<Named>(this: Untyped<Declared>, bindings: Bindings | BindingsOf<Named>, threads: Threads): void;
  run(bindings: Declared, threads: Threads): void;
  dispatch<Named>(
    this: Untyped<Declared>,
    bindings: Bindings | BindingsOf<Named>,
    workgroups: Workgroups,
  ): void;
  dispatch(bindings: Declared, workgroups: Workgroups): void;
  bind<Named>(this: Untyped<Declared>, bindings?: Bindings | BindingsOf<Named>): BoundKernel;
  bind(bindings?: Partial<Declared>): BoundKernel<Declared>;
  pack(name: string, value: UniformValue): Uint8Array;
  unpack<Value = unknown>(name: string, bytes: Bytes): Value;
}

declare class CallStack {
  private constructor();
  [Symbol.dispose]: () => void;
  toString(): string;
  dispose(): void;
  allocRawBytes(size: number): number;
  storeRawBytes(offset: number, bytes: Bytes): void;
  storeI32(offset: number, value: number): void;
  storeU32(offset: number, value: number): void;
  storeF32(offset: number, value: number): void;
  storeF64(offset: number, value: number): void;
  ptrFromOffset(offset: number): number;
  commitToWasmMemory(size?: number): void;
  reset(): void;
}

declare class LinearMemory {
  private constructor();
  [Symbol.dispose]: () => void;
  toString(): string;
  dispose(): void;
  alloc(size: number): number;
  free(pointer: number): void;
  view<T extends ArrayBufferView>(Type: TypedArrayClass<T>, pointer: number, length: number): T;
  viewRawBytes(pointer: number, size: number): Uint8Array;
  loadRawBytes(pointer: number, size: number): Uint8Array;
  storeRawBytes(pointer: number, bytes: Bytes): void;
  upload(pointer: number, size: number, target: DeviceBuffer, offset?: number): void;
  download(source: DeviceBuffer, offset: number, pointer: number, size: number): Promise<void> & Read;
  callStack(allocator?: Allocator): CallStack;
}

declare class PackedMatrix {
  private constructor();
  [Symbol.dispose]: () => void;
  toString(): string;
  dispose(): void;
  get shape(): number[];
  get format(): string;
  get byteLength(): number;
  take(rows: Tensor): Tensor;
  unpack(): Tensor;
}

interface AdamWOptions {
  rate?: number;
  betas?: readonly [number, number];
  eps?: number;
  weightDecay?: number;
  clipNorm?: number;
}

declare class Optimizer<Params = unknown> {
  private constructor();
  [Symbol.dispose]: () => void;
  toString(): string;
  dispose(): void;
  get rate(): number;
  set rate(rate: number);
  get state(): Map<string, Tensor>;
  set state(saved: Map<string, Tensor>);
  step(grads: Params): void;
}

interface SgdOptions {
  rate?: number;
  momentum?: number;
  weightDecay?: number;
  clipNorm?: number;
}

interface Profile {
  available: boolean;
  entries: { label: string; calls: number; ms: number }[];
  totalMs: number;
  dropped: number;
  toString(): string;
  toChromeTrace(): object;
}

declare class Sequence<T = unknown> {
  private constructor();
  [Symbol.dispose]: () => void;
  toString(): string;
  dispose(): void;
  readonly result: T;
  get status(): "recording" | "idle" | "submitted" | "complete" | "failed";
  download(source: DeviceBuffer | Tensor, target: Bytes, offset?: number): void;
  submit(): void;
  toString(): string;
  wait(): Promise<void>;
}

declare class Tensor {
  private constructor();
  [Symbol.dispose]: () => void;
  toString(): string;
  dispose(): void;
  get shape(): number[];
  get ndim(): number;
  get dtype(): DType;
  get size(): number;
  get buffer(): DeviceBuffer;
  data(): Promise<TensorArray> & Read;
  data<T extends TensorArray | Int8Array>(Type: TypedArrayClass<T>): Promise<T> & Read;
  format(): Promise<string> & Read;
  array(): Promise<NestedArray<number>> & Read;
  item(): Promise<number> & Read;
  nonzero(): Promise<Tensor[]>;
  quantize(format: "Q4_0" | "Q8_0"): PackedMatrix;
  realize(): this;
  write(data: TensorData): void;
  add(other: Operand): Tensor;
  sub(other: Operand): Tensor;
  mul(other: Operand): Tensor;
  div(other: Operand): Tensor;
  floorDiv(other: Operand): Tensor;
  mod(other: Operand): Tensor;
  atan2(other: Operand): Tensor;
  pow(other: Operand): Tensor;
  maximum(other: Operand): Tensor;
  minimum(other: Operand): Tensor;
  equal(other: Operand): Tensor;
  notEqual(other: Operand): Tensor;
  less(other: Operand): Tensor;
  lessEqual(other: Operand): Tensor;
  greater(other: Operand): Tensor;
  greaterEqual(other: Operand): Tensor;
  logicalAnd(other: Operand): Tensor;
  logicalOr(other: Operand): Tensor;
  logicalXor(other: Operand): Tensor;
  bitwiseAnd(other: Operand): Tensor;
  bitwiseOr(other: Operand): Tensor;
  bitwiseXor(other: Operand): Tensor;
  shiftLeft(other: Operand): Tensor;
  shiftRight(other: Operand): Tensor;
  logicalNot(): Tensor;
  bitwiseNot(): Tensor;
  isNaN(): Tensor;
  isFinite(): Tensor;
  neg(): Tensor;
  abs(): Tensor;
  sign(): Tensor;
  square(): Tensor;
  reciprocal(): Tensor;
  exp(): Tensor;
  expm1(): Tensor;
  log(): Tensor;
  log1p(): Tensor;
  log2(): Tensor;
  log10(): Tensor;
  sqrt(): Tensor;
  rsqrt(): Tensor;
  sin(): Tensor;
  cos(): Tensor;
  tan(): Tensor;
  asin(): Tensor;
  acos(): Tensor;
  atan(): Tensor;
  sinh(): Tensor;
  cosh(): Tensor;
  tanh(): Tensor;
  erf(): Tensor;
  floor(): Tensor;
  ceil(): Tensor;
  round(): Tensor;
  trunc(): Tensor;
  relu(): Tensor;
  sigmoid(): Tensor;
  silu(): Tensor;
  softplus(): Tensor;
  hardSigmoid(): Tensor;
  hardSwish(): Tensor;
  assign(source: Operand, start?: readonly number[]): void;
  clamp(min: Operand, max: Operand): Tensor;
  cast(dtype: DType): Tensor;
  clone(): Tensor;
  sum(axis?: Axes, keepdims?: boolean): Tensor;
  mean(axis?: Axes, keepdims?: boolean): Tensor;
  max(axis?: Axes, keepdims?: boolean): Tensor;
  min(axis?: Axes, keepdims?: boolean): Tensor;
  argmax(axis?: Axes, keepdims?: boolean): Tensor;
  argmin(axis?: Axes, keepdims?: boolean): Tensor;
  prod(axis?: Axes, keepdims?: boolean): Tensor;
  any(axis?: Axes, keepdims?: boolean): Tensor;
  all(axis?: Axes, keepdims?: boolean): Tensor;
  logSumExp(axis?: Axes, keepdims?: boolean): Tensor;
  norm(axis?: Axes, keepdims?: boolean): Tensor;
  variance(axis?: Axes, keepdims?: boolean, ddof?: number): Tensor;
  std(axis?: Axes, keepdims?: boolean, ddof?: number): Tensor;
  reshape(shape: readonly number[]): Tensor;
  transpose(axes?: readonly number[]): Tensor;
  broadcastTo(shape: readonly number[]): Tensor;
  slice(start: readonly number[], end?: readonly number[], step?: readonly number[]): Tensor;
  flip(axis?: Axes): Tensor;
  roll(shift: Axes, axis?: Axes): Tensor;
  tile(reps: Axes): Tensor;
  repeat(repeats: number, axis?: number): Tensor;
  squeeze(axis?: Axes): Tensor;
  unsqueeze(axis: Axes): Tensor;
  flatten(start?: number, end?: number): Tensor;
  split(sections: number | readonly number[], axis?: number): Tensor[];
  tril(k?: number): Tensor;
  triu(k?: number): Tensor;
  pad(widths: readonly Ends[], options?: PadOptions): Tensor;
  matmul(other: Tensor): Tensor;
  put(indices: Tensor, source: Operand, axis?: number, options?: PutOptions): void;
  putAlongAxis(indices: Tensor, source: Operand, axis?: number, options?: PutOptions): void;
  cumsum(axis: number, options?: CumsumOptions): Tensor;
  topk(k: number, axis?: number): { values: Tensor; indices: Tensor };
  sort(axis?: number, options?: SortOptions): Tensor;
  argsort(axis?: number, options?: SortOptions): Tensor;
  searchSorted(values: Tensor, options?: SearchOptions): Tensor;
  multinomial(count: number, options?: RandomOptions): Tensor;
  take(indices: Tensor, axis?: number): Tensor;
  takeAlongAxis(indices: Tensor, axis?: number): Tensor;
  bincount(length: number, weights?: Tensor): Tensor;
  fft(n?: number): Tensor;
  ifft(n?: number): Tensor;
  rfft(n?: number): Tensor;
  irfft(n?: number): Tensor;
  stft(nFft: number, options?: StftOptions): Tensor;
  gelu(approximate?: "tanh"): Tensor;
  leakyRelu(slope?: number): Tensor;
  elu(alpha?: number): Tensor;
  linear(weight: Tensor | PackedMatrix, bias?: Tensor): Tensor;
  softmax(axis?: number): Tensor;
  logSoftmax(axis?: number): Tensor;
  layerNorm(weight?: Tensor, bias?: Tensor, eps?: number): Tensor;
  rmsNorm(weight?: Tensor, eps?: number): Tensor;
  groupNorm(groups: number, weight?: Tensor, bias?: Tensor, eps?: number): Tensor;
  batchNorm(mean: Tensor, variance: Tensor, weight?: Tensor, bias?: Tensor, eps?: number): Tensor;
  conv1d(weight: Tensor, bias?: Tensor, options?: Conv1dOptions): Tensor;
  conv2d(weight: Tensor, bias?: Tensor, options?: Conv2dOptions): Tensor;
  convTranspose1d(weight: Tensor, bias?: Tensor, options?: ConvTranspose1dOptions): Tensor;
  convTranspose2d(weight: Tensor, bias?: Tensor, options?: ConvTranspose2dOptions): Tensor;
  maxPool2d(size: Pair, options?: MaxPool2dOptions): Tensor;
  avgPool2d(size: Pair, options?: AvgPool2dOptions): Tensor;
  resize(size: Pair, options?: ResizeOptions): Tensor;
  detach(): Tensor;
  crossEntropy(labels: Tensor): Tensor;
  dropout(rate: number, options?: RandomOptions): Tensor;
  rope(positions: Tensor, inverseFrequencies: Tensor, options?: RopeOptions): Tensor;
  attention(k: Tensor, v: Tensor, options?: AttentionOptions): Tensor;
}

declare class DeviceTexture {
  private constructor();
  [Symbol.dispose]: () => void;
  toString(): string;
  dispose(): void;
  readonly size: [width: number, height: number, depth?: number];
  readonly format: GPUTextureFormat;
  get gpuTexture(): GPUTexture;
  write(
    data: Bytes | Tensor | TexImageSource,
    options?: TexturePart & { flipY?: boolean; colorSpace?: PredefinedColorSpace },
  ): void;
  read(part?: TexturePart): Promise<TexelArray> & Read;
}

type TexelArray = Uint8Array | Int8Array | Uint16Array | Int16Array | Uint32Array | Int32Array | Float32Array;

interface TextureOptions {
  size: readonly [width: number, height?: number, depth?: number];
  format: GPUTextureFormat;
  dimension?: GPUTextureViewDimension;
  mipLevelCount?: number;
  label?: string;
}

interface TexturePart {
  mipLevel?: number;
  layer?: number;
}

interface Allocator {
  alloc(size: number): number;
  free(pointer: number): void;
}

interface AttentionOptions {
  mask?: Tensor;
  causal?: boolean;
  keyLength?: Tensor;
  scale?: number;
  window?: number;
  softcap?: number;
}

interface AvgPool2dOptions {
  stride?: Pair;
  padding?: Padding;
  ceilMode?: boolean;
  countIncludePad?: boolean;
}

type Bytes = ArrayBufferView | ArrayBufferLike;

interface ContextOptions {
  device?: GPUDevice;
  gpu?: GPU;
  powerPreference?: GPUPowerPreference;
  requiredFeatures?: GPUFeatureName[];
  wasm?: URL | string | BufferSource | WebAssembly.Module;
  poolBytes?: number;
  maxBatch?: number;
  allowReadback?: boolean;
  precision?: "half";
  onLost?: (info: { reason: string; message: string }) => void;
  debug?: boolean;
}

interface Conv1dOptions {
  stride?: number;
  padding?: number | Ends | "same";
  dilation?: number;
  groups?: number;
}

interface Conv2dOptions {
  stride?: Pair;
  padding?: Padding;
  dilation?: Pair;
  groups?: number;
}

interface ConvTranspose1dOptions {
  stride?: number;
  padding?: number | Ends | "same";
  outputPadding?: number;
  dilation?: number;
  groups?: number;
}

interface ConvTranspose2dOptions {
  stride?: Pair;
  padding?: Padding;
  outputPadding?: Pair;
  dilation?: Pair;
  groups?: number;
}

interface CumsumOptions {
  exclusive?: boolean;
  reverse?: boolean;
}

type DType = "float32" | "float16" | "bfloat16" | "int32" | "uint32" | "int8" | "uint8" | "bool";

interface KernelOptions {
  entryPoint?: string;
  constants?: Record<string, number | boolean>;
  label?: string;
}

interface LoadOptions {
  onProgress?(loaded: number, total: number): void;
  signal?: AbortSignal;
  headers?: HeadersInit;
  fetch?: typeof fetch;
  filter?: (name: string) => boolean;
}

type LoadSource = URL | string | Request | Response | Blob | ReadableStream | Bytes;

interface MaxPool2dOptions {
  stride?: Pair;
  padding?: Padding;
  ceilMode?: boolean;
  dilation?: Pair;
}

type NestedArray<T> = T | readonly NestedArray<T>[];

type Operand = Tensor | number;

interface PadOptions {
  mode?: "constant" | "reflect" | "edge" | "wrap";
  value?: number;
}

interface PutOptions {
  accumulate?: boolean;
}

interface RandomOptions {
  seed?: number;
}

interface RopeOptions {
  interleaved?: boolean;
}

interface Read {
  readonly $read?: undefined;
}

interface ResizeOptions {
  mode?: "nearest" | "bilinear" | "bicubic";
  antialias?: boolean;
  alignCorners?: boolean;
}

interface SearchOptions {
  right?: boolean;
}

interface SortOptions {
  descending?: boolean;
}

interface Stats {
  submits: number;
  passes: number;
  dispatches: number;
  buffersCreated: number;
  texturesCreated: number;
  bindGroupsCreated: number;
  pipelinesCreated: number;
  liveBytes: number;
  peakBytes: number;
  pooledBytes: number;
  uploadedBytes: number;
  downloadedBytes: number;
  lastSubmitMs: number;
}

interface StftOptions {
  hopLength?: number;
  window?: Tensor;
  center?: boolean;
}

type TensorArray = Float32Array | Int32Array | Uint32Array | Uint8Array;

type TensorData = Bytes | NestedArray<number | boolean | bigint | ArrayBufferView>;

interface TypedArrayClass<T extends ArrayBufferView> {
  readonly BYTES_PER_ELEMENT: number;
  new (): T;
}

type ScopeBody<T, Then> = (() => T) | ((() => { then: Then }) & { $never: never });

type Synchronous<T, Then> = [Then] extends [never]
  ? []
  : "$read" extends keyof NonNullable<T>
    ? []
    : [Then] extends [(...args: never) => unknown]
      ? [theBodyMustBeSynchronous: never]
      : [];

type Untyped<Declared> = string extends keyof Declared ? unknown : never;

type BindingsOf<Named> = Named & object & { [Name in keyof Named]: Binding | undefined };

type Axes = number | readonly number[];

type Ends = readonly [number, number];

type Pair = number | readonly [number, number];

type Padding = Pair | readonly [Ends, Ends] | "same";

export {
  type Binding,
  type BindingInfo,
  type Bindings,
  type BufferRange,
  type HandleInfo,
  type SamplerOptions,
  type Size,
  type TextureBinding,
  type Threads,
  type TypeInfo,
  type UniformValue,
  type Workgroups,
  DeviceBuffer,
  type CanvasOptions,
  CanvasTarget,
  WebGpuContext,
  SluiceError,
  type SluiceErrorCode,
  type CustomGrad,
  type Loss,
  BoundKernel,
  Kernel,
  CallStack,
  LinearMemory,
  PackedMatrix,
  type AdamWOptions,
  Optimizer,
  type SgdOptions,
  type Profile,
  Sequence,
  Tensor,
  DeviceTexture,
  type TexelArray,
  type TextureOptions,
  type TexturePart,
  type Allocator,
  type AttentionOptions,
  type AvgPool2dOptions,
  type Bytes,
  type ContextOptions,
  type Conv1dOptions,
  type Conv2dOptions,
  type ConvTranspose1dOptions,
  type ConvTranspose2dOptions,
  type CumsumOptions,
  type DType,
  type KernelOptions,
  type LoadOptions,
  type LoadSource,
  type MaxPool2dOptions,
  type NestedArray,
  type Operand,
  type PadOptions,
  type PutOptions,
  type RandomOptions,
  type RopeOptions,
  type Read,
  type ResizeOptions,
  type SearchOptions,
  type SortOptions,
  type Stats,
  type StftOptions,
  type TensorArray,
  type TensorData,
};
