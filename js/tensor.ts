// Tensor: an array on the GPU.

import { DeviceBuffer } from "./buffer.js";
import { Handle, type Home } from "./handle.js";
import { operate } from "./operate.js";
import { publish } from "./public.js";
import type {
  AttentionOptions,
  Axes,
  Conv2dOptions,
  CumsumOptions,
  DType,
  NestedArray,
  Operand,
  Pair,
  Pool2dOptions,
  PutOptions,
  RandomOptions,
  Read,
  RopeOptions,
  SearchOptions,
  SortOptions,
  StftOptions,
  TensorArray,
  TensorData,
  TypedArrayClass,
} from "./types.js";

/**
 * An array on the GPU, with NumPy's rules for shapes and PyTorch's for the network operations. No
 * operation changes its operands, and every result behaves as a copy taken at the call.
 */
export class Tensor extends Handle {
  #buffer: DeviceBuffer | undefined;

  static {
    publish(this.prototype, "Tensor");
  }

  /** @internal */
  constructor(home: Home, id: number) {
    super(home, id, home.aboutTensor(id));
  }

  #call(name: string, given?: unknown[]): number {
    return operate(this.$home, this.$id, name, given);
  }

  #tensor(id: number): Tensor {
    return new Tensor(this.$home, id);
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
  data(): Promise<TensorArray> & Read;
  /** The same, typed. It throws if the elements arrive as another class. */
  data<T extends TensorArray>(Type: TypedArrayClass<T>): Promise<T> & Read;
  data(Type?: unknown): Promise<TensorArray> & Read {
    return this.$home.core.tensorRead(this.$id, false, false, Type);
  }

  /** Its elements as NumPy prints them. Of over 1,000, it reads and shows only the ends of long axes. */
  format(): Promise<string> & Read {
    return this.$home.core.tensorFormat(this.$id);
  }

  /** Its elements as nested arrays, or a number for shape `[]`. */
  array(): Promise<NestedArray<number>> & Read {
    return this.$home.core.tensorRead(this.$id, true, false, undefined);
  }

  /** Its only element. */
  item(): Promise<number> & Read {
    return this.$home.core.tensorRead(this.$id, true, true, undefined);
  }

  /** For each axis, the int32 indices of the elements that are not zero, in order. It reads how many they are. */
  nonzero(): Promise<Tensor[]> {
    return this.$home.core.tensorNonzero(this.$id).then((ids: number[]) => ids.map((id) => this.#tensor(id)));
  }

  /** Adds to the batch now what fusion has put off. */
  realize(): this {
    this.$home.core.tensorRealize(this.$id);
    return this;
  }

  /** Replaces its elements, in place, with data that is flat or of its shape. */
  write(data: TensorData): void {
    this.$home.core.tensorWrite(this.$id, data);
  }

  // From the table of operations, by `npm run docs`:

  /** The sum, element by element. Like every operation on two operands, it broadcasts. */
  add(other: Operand): Tensor;
  add(...given: unknown[]): Tensor {
    return this.#tensor(this.#call("add", given));
  }

  /** This minus `other`. */
  sub(other: Operand): Tensor;
  sub(...given: unknown[]): Tensor {
    return this.#tensor(this.#call("sub", given));
  }

  /** The product, element by element. */
  mul(other: Operand): Tensor;
  mul(...given: unknown[]): Tensor {
    return this.#tensor(this.#call("mul", given));
  }

  /** This divided by `other`. It gives float32, also of integers. */
  div(other: Operand): Tensor;
  div(...given: unknown[]): Tensor {
    return this.#tensor(this.#call("div", given));
  }

  /** This to the power `other`. Integers stay integers. */
  pow(other: Operand): Tensor;
  pow(...given: unknown[]): Tensor {
    return this.#tensor(this.#call("pow", given));
  }

  /** The larger of each pair. NaN wins, as in NumPy. */
  maximum(other: Operand): Tensor;
  maximum(...given: unknown[]): Tensor {
    return this.#tensor(this.#call("maximum", given));
  }

  /** The smaller of each pair. NaN wins, as in NumPy. */
  minimum(other: Operand): Tensor;
  minimum(...given: unknown[]): Tensor {
    return this.#tensor(this.#call("minimum", given));
  }

  /** Bool: true where this equals `other`. NaN equals nothing. */
  equal(other: Operand): Tensor;
  equal(...given: unknown[]): Tensor {
    return this.#tensor(this.#call("equal", given));
  }

  /** Bool: true where this is less than `other`. */
  less(other: Operand): Tensor;
  less(...given: unknown[]): Tensor {
    return this.#tensor(this.#call("less", given));
  }

  /** Bool: true where this is greater than `other`. */
  greater(other: Operand): Tensor;
  greater(...given: unknown[]): Tensor {
    return this.#tensor(this.#call("greater", given));
  }

  /** −x. It is refused for bool. */
  neg(): Tensor {
    return this.#tensor(this.#call("neg"));
  }

  /** The absolute value. */
  abs(): Tensor {
    return this.#tensor(this.#call("abs"));
  }

  /** e to the power x. */
  exp(): Tensor {
    return this.#tensor(this.#call("exp"));
  }

  /** The natural logarithm: −Infinity at 0, and NaN below. */
  log(): Tensor {
    return this.#tensor(this.#call("log"));
  }

  /** The square root, and NaN below 0. */
  sqrt(): Tensor {
    return this.#tensor(this.#call("sqrt"));
  }

  /** 1 / √x. */
  rsqrt(): Tensor {
    return this.#tensor(this.#call("rsqrt"));
  }

  /** The sine, of radians. */
  sin(): Tensor {
    return this.#tensor(this.#call("sin"));
  }

  /** The cosine, of radians. */
  cos(): Tensor {
    return this.#tensor(this.#call("cos"));
  }

  /** The hyperbolic tangent. */
  tanh(): Tensor {
    return this.#tensor(this.#call("tanh"));
  }

  /** The Gauss error function. */
  erf(): Tensor {
    return this.#tensor(this.#call("erf"));
  }

  /** Rounds down. Floats stay floats. */
  floor(): Tensor {
    return this.#tensor(this.#call("floor"));
  }

  /** Rounds up. Floats stay floats. */
  ceil(): Tensor {
    return this.#tensor(this.#call("ceil"));
  }

  /** max(x, 0). NaN stays NaN. */
  relu(): Tensor {
    return this.#tensor(this.#call("relu"));
  }

  /** 1 / (1 + exp(−x)). */
  sigmoid(): Tensor {
    return this.#tensor(this.#call("sigmoid"));
  }

  /** x · sigmoid(x), also called swish. */
  silu(): Tensor {
    return this.#tensor(this.#call("silu"));
  }

  /** Writes `source` in place: at `start`, or else broadcast over the whole. */
  assign(source: Operand, start?: readonly number[]): void;
  assign(...given: unknown[]): void {
    this.#call("assign", given);
  }

  /** `maximum(min)`, and then `minimum(max)`. An infinite bound is no bound. */
  clamp(min: Operand, max: Operand): Tensor;
  clamp(...given: unknown[]): Tensor {
    return this.#tensor(this.#call("clamp", given));
  }

  /**
   * Converts by value. Floats become int32 and uint32 by truncation, and saturate; NaN becomes 0.
   * Integers wrap.
   */
  cast(dtype: DType): Tensor;
  cast(...given: unknown[]): Tensor {
    return this.#tensor(this.#call("cast", given));
  }

  /** The sum along `axis`, or of everything. `keepdims` leaves the reduced axes in place, with size 1. */
  sum(axis?: Axes, keepdims?: boolean): Tensor;
  sum(...given: unknown[]): Tensor {
    return this.#tensor(this.#call("sum", given));
  }

  /** The mean as float32, with the arguments of `sum`. */
  mean(axis?: Axes, keepdims?: boolean): Tensor;
  mean(...given: unknown[]): Tensor {
    return this.#tensor(this.#call("mean", given));
  }

  /** The largest element, with the arguments of `sum`. NaN wins, and an empty axis is refused. */
  max(axis?: Axes, keepdims?: boolean): Tensor;
  max(...given: unknown[]): Tensor {
    return this.#tensor(this.#call("max", given));
  }

  /** The smallest element, with the arguments of `sum`. NaN wins, and an empty axis is refused. */
  min(axis?: Axes, keepdims?: boolean): Tensor;
  min(...given: unknown[]): Tensor {
    return this.#tensor(this.#call("min", given));
  }

  /** The int32 index of the first largest element. Over several axes, it is the flat index within them. */
  argmax(axis?: Axes, keepdims?: boolean): Tensor;
  argmax(...given: unknown[]): Tensor {
    return this.#tensor(this.#call("argmax", given));
  }

  /** The int32 index of the first smallest element. Over several axes, it is the flat index within them. */
  argmin(axis?: Axes, keepdims?: boolean): Tensor;
  argmin(...given: unknown[]): Tensor {
    return this.#tensor(this.#call("argmin", given));
  }

  /** The same elements, in row-major order, in another shape. One side may be -1. */
  reshape(shape: readonly number[]): Tensor;
  reshape(...given: unknown[]): Tensor {
    return this.#tensor(this.#call("reshape", given));
  }

  /** Axis `i` of the result is `axes[i]` of this. Without axes, it reverses their order. */
  transpose(axes?: readonly number[]): Tensor;
  transpose(...given: unknown[]): Tensor {
    return this.#tensor(this.#call("transpose", given));
  }

  /** Repeats it along axes of size 1, and along new ones in front. */
  broadcastTo(shape: readonly number[]): Tensor;
  broadcastTo(...given: unknown[]): Tensor {
    return this.#tensor(this.#call("broadcastTo", given));
  }

  /**
   * From `start` towards `end` by `step`, as NumPy's `start:end:step` on each axis. Axes that are left
   * out are whole, and negative bounds count from the end.
   */
  slice(start: readonly number[], end?: readonly number[], step?: readonly number[]): Tensor;
  slice(...given: unknown[]): Tensor {
    return this.#tensor(this.#call("slice", given));
  }

  /** The matrix product, as NumPy's `@`: leading axes broadcast, and either side may be a vector. */
  matmul(other: Tensor): Tensor;
  matmul(...given: unknown[]): Tensor {
    return this.#tensor(this.#call("matmul", given));
  }

  /**
   * Writes the slices of `source` at `indices` along `axis`, in place. One out of range is skipped.
   * `axis` defaults to 0.
   */
  put(indices: Tensor, source: Operand, axis?: number, options?: PutOptions): void;
  put(...given: unknown[]): void {
    this.#call("put", given);
  }

  /**
   * Writes each element of `source`, in place, where `takeAlongAxis` would find it. One out of range is
   * skipped. `axis` defaults to -1.
   */
  putAlongAxis(indices: Tensor, source: Operand, axis?: number, options?: PutOptions): void;
  putAlongAxis(...given: unknown[]): void {
    this.#call("putAlongAxis", given);
  }

  /** Running totals along an axis, each with its own element. */
  cumsum(axis: number, options?: CumsumOptions): Tensor;
  cumsum(...given: unknown[]): Tensor {
    return this.#tensor(this.#call("cumsum", given));
  }

  /**
   * The `k` largest along an axis and their places, descending, with the lowest index first among equals.
   * `axis` defaults to -1.
   */
  topk(k: number, axis?: number): { values: Tensor; indices: Tensor };
  topk(...given: unknown[]): { values: Tensor; indices: Tensor } {
    const id = this.#call("topk", given);
    return { values: this.#tensor(id), indices: this.#tensor(id + 1) };
  }

  /**
   * The elements in order along an axis. Equals keep their order, and NaN comes last in both directions.
   * `axis` defaults to -1.
   */
  sort(axis?: number, options?: SortOptions): Tensor;
  sort(...given: unknown[]): Tensor {
    return this.#tensor(this.#call("sort", given));
  }

  /** The int32 indices that `sort` takes its elements from. `axis` defaults to -1. */
  argsort(axis?: number, options?: SortOptions): Tensor;
  argsort(...given: unknown[]): Tensor {
    return this.#tensor(this.#call("argsort", given));
  }

  /**
   * For each of `values`, the int32 count of smaller elements in this, whose last axis ascends. With more
   * axes, each row is searched for the same row of `values`.
   */
  searchSorted(values: Tensor, options?: SearchOptions): Tensor;
  searchSorted(...given: unknown[]): Tensor {
    return this.#tensor(this.#call("searchSorted", given));
  }

  /**
   * `count` int32 indices into the last axis for each row, drawn with replacement in proportion to these
   * weights. It never draws a weight of zero or less.
   */
  multinomial(count: number, options?: RandomOptions): Tensor;
  multinomial(...given: unknown[]): Tensor {
    return this.#tensor(this.#call("multinomial", given));
  }

  /**
   * The slices at `indices` along `axis`. One out of range is NaN, or 0 in a dtype without it. `axis`
   * defaults to 0.
   */
  take(indices: Tensor, axis?: number): Tensor;
  take(...given: unknown[]): Tensor {
    return this.#tensor(this.#call("take", given));
  }

  /**
   * For each of `indices`, the element at that index along `axis`, and at the same place on the other
   * axes, which broadcast. One out of range is NaN, or 0 in a dtype without it. `axis` defaults to -1.
   */
  takeAlongAxis(indices: Tensor, axis?: number): Tensor;
  takeAlongAxis(...given: unknown[]): Tensor {
    return this.#tensor(this.#call("takeAlongAxis", given));
  }

  /**
   * How often each of 0 to `length - 1` occurs among these integers, as int32, or the sum of its
   * `weights`. Other integers are skipped, negative ones too.
   */
  bincount(length: number, weights?: Tensor): Tensor;
  bincount(...given: unknown[]): Tensor {
    return this.#tensor(this.#call("bincount", given));
  }

  /**
   * The Fourier transform of complex signals of shape `[..., length, 2]`. With `n`, they are first cut or
   * padded with zeros to that length.
   */
  fft(n?: number): Tensor;
  fft(...given: unknown[]): Tensor {
    return this.#tensor(this.#call("fft", given));
  }

  /** The inverse of `fft`, which divides by the length. */
  ifft(n?: number): Tensor;
  ifft(...given: unknown[]): Tensor {
    return this.#tensor(this.#call("ifft", given));
  }

  /** The first `n / 2 + 1` terms of the `fft` of real signals, which lie along the last axis. */
  rfft(n?: number): Tensor;
  rfft(...given: unknown[]): Tensor {
    return this.#tensor(this.#call("rfft", given));
  }

  /** The real signals of length `n` whose `rfft` this is. Without `n`, the length is even. */
  irfft(n?: number): Tensor;
  irfft(...given: unknown[]): Tensor {
    return this.#tensor(this.#call("irfft", given));
  }

  /** The `rfft` of overlapping frames along the last axis, with shape `[..., nFft / 2 + 1, frames, 2]`. */
  stft(nFft: number, options?: StftOptions): Tensor;
  stft(...given: unknown[]): Tensor {
    return this.#tensor(this.#call("stft", given));
  }

  /** x · Φ(x) by the error function, or with `"tanh"` by the usual approximation. */
  gelu(approximate?: "tanh"): Tensor;
  gelu(...given: unknown[]): Tensor {
    return this.#tensor(this.#call("gelu", given));
  }

  /** x · weightᵀ + bias, where `weight` has shape `[out, in]`. */
  linear(weight: Tensor, bias?: Tensor): Tensor;
  linear(...given: unknown[]): Tensor {
    return this.#tensor(this.#call("linear", given));
  }

  /** exp(x) over its sum along an axis. Large values do not overflow. `axis` defaults to -1. */
  softmax(axis?: number): Tensor;
  softmax(...given: unknown[]): Tensor {
    return this.#tensor(this.#call("softmax", given));
  }

  /** Gives the last axis mean 0 and variance 1, then applies `weight` and `bias`. `eps` defaults to 1e-5. */
  layerNorm(weight?: Tensor, bias?: Tensor, eps?: number): Tensor;
  layerNorm(...given: unknown[]): Tensor {
    return this.#tensor(this.#call("layerNorm", given));
  }

  /** Divides the last axis by its root mean square, then multiplies by `weight`. `eps` defaults to 1e-6. */
  rmsNorm(weight?: Tensor, eps?: number): Tensor;
  rmsNorm(...given: unknown[]): Tensor {
    return this.#tensor(this.#call("rmsNorm", given));
  }

  /** PyTorch's convolution of `[n, c, h, w]` by weights `[out, c / groups, h, w]`, padded with zeros. */
  conv2d(weight: Tensor, bias?: Tensor, options?: Conv2dOptions): Tensor;
  conv2d(...given: unknown[]): Tensor {
    return this.#tensor(this.#call("conv2d", given));
  }

  /** The largest element in each window of `[n, c, h, w]`. */
  maxPool2d(size: Pair, options?: Pool2dOptions): Tensor;
  maxPool2d(...given: unknown[]): Tensor {
    return this.#tensor(this.#call("maxPool2d", given));
  }

  /**
   * Rotary embedding of shape `[..., length, dim]`, by `dim / 2` inverse frequencies. It rotates halves,
   * as Llama does.
   */
  rope(positions: Tensor, inverseFrequencies: Tensor, options?: RopeOptions): Tensor;
  rope(...given: unknown[]): Tensor {
    return this.#tensor(this.#call("rope", given));
  }

  /**
   * Scaled dot-product attention, with this as the query. All are `[batch, heads, length, dim]`, and `k`
   * and `v` may have fewer heads. A query that sees no key gives zeros.
   */
  attention(k: Tensor, v: Tensor, options?: AttentionOptions): Tensor;
  attention(...given: unknown[]): Tensor {
    return this.#tensor(this.#call("attention", given));
  }

  // End of the table.
}
