// TvmContext: the methods of TVM's WebGPUContext, on Sluice's commands.

import { WebGpuContext } from "../context.js";
import { refuse, SluiceError } from "../error.js";
import { makeDisposable } from "../handle.js";
import { publish, refuseSurplus } from "../public.js";
import { BufferTable } from "./buffers.js";
import { compileNow } from "./compile.js";
import { Screen } from "./screen.js";
import { type Shader, toShader } from "./shader.js";
import { type FunctionInfo, readSignature } from "./signature.js";

/** The part of TVM's `Memory` that is used. */
export interface TvmMemory {
  /** The wasm memory that pointers point into. */
  readonly memory: WebAssembly.Memory;
}

/** What TVM's wasm runtime asks for by name. A GPU pointer is a handle; offsets and sizes are bytes. */
export interface DeviceApi {
  /** A handle to zeros, rounded up to whole words and at least one. */
  deviceAllocDataSpace: (size: number) => number;
  /** Returns the buffer to the pool, with no submit. The handle will be used again. */
  deviceFreeDataSpace: (handle: number) => void;
  /** Takes the bytes as they are at the call. */
  deviceCopyToGPU: (pointer: number, handle: number, offset: number, size: number) => void;
  /** The bytes are in the memory once `sync()` has resolved. */
  deviceCopyFromGPU: (handle: number, offset: number, pointer: number, size: number) => void;
  /** Copies like `memmove`. */
  deviceCopyWithinGPU: (source: number, from: number, target: number, to: number, size: number) => void;
}

/** A replacement for TVM's `WebGPUContext`. As there, disposing of it destroys `device`. */
export function createTvmContext(memory: TvmMemory, device: GPUDevice): Promise<TvmContext>;
export async function createTvmContext(
  memory: TvmMemory,
  device: GPUDevice,
  ...surplus: unknown[]
): Promise<TvmContext> {
  refuseSurplus("createTvmContext", 2, [memory, device, ...surplus]);
  // Without one, the context would request a device of its own.
  if (!device) refuse(`device must be a GPUDevice, not ${String(device)}.`);
  const gpu = await WebGpuContext.create({ device });
  try {
    return new TvmContext(gpu, memory);
  } catch (error) {
    gpu.dispose();
    throw error;
  }
}

/** What TVM's runtime calls to reach the GPU. Calls take effect in program order. */
export class TvmContext {
  /** The device that it was given. */
  readonly device: GPUDevice;
  /** The memory that it was given. */
  readonly memory: TvmMemory;
  /** @internal */
  readonly $raw = () => this;
  readonly #gpu: WebGpuContext;
  readonly #table: BufferTable;
  readonly #api: DeviceApi;
  readonly #tally = { launches: 0 };
  #screen: Screen | undefined;
  /** The latest read that no `sync()` has covered. Reads land in order. */
  #unsyncedRead: Promise<void> | undefined;
  #disposed = false;
  /** Calls `dispose()`, for `using`. */
  declare [Symbol.dispose]: () => void;

  static {
    makeDisposable(this.prototype);
    publish(this.prototype, "TvmContext", ["createShaderAsync"]);
  }

  /** @internal */
  constructor(gpu: WebGpuContext, memory: TvmMemory) {
    const heap = gpu.attachMemory(memory?.memory);
    const table = new BufferTable(gpu);
    this.device = gpu.device;
    this.memory = memory;
    this.#gpu = gpu;
    this.#table = table;
    this.#api = {
      deviceAllocDataSpace: (size) => table.allocate(size),
      deviceFreeDataSpace: (handle) => table.free(handle),
      deviceCopyToGPU: (pointer, handle, offset, size) =>
        table.write(handle, offset, heap.viewRawBytes(pointer, size)),
      deviceCopyFromGPU: (handle, offset, pointer, size) => {
        const source = table.use(handle, size);
        // Even an empty read costs a submit.
        if (size !== 0) this.#unsyncedRead = heap.download(source, offset, pointer, size);
      },
      deviceCopyWithinGPU: (source, from, target, to, size) =>
        table.use(source, size).copyTo(table.use(target, size), { from, to, size }),
    };
  }

  /** One of the five device functions. */
  getDeviceAPI<Name extends keyof DeviceApi>(name: Name): DeviceApi[Name];
  /** The same, by a name known only at run time. An unknown one throws. */
  getDeviceAPI(name: string): (...args: number[]) => number | void;
  getDeviceAPI(name: string): (...args: number[]) => number | void {
    if (Object.hasOwn(this.#api, name)) return this.#api[name as keyof DeviceApi];
    const names = Object.keys(this.#api).join(", ");
    refuse(`there is no device function "${name}". There are: ${names}.`);
  }

  /** Writes the first `size` of `bytes` to a buffer. */
  copyRawBytesToBuffer(bytes: Uint8Array, handle: number, offset: number, size: number): void {
    if (!ArrayBuffer.isView(bytes) || !Number.isSafeInteger(size) || size < 0) {
      refuse("copyRawBytesToBuffer takes a Uint8Array and a whole size.");
    }
    if (size > bytes.byteLength) {
      throw new SluiceError(
        "out-of-range",
        `${size} bytes cannot come from an array of ${bytes.byteLength}.`,
      );
    }
    this.#table.write(handle, offset, new Uint8Array(bytes.buffer, bytes.byteOffset, size));
  }

  /** Compiles a kernel at once. What only the browser can find wrong with it rejects the next `sync()`. */
  createShader(info: FunctionInfo, wgsl: string): Shader {
    const signature = readSignature(info);
    return toShader(info.name, compileNow(this.#gpu, wgsl, info.name), signature, this.#table, this.#tally);
  }

  /** Compiles without blocking, and rejects for any fault in the WGSL. */
  async createShaderAsync(info: FunctionInfo, wgsl: string): Promise<Shader> {
    const signature = readSignature(info);
    const kernel = await this.#gpu.kernel(wgsl, { entryPoint: info.name, label: info.name });
    return toShader(info.name, kernel, signature, this.#table, this.#tally);
  }

  /** Submits what is pending, and throws any GPU failure that nothing has reported yet. */
  flushCommands(): void {
    if (!this.#disposed) this.#gpu.flushCommands();
  }

  /** Resolves when all earlier work is done and all reads have landed. It rejects for a failure among them. */
  sync(): Promise<void> {
    const read = this.#unsyncedRead;
    this.#unsyncedRead = undefined;
    // WebLLM syncs after it disposes. That fails only if disposal cut a read short.
    return this.#disposed ? Promise.resolve(read) : this.#gpu.sync();
  }

  /** Chooses the canvas that `drawImageFromBuffer` draws on. */
  bindCanvas(canvas: HTMLCanvasElement | OffscreenCanvas): void {
    this.#screen = new Screen(this.#gpu, canvas);
  }

  /** Draws rows of RGBA8 pixels, scaled to the canvas. Alpha is ignored. */
  drawImageFromBuffer(handle: number, height: number, width: number): void {
    if (!this.#screen) throw new SluiceError("invalid-state", "there is no canvas. Call bindCanvas first.");
    this.#screen.draw(this.#table.use(handle), height, width);
  }

  /** Makes the canvas white, if there is one. */
  clearCanvas(): void {
    this.#screen?.clear();
  }

  /** TVM's three counters, in its format. */
  runtimeStatsText(): string {
    const [peak, all] = [this.#table.peakBytes, this.#table.allocatedBytes].map((n) =>
      Math.ceil(n / 2 ** 20),
    );
    return `peak-memory=${peak} MB, all-memory=${all} MB, shader-submissions=${this.#tally.launches}`;
  }

  /** Its class, and the context that it runs on. */
  toString(): string {
    return `TvmContext on ${this.#gpu.toString()}`;
  }

  /** Submits what is pending, frees every buffer, and destroys the device, as TVM does. */
  dispose(): void {
    this.#disposed = true;
    this.#gpu.dispose();
    this.device.destroy();
  }
}
