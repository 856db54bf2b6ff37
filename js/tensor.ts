// Tensor: an array on the GPU.

import { methodCode } from "../pkg/sluice.js";
import { DeviceBuffer } from "./buffer.js";
import { Handle } from "./handle.js";
import type { AttentionOptions, Axes, DType, NestedArray, Pair, TensorArray, TensorData } from "./types.js";

/** A number stands in for a scalar. */
type Operand = Tensor | number;

/** The numbers that stand for method names, so that a call passes no string. */
const codes = new Map<string, number>();

/**
 * An array on the GPU, with NumPy's rules for shapes and PyTorch's for the network operations. No
 * operation changes its operands, and every result behaves as a copy taken at the call.
 */
export class Tensor extends Handle {
  #buffer: DeviceBuffer | undefined;

  #call(method: string, a?: unknown, b?: unknown, c?: unknown): number {
    let code = codes.get(method);
    if (code === undefined) codes.set(method, (code = methodCode(method)!));
    return this.$home.core.tensorCall(this.$id, code, a, b, c);
  }

  #op(method: string, a?: unknown, b?: unknown, c?: unknown): Tensor {
    return new Tensor(this.$home, this.#call(method, a, b, c));
  }

  get shape(): number[] {
    return this.$home.core.tensorShape(this.$id);
  }

  get dtype(): DType {
    return this.$home.core.tensorDtype(this.$id);
  }

  /** How many elements it has. */
  get size(): number {
    return this.$home.core.tensorSize(this.$id);
  }

  /** Its own storage, computed and contiguous. It stays the same, and is disposed with the tensor. */
  get buffer(): DeviceBuffer {
    const id = this.$home.core.tensorBuffer(this.$id);
    return this.#buffer?.$id === id ? this.#buffer : (this.#buffer = new DeviceBuffer(this.$home, id));
  }

  /** Its elements. Half types arrive as a `Float32Array`, and bool as a `Uint8Array`. */
  data(): Promise<TensorArray> {
    return this.$home.core.tensorRead(this.$id, false, false);
  }

  /** Its elements as nested arrays, or a number for shape `[]`. */
  array(): Promise<NestedArray<number>> {
    return this.$home.core.tensorRead(this.$id, true, false);
  }

  /** Its only element. */
  item(): Promise<number> {
    return this.$home.core.tensorRead(this.$id, true, true);
  }

  /** Adds to the batch now what fusion has put off. */
  realize(): this {
    this.#call("realize");
    return this;
  }

  /** Replaces its elements, in place. */
  write(data: TensorData): void {
    this.#call("write", data);
  }

  /** Writes `source` in place: at `start`, or else broadcast over the whole. */
  assign(source: Operand, start?: readonly number[]): void {
    this.#call("assign", source, start);
  }

  /** Writes the slices of `source` at `indices` along an axis, in place. One out of range is skipped. */
  put(indices: Tensor, source: Operand, axis = 0): void {
    this.#call("put", indices, source, axis);
  }

  add(other: Operand): Tensor {
    return this.#op("add", other);
  }

  sub(other: Operand): Tensor {
    return this.#op("sub", other);
  }

  mul(other: Operand): Tensor {
    return this.#op("mul", other);
  }

  /** Gives float32, also of integers. */
  div(other: Operand): Tensor {
    return this.#op("div", other);
  }

  pow(other: Operand): Tensor {
    return this.#op("pow", other);
  }

  /** NaN wins, as in NumPy. */
  maximum(other: Operand): Tensor {
    return this.#op("maximum", other);
  }

  minimum(other: Operand): Tensor {
    return this.#op("minimum", other);
  }

  /** Gives bool, like `less` and `greater`. */
  equal(other: Operand): Tensor {
    return this.#op("equal", other);
  }

  less(other: Operand): Tensor {
    return this.#op("less", other);
  }

  greater(other: Operand): Tensor {
    return this.#op("greater", other);
  }

  neg(): Tensor {
    return this.#op("neg");
  }

  abs(): Tensor {
    return this.#op("abs");
  }

  exp(): Tensor {
    return this.#op("exp");
  }

  log(): Tensor {
    return this.#op("log");
  }

  sqrt(): Tensor {
    return this.#op("sqrt");
  }

  rsqrt(): Tensor {
    return this.#op("rsqrt");
  }

  sin(): Tensor {
    return this.#op("sin");
  }

  cos(): Tensor {
    return this.#op("cos");
  }

  tanh(): Tensor {
    return this.#op("tanh");
  }

  erf(): Tensor {
    return this.#op("erf");
  }

  floor(): Tensor {
    return this.#op("floor");
  }

  ceil(): Tensor {
    return this.#op("ceil");
  }

  relu(): Tensor {
    return this.#op("relu");
  }

  sigmoid(): Tensor {
    return this.#op("sigmoid");
  }

  silu(): Tensor {
    return this.#op("silu");
  }

  gelu(approximate?: "tanh"): Tensor {
    return this.#op("gelu", approximate);
  }

  clamp(min: Operand, max: Operand): Tensor {
    return this.#op("clamp", min, max);
  }

  /** Floats become integers by truncation, and saturate; NaN becomes 0. */
  cast(dtype: DType): Tensor {
    return this.#op("cast", dtype);
  }

  /** Over all axes, unless some are given. */
  sum(axis?: Axes, keepdims = false): Tensor {
    return this.#op("sum", axis, keepdims);
  }

  mean(axis?: Axes, keepdims = false): Tensor {
    return this.#op("mean", axis, keepdims);
  }

  max(axis?: Axes, keepdims = false): Tensor {
    return this.#op("max", axis, keepdims);
  }

  min(axis?: Axes, keepdims = false): Tensor {
    return this.#op("min", axis, keepdims);
  }

  /** The first of equal ones; over several axes, the flat index within them. */
  argmax(axis?: Axes, keepdims = false): Tensor {
    return this.#op("argmax", axis, keepdims);
  }

  argmin(axis?: Axes, keepdims = false): Tensor {
    return this.#op("argmin", axis, keepdims);
  }

  cumsum(axis: number): Tensor {
    return this.#op("cumsum", axis);
  }

  /** The `k` largest along the last axis, descending, with the lowest index first among equals. */
  topk(k: number): { values: Tensor; indices: Tensor } {
    const [values, indices]: number[] = this.$home.core.tensorTopk(this.$id, k);
    return { values: new Tensor(this.$home, values), indices: new Tensor(this.$home, indices) };
  }

  /** One side may be -1. */
  reshape(shape: readonly number[]): Tensor {
    return this.#op("reshape", shape);
  }

  /** Without axes, it reverses their order. */
  transpose(axes?: readonly number[]): Tensor {
    return this.#op("transpose", axes);
  }

  broadcastTo(shape: readonly number[]): Tensor {
    return this.#op("broadcastTo", shape);
  }

  /** An index out of range gives NaN, or 0 in a dtype without it. */
  take(indices: Tensor, axis = 0): Tensor {
    return this.#op("take", indices, axis);
  }

  /** Axes that are left out are whole. Negative bounds count from the end. */
  slice(start: readonly number[], end?: readonly number[]): Tensor {
    return this.#op("slice", start, end);
  }

  matmul(other: Tensor): Tensor {
    return this.#op("matmul", other);
  }

  /** `weight` has shape `[out, in]`. */
  linear(weight: Tensor, bias?: Tensor): Tensor {
    return this.#op("linear", weight, bias);
  }

  softmax(axis = -1): Tensor {
    return this.#op("softmax", axis);
  }

  /** Over the last axis. */
  layerNorm(weight?: Tensor, bias?: Tensor, eps = 1e-5): Tensor {
    return this.#op("layerNorm", weight, bias, eps);
  }

  /** Over the last axis. */
  rmsNorm(weight?: Tensor, eps = 1e-6): Tensor {
    return this.#op("rmsNorm", weight, eps);
  }

  /** Rotary embedding of shape `[..., length, dim]`. It rotates halves, as Llama does. */
  rope(positions: Tensor, inverseFrequencies: Tensor): Tensor {
    return this.#op("rope", positions, inverseFrequencies);
  }

  /** This is the query. All are `[batch, heads, length, dim]`; `k` and `v` may have fewer heads. */
  attention(k: Tensor, v: Tensor, options?: AttentionOptions): Tensor {
    return this.#op("attention", k, v, options);
  }

  /** On `[n, c, h, w]`, with weights `[out, c / groups, h, w]`. */
  conv2d(
    weight: Tensor,
    bias?: Tensor,
    options?: { stride?: Pair; padding?: Pair; dilation?: Pair; groups?: number },
  ): Tensor {
    return this.#op("conv2d", weight, bias, options);
  }

  /** On `[n, c, h, w]`. The stride defaults to the size. */
  maxPool2d(size: Pair, options?: { stride?: Pair; padding?: Pair }): Tensor {
    return this.#op("maxPool2d", size, options);
  }
}
