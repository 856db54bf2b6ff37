// TVM's GPU pointers: small integers that stand for buffers.

import type { DeviceBuffer } from "../buffer.js";
import type { WebGpuContext } from "../context.js";
import { refuse, SluiceError } from "../error.js";

/** Up to this size, sending a new buffer's zeros from the host costs little, and saves a submit. */
const PADDED_BYTES = 1 << 20;

/** @internal */
export class BufferTable {
  readonly #gpu: WebGpuContext;
  /** By handle. Zero is TVM's null pointer. */
  readonly #entries: ({ buffer: DeviceBuffer; blank: boolean } | undefined)[] = [undefined];
  readonly #vacant: number[] = [];
  #liveBytes = 0;
  peakBytes = 0;
  allocatedBytes = 0;

  constructor(gpu: WebGpuContext) {
    this.#gpu = gpu;
  }

  /** Zeros, in whole words and at least one, since TVM's kernels and copies may reach all of them. */
  allocate(size: number): number {
    if (!Number.isSafeInteger(size) || size < 0) {
      throw new SluiceError(
        "invalid-argument",
        `a buffer's size must be a whole number of bytes, not ${size}.`,
      );
    }
    const buffer = this.#gpu.buffer(Math.max(1, Math.ceil(size / 4)) * 4);
    const handle = this.#vacant.pop() ?? this.#entries.length;
    this.#entries[handle] = { buffer, blank: true };
    this.allocatedBytes += buffer.byteLength;
    this.#liveBytes += buffer.byteLength;
    this.peakBytes = Math.max(this.peakBytes, this.#liveBytes);
    return handle;
  }

  free(handle: number): void {
    const { buffer } = this.#entry(handle);
    this.#entries[handle] = undefined;
    this.#vacant.push(handle);
    this.#liveBytes -= buffer.byteLength;
    buffer.dispose();
  }

  /** The buffer, for a command on `size` bytes of it. Any but an empty one has the runtime supply its zeros. */
  use(handle: number, size = Infinity): DeviceBuffer {
    const entry = this.#entry(handle);
    if (size > 0) entry.blank = false;
    return entry.buffer;
  }

  write(handle: number, offset: number, bytes: Uint8Array): void {
    const { buffer, blank } = this.#entry(handle);
    const size = buffer.byteLength;
    const inside = Number.isInteger(offset) && offset >= 0 && offset + bytes.length <= size;
    if (blank && inside && bytes.length < size && size <= PADDED_BYTES) {
      // Zeroing the rest on the GPU would be a command, and so a submit where TVM makes none.
      const whole = new Uint8Array(size);
      whole.set(bytes, offset);
      this.use(handle).write(whole);
    } else {
      this.use(handle, bytes.length).write(bytes, offset);
    }
  }

  #entry(handle: number) {
    const entry = typeof handle === "number" ? this.#entries[handle] : undefined;
    if (entry) return entry;
    refuse(`GPU pointer ${handle} was freed, or never allocated.`);
  }
}
