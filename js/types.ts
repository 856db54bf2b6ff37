// The types of arguments and results.

import type { Tensor } from "./tensor.js";

/** Any typed array, `DataView` or `ArrayBuffer`, shared or not. */
export type Bytes = ArrayBufferView | ArrayBufferLike;

/** A typed array class, such as `Float32Array`. */
export interface TypedArrayClass<T extends ArrayBufferView> {
  /** The size of one element. */
  readonly BYTES_PER_ELEMENT: number;
  /** Tells the compiler which array the class makes. */
  new (): T;
}

/** The options of `gpu.kernel`. */
export interface KernelOptions {
  /** Needed only when the shader has several `@compute` functions. */
  entryPoint?: string;
  /** Values of `override` declarations, by name or `@id`. */
  constants?: Record<string, number | boolean>;
  /** Its name in errors and profiles. The default is the entry point's. */
  label?: string;
}

/** The options of `WebGpuContext.create` and `WebGpuContext.shared`. */
export interface ContextOptions {
  /** A device to adopt. It is never destroyed or modified. */
  device?: GPUDevice;
  /** Where to request a device. The default is `navigator.gpu`; in Node, the `webgpu` package. */
  gpu?: GPU;
  /** The default is `"high-performance"`. */
  powerPreference?: GPUPowerPreference;
  /** Features without which `create` rejects with `unsupported`. */
  requiredFeatures?: GPUFeatureName[];
  /** Where the wasm comes from, if not from beside the package. Only the first load reads it. */
  wasm?: URL | string | BufferSource | WebAssembly.Module;
  /** The most idle GPU memory to keep for reuse. The default is 512 MiB, and what a running loop reuses. */
  poolBytes?: number;
  /** The most commands in one submit. The default is 256. */
  maxBatch?: number;
  /** When false every read throws, which proves that a loop stays on the GPU. */
  allowReadback?: boolean;
  /** Lets products round their operands to float16 where that is faster. Sums stay float32. */
  precision?: "half";
  /** Called once for each device that is lost, but not for `dispose()`. */
  onLost?: (info: { reason: string; message: string }) => void;
  /** Warns on the console, once for each cause, of what is legal but probably a mistake. */
  debug?: boolean;
}

/** Counts since the context was made, and the bytes it holds now. */
export interface Stats {
  /** Command buffers handed to the queue. */
  submits: number;
  /** Compute passes. Dispatches in a row share one. */
  passes: number;
  /** Dispatches, those of Sluice's own kernels included. */
  dispatches: number;
  /** `GPUBuffer`s made. One that comes from the pool does not count. */
  buffersCreated: number;
  /** `GPUTexture`s made, likewise. */
  texturesCreated: number;
  /** Bind groups made. A steady loop makes none. */
  bindGroupsCreated: number;
  /** Pipelines compiled. */
  pipelinesCreated: number;
  /** GPU memory held by buffers, textures, tensors and sequences. */
  liveBytes: number;
  /** The most that `liveBytes` has been. */
  peakBytes: number;
  /** GPU memory waiting for reuse. */
  pooledBytes: number;
  /** Bytes written to the GPU, not counting uniform values. */
  uploadedBytes: number;
  /** Bytes read back from the GPU. */
  downloadedBytes: number;
  /** CPU time that the last submit took to encode and hand over. */
  lastSubmitMs: number;
}

/** Finds room in an attached memory, as that module's `malloc` and `free` do. */
export interface Allocator {
  /** A pointer to `size` bytes. */
  alloc(size: number): number;
  /** Takes back what `alloc` gave. */
  free(pointer: number): void;
}

/** The type of a tensor's elements. Half types are stored packed, and need no `shader-f16`. */
export type DType = "float32" | "float16" | "bfloat16" | "int32" | "uint32" | "int8" | "uint8" | "bool";

/** A value, or arrays of values to any depth. */
export type NestedArray<T> = T | readonly NestedArray<T>[];

/** What a tensor can be made from. */
export type TensorData = Bytes | NestedArray<number | boolean | bigint | ArrayBufferView>;

/** What a tensor's elements are read into, unless they are int8. */
export type TensorArray = Float32Array | Int32Array | Uint32Array | Uint8Array;

/** An axis, or several. Negative ones count from the end. */
export type Axes = number | readonly number[];

/** One number for both height and width, or one for each. */
export type Pair = number | readonly [number, number];

/** How much to add before an axis, and after it. */
export type Ends = readonly [number, number];

/** As much at both ends of each side, or `[[top, bottom], [left, right]]`, or what keeps the size. */
export type Padding = Pair | readonly [Ends, Ends] | "same";

/** Marks the promise that a read gives, which is the one promise that the body of a `scope` may return. */
export interface Read {
  /** Only for the compiler: it is never set. */
  readonly $read?: undefined;
}

/** `() => T`. No function is of the second kind, which only has the compiler infer the `then` of a promise. */
export type ScopeBody<T, Then> = (() => T) | ((() => { then: Then }) & { $never: never });

// It tests `Then` first, since a test of `T` would stay undecided, and so fail, in generic code.
/** No further arguments, or one that cannot be given if the body returns a promise that is not a read's. */
export type Synchronous<T, Then> = [Then] extends [never]
  ? []
  : "$read" extends keyof NonNullable<T>
    ? []
    : [Then] extends [(...args: never) => unknown]
      ? [theBodyMustBeSynchronous: never]
      : [];

/** A tensor, or a number that stands in for a scalar. */
export type Operand = Tensor | number;

// From the table of operations, by `npm run docs`:

/** The options of `pad`. */
export interface PadOptions {
  /**
   * What is added: `value`, a mirror image that leaves out the edge, the edge, or the other end. It
   * defaults to constant.
   */
  mode?: "constant" | "reflect" | "edge" | "wrap";
  /** The constant. It defaults to 0. */
  value?: number;
}

/** The options of `rand`, `randn`, `multinomial` and `dropout`. */
export interface RandomOptions {
  /** Equal seeds give equal numbers. Without one they are new each time, also in a replay. */
  seed?: number;
}

/** The options of `put` and `putAlongAxis`. */
export interface PutOptions {
  /** Adds to what is there, as often as an index comes. */
  accumulate?: boolean;
}

/** The options of `cumsum`. */
export interface CumsumOptions {
  /** Each total leaves out its own element. */
  exclusive?: boolean;
  /** Totals run from the end of the axis. */
  reverse?: boolean;
}

/** The options of `sort` and `argsort`. */
export interface SortOptions {
  /** The largest comes first. */
  descending?: boolean;
}

/** The options of `searchSorted`. */
export interface SearchOptions {
  /** Equal elements count too. */
  right?: boolean;
}

/** The options of `stft`. */
export interface StftOptions {
  /** The step from one frame to the next. The default is a quarter of a frame. */
  hopLength?: number;
  /** What each frame is multiplied by. A shorter one lies in the middle, between zeros. */
  window?: Tensor;
  /**
   * Reflects half a frame of the signal at each end, so that frames are centred on their steps. It
   * defaults to true.
   */
  center?: boolean;
}

/** The options of `conv1d`. */
export interface Conv1dOptions {
  /** The step from one window to the next. It defaults to 1. */
  stride?: number;
  /**
   * Zeros at both ends, or `[before, after]`. With `"same"`, the length is only divided by the stride. It
   * defaults to 0.
   */
  padding?: number | Ends | "same";
  /** The step from one element of a window to the next. It defaults to 1. */
  dilation?: number;
  /** Into how many groups the channels and the filters are split. It defaults to 1. */
  groups?: number;
}

/** The options of `conv2d`. */
export interface Conv2dOptions {
  /** The step from one window to the next. It defaults to 1. */
  stride?: Pair;
  /**
   * Zeros before and after each side. With `"same"`, the sides are only divided by the stride. It
   * defaults to 0.
   */
  padding?: Padding;
  /** The step from one element of a window to the next. It defaults to 1. */
  dilation?: Pair;
  /** Into how many groups the channels and the filters are split. It defaults to 1. */
  groups?: number;
}

/** The options of `convTranspose1d`. */
export interface ConvTranspose1dOptions {
  /** The step from one window of the result to the next. It defaults to 1. */
  stride?: number;
  /**
   * What is cut from the result's ends. With `"same"`, the length is only multiplied by the stride. It
   * defaults to 0.
   */
  padding?: number | Ends | "same";
  /** How much longer the result is at its end: less than the stride or the dilation. It defaults to 0. */
  outputPadding?: number;
  /** The step from one element of a window to the next. It defaults to 1. */
  dilation?: number;
  /** Into how many groups the channels and the filters are split. It defaults to 1. */
  groups?: number;
}

/** The options of `convTranspose2d`. */
export interface ConvTranspose2dOptions {
  /** The step from one window of the result to the next. It defaults to 1. */
  stride?: Pair;
  /**
   * What is cut from the result's edges. With `"same"`, the sides are only multiplied by the stride. It
   * defaults to 0.
   */
  padding?: Padding;
  /**
   * More rows at the bottom and columns at the right: fewer than the stride or the dilation. It defaults
   * to 0.
   */
  outputPadding?: Pair;
  /** The step from one element of a window to the next. It defaults to 1. */
  dilation?: Pair;
  /** Into how many groups the channels and the filters are split. It defaults to 1. */
  groups?: number;
}

/** The options of `maxPool2d`. */
export interface MaxPool2dOptions {
  /** The step from one window to the next. The default is the window's size. */
  stride?: Pair;
  /** How far windows may reach over each edge: on average, at most half their size. It defaults to 0. */
  padding?: Padding;
  /** Keeps a last window that only partly fits. */
  ceilMode?: boolean;
  /** The step from one element of a window to the next. It defaults to 1. */
  dilation?: Pair;
}

/** The options of `avgPool2d`. */
export interface AvgPool2dOptions {
  /** The step from one window to the next. The default is the window's size. */
  stride?: Pair;
  /** How far windows may reach over each edge: on average, at most half their size. It defaults to 0. */
  padding?: Padding;
  /** Keeps a last window that only partly fits. */
  ceilMode?: boolean;
  /** The padding counts in the mean, as zeros. It defaults to true. */
  countIncludePad?: boolean;
}

/** The options of `resize`. */
export interface ResizeOptions {
  /** Only the nearest pixel keeps the dtype. The other modes give float32. It defaults to nearest. */
  mode?: "nearest" | "bilinear" | "bicubic";
  /** Averages over all the pixels that a smaller image merges, as Pillow does. */
  antialias?: boolean;
  /** Lines up the centres of the corner pixels, and not their outer edges. */
  alignCorners?: boolean;
}

/** The options of `attention`. */
export interface AttentionOptions {
  /**
   * Bool, true where a query attends; or floats to add to the scores. It broadcasts to `[batch, heads,
   * queries, keys]`.
   */
  mask?: Tensor;
  /** Aligns the last query with the last key. */
  causal?: boolean;
  /** Int32, read on the GPU: how many keys count, for all the batch or for each entry. */
  keyLength?: Tensor;
  /** What the scores are multiplied by. The default is 1 / √dim. */
  scale?: number;
  /** A query sees only keys that are fewer than this many places from its own, which is as for `causal`. */
  window?: number;
  /** Each score becomes `softcap` · tanh(score / `softcap`), before the mask. */
  softcap?: number;
}

/** The options of `rope`. */
export interface RopeOptions {
  /** Rotates each pair of neighbours, as GPT-J does. */
  interleaved?: boolean;
}

// End of the table.

/** Where a file comes from. In Node and Deno, a string may be a path, and a URL may be a `file:` one. */
export type LoadSource = URL | string | Request | Response | Blob | ReadableStream | Bytes;

/** The options of `gpu.loadSafetensors` and `gpu.loadGguf`. */
export interface LoadOptions {
  /** Hears of the bytes loaded so far, and of how many there are in all. */
  onProgress?(loaded: number, total: number): void;
  /** Aborting rejects with the signal's reason, and frees what was loaded. */
  signal?: AbortSignal;
  /** Sent for each file of the model that has the source's origin. */
  headers?: HeadersInit;
  /** Makes each request in place of the global `fetch`: for caches and signed addresses. */
  fetch?: typeof fetch;
  /** Which tensors to load. The default is all. */
  filter?: (name: string) => boolean;
}
