// TensorBridge: tensors by integer id.

import { refuse } from "../error.js";
import { makeDisposable } from "../handle.js";
import type { DType, Tensor, TensorArray, TensorData, WebGpuContext } from "../index.js";
import { publish, refuseSurplus } from "../public.js";
import { Table } from "./table.js";

/** The size of each axis. */
type Shape = readonly number[];

/** Tensors by integer id, for a caller in any language. Data stays on the GPU from `allocate` to `read`. */
export class TensorBridge {
  /** @internal */
  readonly $raw = () => this;
  readonly #gpu: WebGpuContext;
  readonly #tensors = new Table<Tensor>("tensor");
  readonly #counts = { operations: 0, gpuTime: 0, cpuToGpuTransfers: 0, gpuToCpuTransfers: 0 };
  #pendingReads = 0;
  #waitingSince = 0;
  /** Calls `dispose()`, for `using`. */
  declare [Symbol.dispose]: () => void;

  static {
    makeDisposable(this.prototype);
    publish(this.prototype, "TensorBridge");
  }

  /** An empty bridge, whose tensors will live in `gpu`. */
  constructor(gpu: WebGpuContext);
  constructor(gpu: WebGpuContext, ...surplus: unknown[]) {
    refuseSurplus("TensorBridge", 1, [gpu, ...surplus]);
    if (typeof gpu?.tensor !== "function") refuse("TensorBridge needs a WebGpuContext.");
    this.#gpu = gpu;
  }

  /** Uploads `data`, flat or nested, as `dtype` (default float32). Without a shape, it keeps its own. */
  allocate(data: TensorData, shape?: Shape, dtype?: DType): number {
    const before = this.#gpu.stats().uploadedBytes;
    const tensor = this.#gpu.tensor(plain(data), {
      shape: plain(shape),
      dtype: dtype === undefined ? "float32" : dtype,
    });
    if (this.#gpu.stats().uploadedBytes > before) this.#counts.cpuToGpuTransfers++;
    return this.#tensors.add(tensor);
  }

  /** The elements, flat. Half types arrive as a `Float32Array`, and bool as a `Uint8Array`. */
  read(id: number): Promise<TensorArray> {
    const reading = this.#tensors.get(id).data();
    if (this.#pendingReads++ === 0) this.#waitingSince = performance.now();
    const settle = (elements: number) => {
      if (elements > 0) this.#counts.gpuToCpuTransfers++;
      if (--this.#pendingReads === 0) this.#counts.gpuTime += performance.now() - this.#waitingSince;
    };
    reading.then(
      ({ length }) => settle(length),
      () => settle(0),
    );
    return reading;
  }

  /** The id of the matrix product. The shapes, if given, must be those of `a` and `b`. */
  matmul(a: number, b: number, aShape?: Shape, bShape?: Shape): number {
    return this.#result(this.#operand(a, aShape).matmul(this.#operand(b, bShape)));
  }

  /** The id of the sum. The operands broadcast. `shape`, if given, must be that of the result. */
  add(a: number, b: number, shape?: Shape): number {
    return this.#result(this.#operand(a).add(this.#operand(b)), shape);
  }

  /** The id of the product, element by element, with the rules of `add`. */
  multiply(a: number, b: number, shape?: Shape): number {
    return this.#result(this.#operand(a).mul(this.#operand(b)), shape);
  }

  /** The id of max(a, 0). `shape`, if given, must be that of `a`. */
  relu(a: number, shape?: Shape): number {
    return this.#result(this.#operand(a, shape).relu());
  }

  /** The id of `a` with its axes reversed. `shape`, if given, must be that of `a`. */
  transpose(a: number, shape?: Shape): number {
    return this.#result(this.#operand(a, shape).transpose());
  }

  /** Frees a tensor. It gives false if the id is unknown, or was freed before. */
  free(id: number): boolean {
    return this.#tensors.free(id);
  }

  /** Frees every tensor, and releases the context's idle GPU memory. The counts go on. */
  clearCache(): void {
    this.#tensors.clear();
    this.#gpu.$raw().$home.core.emptyPool();
  }

  /** Counts since the bridge was made. */
  getStats(): {
    /** Calls of `matmul`, `add`, `multiply`, `relu` and `transpose` that succeeded. */
    operations: number;
    /** Wall-clock milliseconds with a read pending: the wait for earlier GPU work, and for the copy back. */
    gpuTime: number;
    /** `gpuTime` for each operation. */
    avgGpuTime: number;
    /** Calls of `allocate` that moved bytes. */
    cpuToGpuTransfers: number;
    /** Reads that have brought bytes back. */
    gpuToCpuTransfers: number;
    /** Ids that have not been freed. */
    cachedBuffers: number;
  } {
    const { operations, gpuTime } = this.#counts;
    return {
      ...this.#counts,
      avgGpuTime: operations > 0 ? gpuTime / operations : 0,
      cachedBuffers: this.#tensors.size,
    };
  }

  /** Its class, and how many tensors it holds. */
  toString(): string {
    return `TensorBridge holding ${this.#tensors.size}`;
  }

  /** The same as `clearCache()`. The context stays the caller's. */
  dispose(): void {
    this.clearCache();
  }

  #operand(id: number, shape?: Shape): Tensor {
    const tensor = this.#tensors.get(id);
    checkShape(`tensor ${id}`, tensor, shape);
    return tensor;
  }

  #result(tensor: Tensor, shape?: Shape): number {
    try {
      checkShape("the result", tensor, shape);
    } catch (error) {
      tensor.dispose();
      throw error;
    }
    this.#counts.operations++;
    return this.#tensors.add(tensor);
  }
}

/** Pyodide passes a list, a tuple or an array as a proxy, which can copy itself. */
function plain<T>(value: T): T {
  const proxy = value as { toJs?(options: { create_pyproxies: false }): T } | undefined;
  return typeof proxy?.toJs === "function" ? proxy.toJs({ create_pyproxies: false }) : value;
}

function checkShape(name: string, tensor: Tensor, shape: Shape | undefined): void {
  if (shape === undefined || shape === null) return;
  const [given, actual] = [plain(shape), tensor.shape];
  if (!Array.isArray(given)) refuse(`the shape of ${name} must be an array of numbers.`);
  if (given.length !== actual.length || actual.some((side, axis) => side !== given[axis])) {
    const message = `${name} has shape [${actual.join(", ")}], not [${given.join(", ")}].`;
    refuse(message);
  }
}
