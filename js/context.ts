// WebGpuContext: where every program starts.

import { WebGpuContext as Core } from "../pkg/sluice.js";
import type { Bindings } from "./bindings.js";
import { DeviceBuffer } from "./buffer.js";
import { type CanvasOptions, CanvasTarget } from "./canvas.js";
import { type CustomGrad, customGrad, differentiated, type Loss, wrapping } from "./gradients.js";
import { Home, makeDisposable } from "./handle.js";
import { Kernel } from "./kernel.js";
import { loadWasm } from "./load.js";
import { LinearMemory } from "./memory.js";
import { defineOperations } from "./operate.js";
import { CONTEXT_OPERATIONS, type ContextOperations } from "./operations.js";
import { type AdamWOptions, Optimizer, type SgdOptions } from "./optimizer.js";
import { PackedMatrix } from "./packed.js";
import { defaultGpu } from "./platform.js";
import { type Profile, toProfile } from "./profile.js";
import { publish, refuseSurplus, rejecting } from "./public.js";
import { saveSafetensors } from "./save.js";
import { Sequence } from "./sequence.js";
import { loadTensors } from "./source/files.js";
import { Tensor } from "./tensor.js";
import { DeviceTexture, type TextureOptions } from "./texture.js";
import type {
  Bytes,
  ContextOptions,
  DType,
  KernelOptions,
  LoadOptions,
  LoadSource,
  ScopeBody,
  Stats,
  Synchronous,
  TensorData,
} from "./types.js";

function adapterName({ adapterInfo }: GPUDevice): string {
  return [adapterInfo?.vendor, adapterInfo?.architecture].filter(Boolean).join(" ");
}

export interface WebGpuContext extends ContextOperations {}

/** A GPU and one batch of work for it. Calls take effect in program order. */
export class WebGpuContext {
  static #shared: { making: Promise<WebGpuContext>; made?: WebGpuContext } | undefined;

  /** Its adapter, for a browser's console. @internal */
  readonly $about: string;
  /** @internal */
  readonly $home: Home;
  /** @internal */
  readonly $raw = () => this;
  #memory: LinearMemory | undefined;
  /** Calls `dispose()`, for `using`. */
  declare [Symbol.dispose]: () => void;

  static {
    makeDisposable(this.prototype);
    defineOperations(this.prototype, CONTEXT_OPERATIONS, Tensor);
    publish(this.prototype, "WebGpuContext", [
      "kernel",
      "loadGguf",
      "loadSafetensors",
      "prepare",
      "profile",
      "recover",
      "saveSafetensors",
      "sync",
    ]);
    this.create = rejecting("WebGpuContext", "create", this.create.bind(this));
  }

  private constructor(core: Core) {
    this.$about = adapterName(core.device());
    this.$home = new Home(core);
  }

  /** Requests a device with all that its adapter offers, or adopts one. */
  static async create(options?: ContextOptions): Promise<WebGpuContext> {
    await loadWasm(options?.wasm);
    return new WebGpuContext(await Core.create(options, defaultGpu));
  }

  /** One context for the whole realm, replaced after it is disposed or lost. The call that makes it sets its options. */
  static shared(options?: ContextOptions): Promise<WebGpuContext>;
  static shared(...given: [ContextOptions?]): Promise<WebGpuContext> {
    const current = WebGpuContext.#shared;
    if (current && current.made?.$home.core.isUsable() !== false) {
      if (given.length === 0) return current.making;
      return current.making.then((made) => {
        refuseSurplus("WebGpuContext.shared", 1, given);
        Core.checkOptions(given[0]);
        return made;
      });
    }
    const next: NonNullable<typeof current> = {
      making: WebGpuContext.create(...given).then(
        (made) => (next.made = made),
        (error) => {
          WebGpuContext.#shared = undefined;
          throw error;
        },
      ),
    };
    return (WebGpuContext.#shared = next).making;
  }

  /** The device in use, for your own WebGPU calls. `recover()` replaces it. */
  get device(): GPUDevice {
    return this.$home.core.device();
  }

  /** Starts at 1, and rises with each new device. */
  get epoch(): number {
    return this.$home.core.epoch();
  }

  /** True from the loss of the device until `recover()` has finished. */
  get isLost(): boolean {
    return this.$home.core.isLost();
  }

  /** The runtime's own wasm memory. Disposing of it frees all its allocations. */
  get memory(): LinearMemory {
    const id = this.$home.core.ownMemory(this.#memory?.$id);
    return this.#memory?.$id === id ? this.#memory : (this.#memory = new LinearMemory(this.$home, id, "own"));
  }

  /** Another module's memory: C++, Rust or Pyodide, shared or not. */
  attachMemory(memory: WebAssembly.Memory): LinearMemory {
    return new LinearMemory(this.$home, this.$home.core.attachMemory(memory), "attached");
  }

  /** A buffer that holds `data`, or that many bytes of zeros. */
  buffer(sizeOrData: number | Bytes, options?: { label?: string }): DeviceBuffer {
    return new DeviceBuffer(this.$home, this.$home.core.buffer(sizeOrData, options), options?.label);
  }

  /** Uses a buffer of this device in place. It stays the caller's. */
  importBuffer(buffer: GPUBuffer): DeviceBuffer {
    return new DeviceBuffer(this.$home, this.$home.core.importBuffer(buffer), buffer.label);
  }

  /** A texture of zeros, with every usage that its format allows. */
  texture(options: TextureOptions): DeviceTexture {
    return new DeviceTexture(this.$home, this.$home.core.texture(options), options.label);
  }

  /** Uses a texture of this device in place. It stays the caller's. */
  importTexture(texture: GPUTexture): DeviceTexture {
    return new DeviceTexture(this.$home, this.$home.core.importTexture(texture), texture.label);
  }

  /** Compiles WGSL without blocking the page. A fault in it rejects with its `line` and `column`. */
  kernel(wgsl: string, options?: KernelOptions): Promise<Kernel>;
  /** The same, with the names and types that the compiler will hold its bindings to. */
  kernel<Declared extends object = Bindings>(
    wgsl: string,
    options?: KernelOptions,
  ): Promise<Kernel<Declared>>;
  async kernel(wgsl: string, options?: KernelOptions): Promise<Kernel> {
    return new Kernel(this.$home, await this.$home.core.kernel(wgsl, options));
  }

  /** A tensor that holds a copy of `data`, or that shares a buffer. Plain numbers give float32, and a texture `[h, w, channels]`. */
  tensor(
    data: TensorData | DeviceBuffer | DeviceTexture,
    options?: { shape?: readonly number[]; dtype?: DType },
  ): Tensor {
    return new Tensor(this.$home, this.$home.core.tensorFrom(data, options));
  }

  /** An image, bitmap, canvas, video frame or `ImageData` as sRGB and alpha: uint8 of shape `[h, w, 4]`. */
  fromPixels(source: TexImageSource, options?: { flipY?: boolean; into?: Tensor }): Tensor;
  /** With `into`, it fills and gives that tensor or texture, which must have the picture's size. */
  fromPixels(source: TexImageSource, options: { flipY?: boolean; into: DeviceTexture }): DeviceTexture;
  fromPixels(source: TexImageSource, options?: { into?: Tensor | DeviceTexture }): Tensor | DeviceTexture {
    const id = this.$home.core.tensorFromPixels(source, options);
    return id ? new Tensor(this.$home, id) : options!.into!;
  }

  /** Streams a safetensors file, or the shards that an index names, to the GPU. */
  async loadSafetensors(source: LoadSource, options?: LoadOptions): Promise<Map<string, Tensor>> {
    const [, ...loaded] = await loadTensors(this, false, source, options);
    return new Map(loaded.map(([name, id]) => [name, new Tensor(this.$home, id)]));
  }

  /** Streams a GGUF file to the GPU, or all the files of a split model, given the first. Quantised tensors stay packed. */
  async loadGguf(
    source: LoadSource,
    options?: LoadOptions,
  ): Promise<{ metadata: Map<string, unknown>; tensors: Map<string, Tensor | PackedMatrix> }> {
    const [metadata, ...loaded] = await loadTensors(this, true, source, options);
    const tensors = loaded.map(
      ([name, id, packed]) => [name, new (packed ? PackedMatrix : Tensor)(this.$home, id)] as const,
    );
    return { metadata, tensors: new Map(tensors) };
  }

  /** A safetensors file of the tensors as they are at this call. Their names are the keys on the way, joined by dots. */
  saveSafetensors(tensors: object, options?: { metadata?: Record<string, string> }): Promise<Blob> {
    return saveSafetensors(this, tensors, options);
  }

  /** Takes over a canvas that has no 2D or WebGL context, to draw on it from the GPU. */
  bindCanvas(canvas: HTMLCanvasElement | OffscreenCanvas, options?: CanvasOptions): CanvasTarget {
    const id = this.$home.core.bindCanvas(canvas, options);
    return new CanvasTarget(this.$home, id, "id" in canvas && canvas.id ? `#${canvas.id}` : "");
  }

  /** Draws rows of straight RGBA8 pixels on the canvas bound last, scaled to it. */
  drawImageFromBuffer(rgba8: DeviceBuffer, height: number, width: number): void {
    this.$home.core.drawImageFromBuffer(undefined, rgba8, height, width);
  }

  /** Makes the canvas bound last transparent. */
  clearCanvas(): void {
    this.$home.core.clearCanvas(undefined);
  }

  /** Submits what is pending, and throws any GPU failure that nothing has reported yet. */
  flushCommands(): void {
    this.$home.core.flushCommands();
  }

  /** Resolves when all earlier work and reads are done. It rejects once for a failure among them. */
  sync(): Promise<void> {
    return this.$home.core.sync();
  }

  /** Disposes of the buffers, textures and tensors made in a synchronous `body`, except those that it returns or keeps. */
  scope<T, Then = never>(body: ScopeBody<T, Then>, ...check: Synchronous<T, Then>): T;
  scope(body: () => unknown): unknown {
    return this.$home.core.scope(body);
  }

  /** Takes a tensor, buffer or texture, or all those within `value`, out of every enclosing scope. It gives `value`. */
  keep<T>(value: T): T {
    this.$home.core.keep(value);
    return value;
  }

  /** Puts `name` before the labels of a synchronous `body`'s dispatches in profiles, and before its errors. */
  label<T, Then = never>(name: string, body: ScopeBody<T, Then>, ...check: Synchronous<T, Then>): T;
  label(name: string, body: () => unknown): unknown {
    return this.$home.core.label(name, body);
  }

  /** Stores the work that a synchronous `body` asks for, and runs none of it. */
  record<T>(body: (sequence: Sequence<T>) => T): Sequence<T> {
    let sequence!: Sequence<T>;
    const start = (id: number) => body((sequence = new Sequence(this.$home, id, "")));
    const result: T = this.$home.core.record(typeof body === "function" ? start : body);
    return Object.assign(sequence, { result });
  }

  /** Compiles the kernels that a synchronous `body` would run, and changes no data. `tune` also picks them by timing. */
  prepare(body: () => unknown, options?: { tune?: boolean }): Promise<void> {
    return this.$home.core.prepare(body, options);
  }

  /**
   * A function that gives what a synchronous `fn` does, and the float32 gradient of its loss in the structure of
   * `params`: a tensor, or arrays, plain objects and Maps of them. It is a scope, and tensors from elsewhere are constants.
   */
  valueAndGrad<Params extends object, Rest extends unknown[], Result extends Loss>(
    fn: (params: Params, ...rest: Rest) => Result,
  ): (params: Params, ...rest: Rest) => [Result, Params] {
    return differentiated(this, fn, (result, grads) => [result, grads]);
  }

  /** As `valueAndGrad`, but it gives only the gradients, or `[grads, extra]` if `fn` gives `[loss, extra]`. */
  grad<Params extends object, Rest extends unknown[], Result extends Loss>(
    fn: (params: Params, ...rest: Rest) => Result,
  ): (
    params: Params,
    ...rest: Rest
  ) => Result extends readonly [Tensor, infer Extra] ? [Params, Extra] : Params {
    return differentiated(
      this,
      fn,
      (result, grads) => (Array.isArray(result) ? result.with(0, grads) : grads) as never,
    );
  }

  /** `fn` as a scope. A gradient computes what it makes on the way again, instead of keeping that. */
  checkpoint<Given extends unknown[], Result>(fn: (...given: Given) => Result): (...given: Given) => Result {
    return wrapping([typeof fn], (...given) => this.$home.core.checkpoint(() => fn(...given)));
  }

  /** A function that runs `forward`, and whose gradient is `backward`. Either may run kernels. */
  customGrad<Inputs extends unknown[]>(custom: CustomGrad<Inputs>): (...inputs: Inputs) => Tensor {
    return customGrad(this, custom);
  }

  /** PyTorch's AdamW, for float32 tensors in the structure that `valueAndGrad` takes. */
  adamW<Params extends object>(params: Params, options?: AdamWOptions): Optimizer<Params> {
    return new Optimizer(this.$home, params, options, true);
  }

  /** PyTorch's stochastic gradient descent, likewise. */
  sgd<Params extends object>(params: Params, options?: SgdOptions): Optimizer<Params> {
    return new Optimizer(this.$home, params, options, false);
  }

  /** Times each dispatch made until `body` returns, or until the promise it returns settles. */
  async profile(body: () => unknown): Promise<Profile> {
    return toProfile(await this.$home.core.profile(body));
  }

  /** Moves to a new device. Kernels and canvases come along; buffers, textures, tensors and sequences do not. */
  recover(options?: { device?: GPUDevice }): Promise<void> {
    return this.$home.core.recover(options);
  }

  /** The counters as they are now. It submits nothing. */
  stats(): Stats {
    return this.$home.core.stats();
  }

  /** `stats()` as one line. */
  runtimeStatsText(): string {
    return this.$home.core.runtimeStatsText();
  }

  /** Its class, its adapter, and whether it is lost or disposed, as `console.log` shows it. */
  toString(): string {
    const state = this.$home.core.isUsable() ? "" : this.isLost ? "(lost)" : "(disposed)";
    return ["WebGpuContext", adapterName(this.device), state].filter(Boolean).join(" ");
  }

  /** Submits what is pending, rejects what still waits, and destroys all that the context made. */
  dispose(): void {
    this.$home.core.dispose();
  }
}
