// Turns ONNX Runtime's tensors into ours, and back.

import type { Tensor as Value } from "onnxruntime-common";
import { type DType, SluiceError, type Tensor, type WebGpuContext } from "../index.js";
import type { OnnxFeed } from "../onnx/index.js";

/** The dtype that holds each type on the GPU, and the array that ONNX Runtime gives it in. */
const TYPES = {
  float32: ["float32", Float32Array],
  float64: ["float32", Float64Array],
  float16: ["float16", Uint16Array],
  int64: ["int32", BigInt64Array],
  uint64: ["uint32", BigUint64Array],
  int32: ["int32", Int32Array],
  uint32: ["uint32", Uint32Array],
  int16: ["int32", Int16Array],
  uint16: ["int32", Uint16Array],
  int8: ["int8", Int8Array],
  uint8: ["uint8", Uint8Array],
  bool: ["bool", Uint8Array],
} as const satisfies Record<string, readonly [DType, unknown]>;

export type Type = keyof typeof TYPES;

/** Those that ONNX Runtime keeps in a `GPUBuffer`. */
export const GPU_TYPES = ["float32", "float16", "int64", "int32", "uint32", "uint8", "bool"];

export const isType = (type: string): type is Type => Object.hasOwn(TYPES, type);

/** Results on the GPU, until their `gpuBuffer` is asked for. */
const results = new WeakMap<Value, { gpu: WebGpuContext; tensor: Tensor }>();

/** In ONNX Runtime's layout, where an int64 is two words. */
const laidOut = (gpu: WebGpuContext, tensor: Tensor, type: Type) =>
  type === "int64" ? gpu.stack([tensor, tensor.shiftRight(31)], -1) : tensor.cast(TYPES[type][0]);

/** All of a user's buffer, flat. Call it in a scope. */
function wholeOf(gpu: WebGpuContext, { gpuBuffer, type, size }: Value, name: string): Tensor {
  const [dtype, { BYTES_PER_ELEMENT: bytes }] = TYPES[type as Type];
  const { size: byteLength } = gpuBuffer;
  if (byteLength < size * bytes) {
    throw new SluiceError(
      "invalid-argument",
      `"${name}" needs ${size * bytes} bytes, and its GPUBuffer has ${byteLength}.`,
    );
  }
  const whole = gpu.importBuffer(gpuBuffer);
  return gpu.tensor(whole, { dtype, shape: [byteLength / Math.min(bytes, 4)] });
}

/** Call it in a scope. `checks` gains a read for each int64 feed that the host has not seen. */
export function toFeed(gpu: WebGpuContext, value: Value, name: string, checks: Promise<void>[]): OnnxFeed {
  const [type, shape] = [value.type as Type, value.dims];
  if (value.location !== "gpu-buffer") return { data: value.data as Float32Array, shape };
  const held = results.get(value);
  if (held?.gpu === gpu) return held.tensor.reshape(shape);

  const flat = wholeOf(gpu, value, name);
  if (type !== "int64") return flat.slice([0], [value.size]).reshape(shape);
  const [low, high] = [0, 1].map((first) => flat.slice([first], [2 * value.size], [2]));
  const check = (overflows: number) => {
    if (overflows)
      throw new SluiceError(
        "out-of-range",
        `The int64 input "${name}" has a value that does not fit 32 bits.`,
      );
  };
  checks.push(high.notEqual(low.shiftRight(31)).any().item().then(check));
  return low.reshape(shape);
}

/** In the array that ONNX Runtime has for the type. */
export async function dataOf(gpu: WebGpuContext, tensor: Tensor, type: Type): Promise<Value.DataType> {
  const [dtype, Array] = TYPES[type];
  const read = await gpu.scope(() => {
    const cast = tensor.dtype === dtype ? tensor : tensor.cast(dtype);
    return type === "float16"
      ? cast.buffer.read(Uint16Array)
      : type === "int8"
        ? cast.data(Int8Array)
        : cast.data();
  });
  if (type === "float16") {
    const { Float16Array } = globalThis as { Float16Array?: Uint16ArrayConstructor };
    return Float16Array ? new Float16Array(read.buffer as ArrayBuffer) : read;
  }
  if (read instanceof Array) return read;
  return Array === BigInt64Array || Array === BigUint64Array
    ? (Array as BigInt64ArrayConstructor).from(read, (number) => BigInt(number))
    : (Array as Float64ArrayConstructor).from(read);
}

/** Fills a value that the user made for an output. */
export async function fill(gpu: WebGpuContext, target: Value, tensor: Tensor, name: string): Promise<Value> {
  const type = target.type as Type;
  if (target.location !== "gpu-buffer") {
    (target.data as Float32Array).set((await dataOf(gpu, tensor, type)) as Float32Array);
    return target;
  }
  gpu.scope(() => void wholeOf(gpu, target, name).assign(laidOut(gpu, tensor, type).reshape([-1]), [0]));
  return target;
}

/**
 * A result that stays on the GPU, and takes over `tensor`. With the session's own class its buffer is made when it is
 * asked for, since a buffer that a user has seen is not pooled again.
 */
export function onGpu(gpu: WebGpuContext, tensor: Tensor, type: Type, Own: typeof Value | undefined): Value {
  let [value, laid] = [] as [Value?, Tensor?];
  function gpuBuffer(): GPUBuffer {
    laid ??= gpu.keep(gpu.scope(() => laidOut(gpu, tensor, type)));
    tensor.dispose();
    if (value) results.delete(value);
    return laid.buffer.gpuBuffer;
  }
  const parts = {
    dims: tensor.shape,
    download() {
      if (!laid) return dataOf(gpu, tensor, type);
      return type === "int64" ? laid.buffer.read(BigInt64Array) : dataOf(gpu, laid, type);
    },
    dispose: () => [tensor, laid].forEach((each) => each?.dispose()),
  };
  if (!Own) {
    // Another copy's session gives `type` to the constructor of its own class, which also takes a location.
    return { type: { ...parts, type, location: "gpu-buffer", gpuBuffer: gpuBuffer() } } as unknown as Value;
  }
  value = Own.fromGpuBuffer<"float32">({} as GPUBuffer, { ...parts, dataType: type } as never);
  results.set(value, { gpu, tensor });
  return Object.defineProperty(value, "gpuBuffer", { get: gpuBuffer });
}
