// LinearMemory and CallStack: wasm memory, ours or another module's, by pointer.

import type { DeviceBuffer } from "./buffer.js";
import { Handle } from "./handle.js";
import { publish } from "./public.js";
import type { Allocator, Bytes, Read, TypedArrayClass } from "./types.js";

/** A wasm memory. In the runtime's own, only ranges from `alloc` can be used. */
export class LinearMemory extends Handle {
  static {
    publish(this.prototype, "LinearMemory");
  }

  /** A pointer to zeroed bytes, 16-byte aligned. Only on `gpu.memory`. */
  alloc(size: number): number {
    return this.$home.core.memoryAlloc(this.$id, size);
  }

  /** Frees what `alloc` gave. The bytes are not reused until every pending download to them has landed. */
  free(pointer: number): void {
    this.$home.core.memoryFree(this.$id, pointer);
  }

  /** A borrowed view of `length` elements. Growth detaches it, and any call can grow `gpu.memory`. */
  view<T extends ArrayBufferView>(Type: TypedArrayClass<T>, pointer: number, length: number): T {
    return this.$home.core.memoryView(this.$id, Type, pointer, length);
  }

  /** A borrowed view of bytes. */
  viewRawBytes(pointer: number, size: number): Uint8Array {
    return this.view(Uint8Array, pointer, size);
  }

  /** An owned copy. Past the end of an attached memory it holds zeros. */
  loadRawBytes(pointer: number, size: number): Uint8Array {
    return this.$home.core.memoryLoad(this.$id, pointer, size);
  }

  /** Copies `bytes` into the memory. */
  storeRawBytes(pointer: number, bytes: Bytes): void {
    this.$home.core.memoryStore(this.$id, pointer, bytes);
  }

  /** Writes to the GPU straight from this memory. */
  upload(pointer: number, size: number, target: DeviceBuffer, offset?: number): void {
    this.$home.core.memoryUpload(this.$id, pointer, size, target, offset);
  }

  /** Reads from the GPU with one copy. It lands even if the memory grows meanwhile. */
  download(source: DeviceBuffer, offset: number, pointer: number, size: number): Promise<void> & Read {
    return this.$home.core.memoryDownload(this.$id, source, offset, pointer, size);
  }

  /** A stack for call arguments in this memory. An attached memory needs its module's allocator. */
  callStack(allocator?: Allocator): CallStack {
    return new CallStack(
      this.$home,
      this.$home.core.callStack(this.$id, allocator),
      `in ${this.$about} memory`,
    );
  }
}

/** Gathers call arguments, then hands them to the memory in one store. */
export class CallStack extends Handle {
  static {
    publish(this.prototype, "CallStack");
  }

  /** The offset of `size` zeroed bytes, 8-byte aligned. Growth moves the stack, so take pointers last. */
  allocRawBytes(size: number): number {
    return this.$home.core.stackAlloc(this.$id, size);
  }

  /** Copies `bytes` into the stack. They reach the memory at the commit. */
  storeRawBytes(offset: number, bytes: Bytes): void {
    this.$home.core.stackStore(this.$id, offset, bytes);
  }

  /** Stores a signed 32-bit integer, little-endian. */
  storeI32(offset: number, value: number): void {
    this.$home.core.stackStoreNumber(this.$id, offset, value, "int32");
  }

  /** Stores an unsigned 32-bit integer, little-endian. */
  storeU32(offset: number, value: number): void {
    this.$home.core.stackStoreNumber(this.$id, offset, value, "uint32");
  }

  /** Stores a 32-bit float, little-endian. */
  storeF32(offset: number, value: number): void {
    this.$home.core.stackStoreNumber(this.$id, offset, value, "float32");
  }

  /** Stores a 64-bit float, little-endian. */
  storeF64(offset: number, value: number): void {
    this.$home.core.stackStoreNumber(this.$id, offset, value, "float64");
  }

  /** Where an offset lies in the memory once committed. */
  ptrFromOffset(offset: number): number {
    return this.$home.core.stackPointer(this.$id, offset);
  }

  /** Stores the first `size` bytes, or all that were allocated. */
  commitToWasmMemory(size?: number): void {
    this.$home.core.stackCommit(this.$id, size);
  }

  /** Empties the stack, and keeps its room. */
  reset(): void {
    this.$home.core.stackReset(this.$id);
  }
}
