// Moves elements between Python's buffers and the GPU, straight from and to Pyodide's heap.

import type { DType, Tensor, TensorData, WebGpuContext } from "../index.js";

/** Pyodide's proxy of a contiguous Python buffer. The view pins the object until it is released. @internal */
export interface PythonBytes {
  getBuffer(type: "u8"): { data: Uint8Array; release(): void };
}

/** What holds each of NumPy's element types while the runtime converts it. */
const CLASSES = {
  bool: Uint8Array,
  int8: Int8Array,
  int16: Int16Array,
  int32: Int32Array,
  int64: BigInt64Array,
  uint8: Uint8Array,
  uint16: Uint16Array,
  uint32: Uint32Array,
  uint64: BigUint64Array,
  float32: Float32Array,
  float64: Float64Array,
};

/** @internal */
export type Element = keyof typeof CLASSES;

/** Calls `body` with a view of the heap, which is good until Python next runs. @internal */
export function borrow<T>(bytes: PythonBytes, body: (view: Uint8Array) => T): T {
  const pinned = bytes.getBuffer("u8");
  try {
    return body(pinned.data);
  } finally {
    pinned.release();
  }
}

/** `bytes` as data for a tensor of `dtype`. It is no copy, unless they need converting. @internal */
export function elementsOf(bytes: Uint8Array, element: Element, dtype: DType): TensorData {
  // The runtime takes a DataView as the tensor's own bytes.
  if (element === dtype) return new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  const Type = CLASSES[element];
  const { buffer, byteOffset } = bytes.byteOffset % Type.BYTES_PER_ELEMENT ? bytes.slice() : bytes;
  const elements = new Type(buffer as ArrayBuffer, byteOffset, bytes.length / Type.BYTES_PER_ELEMENT);
  // It would take a Uint16Array as the bits of a half type, and these are numbers.
  return elements instanceof Uint16Array && dtype.endsWith("16") ? Uint32Array.from(elements) : elements;
}

/** Fills `target` by its address, which stays right when the heap grows and every view is detached. @internal */
export function download(
  gpu: WebGpuContext,
  heap: WebAssembly.Memory,
  tensor: Tensor,
  target: PythonBytes,
): Promise<void> {
  const { buffer } = tensor;
  const memory = gpu.attachMemory(heap);
  // Python may drop the target first, as a cancelled task does, and its bytes must not be reused meanwhile.
  const pinned = target.getBuffer("u8");
  try {
    const { byteOffset, length } = pinned.data;
    return memory.download(buffer, 0, byteOffset, length).finally(() => pinned.release());
  } catch (error) {
    pinned.release();
    throw error;
  } finally {
    memory.dispose();
  }
}
