// DeviceBuffer: memory on the GPU.

import { Handle, type Home } from "./handle.js";
import { publish } from "./public.js";
import type { Bytes, Read, TypedArrayClass } from "./types.js";

/** GPU memory for any use. Offsets and sizes are bytes, of any alignment. */
export class DeviceBuffer extends Handle {
  /** Its size. A kernel sees this rounded up to a multiple of 4. */
  declare readonly byteLength: number;

  static {
    publish(this.prototype, "DeviceBuffer");
  }

  /** @internal */
  constructor(home: Home, id: number, label?: string) {
    const size = home.core.bufferSize(id);
    super(home, id, label ? `"${label}" ${size} bytes` : `${size} bytes`);
    this.byteLength = size;
  }

  /** The raw buffer, which may be longer, after a submit. From then on only `dispose()` destroys it. */
  get gpuBuffer(): GPUBuffer {
    return this.$home.core.bufferExport(this.$id);
  }

  /** Takes `data` at the call, so the array can be reused at once. */
  write(data: Bytes, offset?: number): void {
    this.$home.core.bufferWrite(this.$id, data, offset);
  }

  /** Reads the bytes from `offset` as they are at this call: `length` of them, or the rest. */
  read(Type?: undefined, offset?: number, length?: number): Promise<Uint8Array<ArrayBuffer>> & Read;
  /** Reads into a new array of that class. `offset` is in bytes, and `length` in elements. */
  read<T extends ArrayBufferView>(
    Type: TypedArrayClass<T>,
    offset?: number,
    length?: number,
  ): Promise<T> & Read;
  read(Type?: unknown, offset?: number, length?: number): Promise<ArrayBufferView> & Read {
    return this.$home.core.bufferRead(this.$id, Type === undefined ? Uint8Array : Type, offset, length);
  }

  /** Fills `target` with the bytes from `offset`, as they are at this call. */
  readInto(target: Bytes, offset?: number): Promise<void> & Read {
    return this.$home.core.bufferReadInto(this.$id, target, offset);
  }

  /** Copies on the GPU, like `memmove`. The size defaults to the rest of this buffer. */
  copyTo(target: DeviceBuffer, range?: { from?: number; to?: number; size?: number }): void {
    this.$home.core.bufferCopy(this.$id, target, range);
  }

  /** Sets every element on the GPU, by default as float32. A value that does not fit the dtype throws. */
  fill(value: number, dtype?: "float32" | "int32" | "uint32"): void {
    this.$home.core.bufferFill(this.$id, value, dtype);
  }
}
