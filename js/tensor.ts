// Tensor: an array on the GPU.

import { methodCode } from "../pkg/sluice.js";
import { DeviceBuffer } from "./buffer.js";
import { Handle } from "./handle.js";
import type {
  AttentionOptions,
  Axes,
  DType,
  NestedArray,
  Pair,
  Read,
  TensorArray,
  TensorData,
} from "./types.js";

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

  /** The size of each axis. A scalar has `[]`. */
  get shape(): number[] {
    return this.$home.core.tensorShape(this.$id);
  }

  /** The type of its elements. */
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
  data(): Promise<TensorArray> & Read {
    return this.$home.core.tensorRead(this.$id, false, false);
  }

  /** Its elements as nested arrays, or a number for shape `[]`. */
  array(): Promise<NestedArray<number>> & Read {
    return this.$home.core.tensorRead(this.$id, true, false);
  }

  /** Its only element. */
  item(): Promise<number> & Read {
    return this.$home.core.tensorRead(this.$id, true, true);
  }

  /** Adds to the batch now what fusion has put off. */
  realize(): this {
    this.#call("realize");
    return this;
  }

  /** Replaces its elements, in place, with data that is flat or of its shape. */
  write(data: TensorData): void {
    this.#call("write", data);
  }

  /** Writes `source` in place: at `start`, or else broadcast over the whole. */
  assign(source: Operand, start?: readonly number[]): void {
    this.#call("assign", source, start);
  }

  /** Writes the slices of `source` at `indices` along `axis` (default 0). One out of range is skipped. */
  put(indices: Tensor, source: Operand, axis = 0): void {
    this.#call("put", indices, source, axis);
  }

  /** The sum, element by element. Like every operation on two operands, it broadcasts. */
  add(other: Operand): Tensor {
    return this.#op("add", other);
  }

  /** This minus `other`. */
  sub(other: Operand): Tensor {
    return this.#op("sub", other);
  }

  /** The product, element by element. */
  mul(other: Operand): Tensor {
    return this.#op("mul", other);
  }

  /** This divided by `other`. It gives float32, also of integers. */
  div(other: Operand): Tensor {
    return this.#op("div", other);
  }

  /** This to the power `other`. Integers stay integers. */
  pow(other: Operand): Tensor {
    return this.#op("pow", other);
  }

  /** The larger of each pair. NaN wins, as in NumPy. */
  maximum(other: Operand): Tensor {
    return this.#op("maximum", other);
  }

  /** The smaller of each pair. NaN wins, as in NumPy. */
  minimum(other: Operand): Tensor {
    return this.#op("minimum", other);
  }

  /** Bool: true where this equals `other`. NaN equals nothing. */
  equal(other: Operand): Tensor {
    return this.#op("equal", other);
  }

  /** Bool: true where this is less than `other`. */
  less(other: Operand): Tensor {
    return this.#op("less", other);
  }

  /** Bool: true where this is greater than `other`. */
  greater(other: Operand): Tensor {
    return this.#op("greater", other);
  }

  /** −x. It throws for bool. */
  neg(): Tensor {
    return this.#op("neg");
  }

  /** The absolute value. */
  abs(): Tensor {
    return this.#op("abs");
  }

  /** e to the power x. */
  exp(): Tensor {
    return this.#op("exp");
  }

  /** The natural logarithm: −Infinity at 0, and NaN below. */
  log(): Tensor {
    return this.#op("log");
  }

  /** The square root, and NaN below 0. */
  sqrt(): Tensor {
    return this.#op("sqrt");
  }

  /** 1 / √x. */
  rsqrt(): Tensor {
    return this.#op("rsqrt");
  }

  /** The sine, of radians. */
  sin(): Tensor {
    return this.#op("sin");
  }

  /** The cosine, of radians. */
  cos(): Tensor {
    return this.#op("cos");
  }

  /** The hyperbolic tangent. */
  tanh(): Tensor {
    return this.#op("tanh");
  }

  /** The Gauss error function. */
  erf(): Tensor {
    return this.#op("erf");
  }

  /** Rounds down. Floats stay floats. */
  floor(): Tensor {
    return this.#op("floor");
  }

  /** Rounds up. Floats stay floats. */
  ceil(): Tensor {
    return this.#op("ceil");
  }

  /** max(x, 0). NaN stays NaN. */
  relu(): Tensor {
    return this.#op("relu");
  }

  /** 1 / (1 + exp(−x)). */
  sigmoid(): Tensor {
    return this.#op("sigmoid");
  }

  /** x · sigmoid(x), also called swish. */
  silu(): Tensor {
    return this.#op("silu");
  }

  /** x · Φ(x) by the error function, or with `"tanh"` by the usual approximation. */
  gelu(approximate?: "tanh"): Tensor {
    return this.#op("gelu", approximate);
  }

  /** `maximum(min)`, and then `minimum(max)`. An infinite bound is no bound. */
  clamp(min: Operand, max: Operand): Tensor {
    return this.#op("clamp", min, max);
  }

  /** Converts by value. Floats become int32 and uint32 by truncation, and saturate; NaN becomes 0. */
  cast(dtype: DType): Tensor {
    return this.#op("cast", dtype);
  }

  /** The sum along `axis`, or of everything. `keepdims` leaves the reduced axes in place, with size 1. */
  sum(axis?: Axes, keepdims = false): Tensor {
    return this.#op("sum", axis, keepdims);
  }

  /** The mean as float32, with the arguments of `sum`. */
  mean(axis?: Axes, keepdims = false): Tensor {
    return this.#op("mean", axis, keepdims);
  }

  /** The largest element, with the arguments of `sum`. NaN wins, and an empty axis throws. */
  max(axis?: Axes, keepdims = false): Tensor {
    return this.#op("max", axis, keepdims);
  }

  /** The smallest element, with the arguments of `sum`. NaN wins, and an empty axis throws. */
  min(axis?: Axes, keepdims = false): Tensor {
    return this.#op("min", axis, keepdims);
  }

  /** The int32 index of the first largest element. Over several axes, it is the flat index within them. */
  argmax(axis?: Axes, keepdims = false): Tensor {
    return this.#op("argmax", axis, keepdims);
  }

  /** The int32 index of the first smallest element. Over several axes, it is the flat index within them. */
  argmin(axis?: Axes, keepdims = false): Tensor {
    return this.#op("argmin", axis, keepdims);
  }

  /** Running totals along an axis, each with its own element. */
  cumsum(axis: number): Tensor {
    return this.#op("cumsum", axis);
  }

  /** The `k` largest along the last axis, descending, with the lowest index first among equals. */
  topk(k: number): { values: Tensor; indices: Tensor } {
    const [values, indices]: number[] = this.$home.core.tensorTopk(this.$id, k);
    return { values: new Tensor(this.$home, values), indices: new Tensor(this.$home, indices) };
  }

  /** The same elements, in row-major order, in another shape. One side may be -1. */
  reshape(shape: readonly number[]): Tensor {
    return this.#op("reshape", shape);
  }

  /** Axis `i` of the result is `axes[i]` of this. Without axes, it reverses their order. */
  transpose(axes?: readonly number[]): Tensor {
    return this.#op("transpose", axes);
  }

  /** Repeats it along axes of size 1, and along new ones in front. */
  broadcastTo(shape: readonly number[]): Tensor {
    return this.#op("broadcastTo", shape);
  }

  /** The slices at `indices` along `axis` (default 0). One out of range is NaN, or 0 in a dtype without it. */
  take(indices: Tensor, axis = 0): Tensor {
    return this.#op("take", indices, axis);
  }

  /** From `start` up to `end`. Axes that are left out are whole, and negative bounds count from the end. */
  slice(start: readonly number[], end?: readonly number[]): Tensor {
    return this.#op("slice", start, end);
  }

  /** The matrix product, as NumPy's `@`: leading axes broadcast, and either side may be a vector. */
  matmul(other: Tensor): Tensor {
    return this.#op("matmul", other);
  }

  /** x · weightᵀ + bias, where `weight` has shape `[out, in]`. */
  linear(weight: Tensor, bias?: Tensor): Tensor {
    return this.#op("linear", weight, bias);
  }

  /** exp(x) over its sum along an axis, by default the last. Large values do not overflow. */
  softmax(axis = -1): Tensor {
    return this.#op("softmax", axis);
  }

  /** Gives the last axis mean 0 and variance 1, then applies `weight` and `bias`. `eps` defaults to 1e-5. */
  layerNorm(weight?: Tensor, bias?: Tensor, eps = 1e-5): Tensor {
    return this.#op("layerNorm", weight, bias, eps);
  }

  /** Divides the last axis by its root mean square, then multiplies by `weight`. `eps` defaults to 1e-6. */
  rmsNorm(weight?: Tensor, eps = 1e-6): Tensor {
    return this.#op("rmsNorm", weight, eps);
  }

  /**
   * Rotary embedding of shape `[..., length, dim]`, by `dim / 2` inverse frequencies. It rotates halves, as
   * Llama does.
   */
  rope(positions: Tensor, inverseFrequencies: Tensor): Tensor {
    return this.#op("rope", positions, inverseFrequencies);
  }

  /**
   * Scaled dot-product attention, with this as the query. All are `[batch, heads, length, dim]`, and `k` and
   * `v` may have fewer heads. A query that sees no key gives zeros.
   */
  attention(k: Tensor, v: Tensor, options?: AttentionOptions): Tensor {
    return this.#op("attention", k, v, options);
  }

  /** PyTorch's convolution of `[n, c, h, w]` by weights `[out, c / groups, h, w]`, padded with zeros. */
  conv2d(
    weight: Tensor,
    bias?: Tensor,
    options?: { stride?: Pair; padding?: Pair; dilation?: Pair; groups?: number },
  ): Tensor {
    return this.#op("conv2d", weight, bias, options);
  }

  /** The largest element in each window of `[n, c, h, w]`. The stride defaults to the size. */
  maxPool2d(size: Pair, options?: { stride?: Pair; padding?: Pair }): Tensor {
    return this.#op("maxPool2d", size, options);
  }
}
