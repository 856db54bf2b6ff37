// The table's operations, for `Tensor` and `WebGpuContext`. The published types have them in those classes.

import type { PackedMatrix } from "./packed.js";
import type { Tensor } from "./tensor.js";

// From the table of operations, by `npm run docs`:

import type {
  AttentionOptions,
  AvgPool2dOptions,
  Axes,
  Conv1dOptions,
  Conv2dOptions,
  ConvTranspose1dOptions,
  ConvTranspose2dOptions,
  CumsumOptions,
  DType,
  Ends,
  MaxPool2dOptions,
  Operand,
  PadOptions,
  Pair,
  PutOptions,
  RandomOptions,
  ResizeOptions,
  RopeOptions,
  SearchOptions,
  SortOptions,
  StftOptions,
} from "./types.js";

export interface TensorOperations {
  /** The sum, element by element. Like every operation on two operands, it broadcasts. */
  add(other: Operand): Tensor;
  /** This minus `other`. */
  sub(other: Operand): Tensor;
  /** The product, element by element. */
  mul(other: Operand): Tensor;
  /** This divided by `other`. It gives float32, also of integers. */
  div(other: Operand): Tensor;
  /** This divided by `other`, and rounded down. Integers stay integers, and give 0 for a divisor of 0. */
  floorDiv(other: Operand): Tensor;
  /** The exact remainder of that division, with the sign of `other`. Integers give 0 for a divisor of 0. */
  mod(other: Operand): Tensor;
  /** The angle from −π to π of the point whose y is this and whose x is `other`. */
  atan2(other: Operand): Tensor;
  /** This to the power `other`. Integers stay integers. */
  pow(other: Operand): Tensor;
  /** The larger of each pair. NaN wins, as in NumPy. */
  maximum(other: Operand): Tensor;
  /** The smaller of each pair. NaN wins, as in NumPy. */
  minimum(other: Operand): Tensor;
  /** Bool: true where this equals `other`. NaN equals nothing. */
  equal(other: Operand): Tensor;
  /** Bool: true where this does not equal `other`, and so wherever either is NaN. */
  notEqual(other: Operand): Tensor;
  /** Bool: true where this is less than `other`. */
  less(other: Operand): Tensor;
  /** Bool: true where this is at most `other`. */
  lessEqual(other: Operand): Tensor;
  /** Bool: true where this is greater than `other`. */
  greater(other: Operand): Tensor;
  /** Bool: true where this is at least `other`. */
  greaterEqual(other: Operand): Tensor;
  /** Bool: true where neither is zero. */
  logicalAnd(other: Operand): Tensor;
  /** Bool: true where either is not zero. */
  logicalOr(other: Operand): Tensor;
  /** Bool: true where just one of the two is zero. */
  logicalXor(other: Operand): Tensor;
  /** The bits that both have. Like every operation on bits, it is refused for floats. */
  bitwiseAnd(other: Operand): Tensor;
  /** The bits that either has. */
  bitwiseOr(other: Operand): Tensor;
  /** The bits that just one of the two has. */
  bitwiseXor(other: Operand): Tensor;
  /** Moves the bits up by `other` places. A count that is negative, or 32 or more, gives 0. */
  shiftLeft(other: Operand): Tensor;
  /** Moves the bits down, and keeps the sign. A count that is negative, or 32 or more, gives 0 or −1. */
  shiftRight(other: Operand): Tensor;
  /** Bool: true where it is zero. */
  logicalNot(): Tensor;
  /** Turns every bit over. Of bool it is the logical not. */
  bitwiseNot(): Tensor;
  /** Bool: true where it is NaN. */
  isNaN(): Tensor;
  /** Bool: true where it is neither NaN nor infinite. */
  isFinite(): Tensor;
  /** −x. It is refused for bool. */
  neg(): Tensor;
  /** The absolute value. */
  abs(): Tensor;
  /** −1, 0 or 1, in its own type. NaN stays NaN. */
  sign(): Tensor;
  /** x · x. */
  square(): Tensor;
  /** 1 / x. It gives float32, also of integers. */
  reciprocal(): Tensor;
  /** e to the power x. */
  exp(): Tensor;
  /** exp(x) − 1, which keeps its digits near 0. */
  expm1(): Tensor;
  /** The natural logarithm: −Infinity at 0, and NaN below. */
  log(): Tensor;
  /** log(1 + x), which keeps its digits near 0. */
  log1p(): Tensor;
  /** The logarithm to base 2. It is exact for powers of 2. */
  log2(): Tensor;
  /** The logarithm to base 10. */
  log10(): Tensor;
  /** The square root, and NaN below 0. */
  sqrt(): Tensor;
  /** 1 / √x. */
  rsqrt(): Tensor;
  /** The sine, of radians. */
  sin(): Tensor;
  /** The cosine, of radians. */
  cos(): Tensor;
  /** The tangent, of radians. */
  tan(): Tensor;
  /** The inverse sine, from −π/2 to π/2, and NaN outside −1 to 1. */
  asin(): Tensor;
  /** The inverse cosine, from 0 to π, and NaN outside −1 to 1. */
  acos(): Tensor;
  /** The inverse tangent, from −π/2 to π/2. */
  atan(): Tensor;
  /** The hyperbolic sine. */
  sinh(): Tensor;
  /** The hyperbolic cosine. */
  cosh(): Tensor;
  /** The hyperbolic tangent. */
  tanh(): Tensor;
  /** The Gauss error function. */
  erf(): Tensor;
  /** Rounds down. Floats stay floats. */
  floor(): Tensor;
  /** Rounds up. Floats stay floats. */
  ceil(): Tensor;
  /** Rounds to the nearest whole number, and a half to the even one. Floats stay floats. */
  round(): Tensor;
  /** Rounds towards zero. Floats stay floats. */
  trunc(): Tensor;
  /** max(x, 0). NaN stays NaN. */
  relu(): Tensor;
  /** 1 / (1 + exp(−x)). */
  sigmoid(): Tensor;
  /** x · sigmoid(x), also called swish. */
  silu(): Tensor;
  /** log(1 + exp(x)), which does not overflow. */
  softplus(): Tensor;
  /** x / 6 + 1/2, kept within 0 and 1. */
  hardSigmoid(): Tensor;
  /** x times its hard sigmoid. */
  hardSwish(): Tensor;
  /** Writes `source` in place: at `start`, or else broadcast over the whole. */
  assign(source: Operand, start?: readonly number[]): void;
  /** `maximum(min)`, and then `minimum(max)`. An infinite bound is no bound. */
  clamp(min: Operand, max: Operand): Tensor;
  /**
   * Converts by value. Floats become int32 and uint32 by truncation, and saturate; NaN becomes 0.
   * Integers wrap.
   */
  cast(dtype: DType): Tensor;
  /** A new tensor with the same elements. They are copied only when one of the two is written or bound. */
  clone(): Tensor;
  /** The sum along `axis`, or of everything. `keepdims` leaves the reduced axes in place, with size 1. */
  sum(axis?: Axes, keepdims?: boolean): Tensor;
  /** The mean as float32, with the arguments of `sum`. */
  mean(axis?: Axes, keepdims?: boolean): Tensor;
  /** The largest element, with the arguments of `sum`. NaN wins, and an empty axis is refused. */
  max(axis?: Axes, keepdims?: boolean): Tensor;
  /** The smallest element, with the arguments of `sum`. NaN wins, and an empty axis is refused. */
  min(axis?: Axes, keepdims?: boolean): Tensor;
  /** The int32 index of the first largest element. Over several axes, it is the flat index within them. */
  argmax(axis?: Axes, keepdims?: boolean): Tensor;
  /** The int32 index of the first smallest element. Over several axes, it is the flat index within them. */
  argmin(axis?: Axes, keepdims?: boolean): Tensor;
  /** The product of the elements, with the arguments and the dtype of `sum`. */
  prod(axis?: Axes, keepdims?: boolean): Tensor;
  /** Bool: true if some element is not zero. It has the arguments of `sum`. */
  any(axis?: Axes, keepdims?: boolean): Tensor;
  /** Bool: true if no element is zero. It has the arguments of `sum`. */
  all(axis?: Axes, keepdims?: boolean): Tensor;
  /** log(sum(exp(x))), which does not overflow. It has the arguments of `sum`. */
  logSumExp(axis?: Axes, keepdims?: boolean): Tensor;
  /** The square root of the sum of squares, with the arguments of `sum`. */
  norm(axis?: Axes, keepdims?: boolean): Tensor;
  /**
   * The sum of the squared distances from the mean, over the number of elements less `ddof`. `ddof`
   * defaults to 0.
   */
  variance(axis?: Axes, keepdims?: boolean, ddof?: number): Tensor;
  /** The square root of `variance`. `ddof` defaults to 0. */
  std(axis?: Axes, keepdims?: boolean, ddof?: number): Tensor;
  /** The same elements, in row-major order, in another shape. One side may be -1. */
  reshape(shape: readonly number[]): Tensor;
  /** Axis `i` of the result is `axes[i]` of this. Without axes, it reverses their order. */
  transpose(axes?: readonly number[]): Tensor;
  /** Repeats it along axes of size 1, and along new ones in front. */
  broadcastTo(shape: readonly number[]): Tensor;
  /**
   * From `start` towards `end` by `step`, as NumPy's `start:end:step` on each axis. Axes that are left
   * out are whole, and negative bounds count from the end.
   */
  slice(start: readonly number[], end?: readonly number[], step?: readonly number[]): Tensor;
  /** Reverses `axis`, or every axis. */
  flip(axis?: Axes): Tensor;
  /**
   * Moves the elements on by `shift` along `axis`, or in row-major order. Those that leave at one end
   * come in at the other. With several axes, there is one shift for all or one for each.
   */
  roll(shift: Axes, axis?: Axes): Tensor;
  /**
   * Lays copies of the whole side by side: `reps` of them along the last axes, or along new ones in
   * front.
   */
  tile(reps: Axes): Tensor;
  /** Each element `repeats` times in a row: along `axis`, or of the flattened tensor. */
  repeat(repeats: number, axis?: number): Tensor;
  /** Removes `axis`, which must have size 1, or else every axis of size 1. */
  squeeze(axis?: Axes): Tensor;
  /** Adds an axis of size 1, which is `axis` of the result. */
  unsqueeze(axis: Axes): Tensor;
  /**
   * Joins the axes from `start` to `end`, both included, into one. `start` defaults to 0. `end` defaults
   * to -1.
   */
  flatten(start?: number, end?: number): Tensor;
  /** Cuts an axis into that many equal parts, or before each of a list of places. `axis` defaults to 0. */
  split(sections: number | readonly number[], axis?: number): Tensor[];
  /**
   * Zeros above a diagonal of the last two axes: the main one, or the one `k` above that. `k` defaults to
   * 0.
   */
  tril(k?: number): Tensor;
  /**
   * Zeros below a diagonal of the last two axes: the main one, or the one `k` above that. `k` defaults to
   * 0.
   */
  triu(k?: number): Tensor;
  /** Adds elements at both ends: `widths` has a `[before, after]` for each axis, or one for all. */
  pad(widths: readonly Ends[], options?: PadOptions): Tensor;
  /** The matrix product, as NumPy's `@`: leading axes broadcast, and either side may be a vector. */
  matmul(other: Tensor): Tensor;
  /**
   * Writes the slices of `source` at `indices` along `axis`, in place. One out of range is skipped.
   * `axis` defaults to 0.
   */
  put(indices: Tensor, source: Operand, axis?: number, options?: PutOptions): void;
  /**
   * Writes each element of `source`, in place, where `takeAlongAxis` would find it. One out of range is
   * skipped. `axis` defaults to -1.
   */
  putAlongAxis(indices: Tensor, source: Operand, axis?: number, options?: PutOptions): void;
  /** Running totals along an axis, each with its own element. */
  cumsum(axis: number, options?: CumsumOptions): Tensor;
  /**
   * The `k` largest along an axis and their places, descending, with the lowest index first among equals.
   * `axis` defaults to -1.
   */
  topk(k: number, axis?: number): { values: Tensor; indices: Tensor };
  /**
   * The elements in order along an axis. Equals keep their order, and NaN comes last in both directions.
   * `axis` defaults to -1.
   */
  sort(axis?: number, options?: SortOptions): Tensor;
  /** The int32 indices that `sort` takes its elements from. `axis` defaults to -1. */
  argsort(axis?: number, options?: SortOptions): Tensor;
  /**
   * For each of `values`, the int32 count of smaller elements in this, whose last axis ascends. With more
   * axes, each row is searched for the same row of `values`.
   */
  searchSorted(values: Tensor, options?: SearchOptions): Tensor;
  /**
   * `count` int32 indices into the last axis for each row, drawn with replacement in proportion to these
   * weights. It never draws a weight of zero or less.
   */
  multinomial(count: number, options?: RandomOptions): Tensor;
  /**
   * The slices at `indices` along `axis`. One out of range is NaN, or 0 in a dtype without it. `axis`
   * defaults to 0.
   */
  take(indices: Tensor, axis?: number): Tensor;
  /**
   * For each of `indices`, the element at that index along `axis`, and at the same place on the other
   * axes, which broadcast. One out of range is NaN, or 0 in a dtype without it. `axis` defaults to -1.
   */
  takeAlongAxis(indices: Tensor, axis?: number): Tensor;
  /**
   * How often each of 0 to `length - 1` occurs among these integers, as int32, or the sum of its
   * `weights`. Other integers are skipped, negative ones too.
   */
  bincount(length: number, weights?: Tensor): Tensor;
  /**
   * The Fourier transform of complex signals of shape `[..., length, 2]`. With `n`, they are first cut or
   * padded with zeros to that length.
   */
  fft(n?: number): Tensor;
  /** The inverse of `fft`, which divides by the length. */
  ifft(n?: number): Tensor;
  /** The first `n / 2 + 1` terms of the `fft` of real signals, which lie along the last axis. */
  rfft(n?: number): Tensor;
  /** The real signals of length `n` whose `rfft` this is. Without `n`, the length is even. */
  irfft(n?: number): Tensor;
  /** The `rfft` of overlapping frames along the last axis, with shape `[..., nFft / 2 + 1, frames, 2]`. */
  stft(nFft: number, options?: StftOptions): Tensor;
  /** x · Φ(x) by the error function, or with `"tanh"` by the usual approximation. */
  gelu(approximate?: "tanh"): Tensor;
  /** x where it is not negative, and `slope` · x elsewhere. `slope` defaults to 1e-2. */
  leakyRelu(slope?: number): Tensor;
  /** x where it is positive, and `alpha` · (exp(x) − 1) elsewhere. `alpha` defaults to 1. */
  elu(alpha?: number): Tensor;
  /** x · weightᵀ + bias, where `weight` has shape `[out, in]`. */
  linear(weight: Tensor | PackedMatrix, bias?: Tensor): Tensor;
  /** exp(x) over its sum along an axis. Large values do not overflow. `axis` defaults to -1. */
  softmax(axis?: number): Tensor;
  /**
   * The logarithm of `softmax`, which stays finite where that is too small for a float. `axis` defaults
   * to -1.
   */
  logSoftmax(axis?: number): Tensor;
  /** Gives the last axis mean 0 and variance 1, then applies `weight` and `bias`. `eps` defaults to 1e-5. */
  layerNorm(weight?: Tensor, bias?: Tensor, eps?: number): Tensor;
  /** Divides the last axis by its root mean square, then multiplies by `weight`. `eps` defaults to 1e-6. */
  rmsNorm(weight?: Tensor, eps?: number): Tensor;
  /**
   * Gives each of `groups` sets of channels of `[n, c, ...]` mean 0 and variance 1, then applies a
   * `weight` and a `bias` for each channel. `eps` defaults to 1e-5.
   */
  groupNorm(groups: number, weight?: Tensor, bias?: Tensor, eps?: number): Tensor;
  /**
   * Normalises each channel of `[n, c, ...]` by a known `mean` and `variance`, then applies `weight` and
   * `bias`. `eps` defaults to 1e-5.
   */
  batchNorm(mean: Tensor, variance: Tensor, weight?: Tensor, bias?: Tensor, eps?: number): Tensor;
  /** PyTorch's convolution of `[n, c, length]` by weights `[out, c / groups, size]`, padded with zeros. */
  conv1d(weight: Tensor, bias?: Tensor, options?: Conv1dOptions): Tensor;
  /** PyTorch's convolution of `[n, c, h, w]` by weights `[out, c / groups, h, w]`, padded with zeros. */
  conv2d(weight: Tensor, bias?: Tensor, options?: Conv2dOptions): Tensor;
  /** The transpose of `conv1d`, with weights `[c, out / groups, size]`. */
  convTranspose1d(weight: Tensor, bias?: Tensor, options?: ConvTranspose1dOptions): Tensor;
  /**
   * The transpose of `conv2d`, with weights `[c, out / groups, h, w]`. Each pixel adds a window to the
   * result.
   */
  convTranspose2d(weight: Tensor, bias?: Tensor, options?: ConvTranspose2dOptions): Tensor;
  /** The largest element in each window of `[n, c, h, w]`. */
  maxPool2d(size: Pair, options?: MaxPool2dOptions): Tensor;
  /** The mean of each window of `[n, c, h, w]`, as float32. */
  avgPool2d(size: Pair, options?: AvgPool2dOptions): Tensor;
  /** Scales the last two axes to `size`, as PyTorch's `interpolate` does. */
  resize(size: Pair, options?: ResizeOptions): Tensor;
  /** The same elements, through which no gradient passes. */
  detach(): Tensor;
  /**
   * The mean loss of these logits, whose last axis has the classes. `labels` has an integer for each row,
   * of which −100 leaves the row out and any other that is no class gives NaN; or a probability for each
   * logit.
   */
  crossEntropy(labels: Tensor): Tensor;
  /** Makes each element 0 with the chance `rate`, and divides the others by 1 − `rate`. */
  dropout(rate: number, options?: RandomOptions): Tensor;
  /**
   * Rotary embedding of shape `[..., length, dim]`, by `dim / 2` inverse frequencies. It rotates halves,
   * as Llama does.
   */
  rope(positions: Tensor, inverseFrequencies: Tensor, options?: RopeOptions): Tensor;
  /**
   * Scaled dot-product attention, with this as the query. All are `[batch, heads, length, dim]`, and `k`
   * and `v` may have fewer heads. A query that sees no key gives zeros.
   */
  attention(k: Tensor, v: Tensor, options?: AttentionOptions): Tensor;
}

/** @internal */
export const TENSOR_OPERATIONS = {
  one: "add sub mul div floorDiv mod atan2 pow maximum minimum equal notEqual less lessEqual greater greaterEqual logicalAnd logicalOr logicalXor bitwiseAnd bitwiseOr bitwiseXor shiftLeft shiftRight logicalNot bitwiseNot isNaN isFinite neg abs sign square reciprocal exp expm1 log log1p log2 log10 sqrt rsqrt sin cos tan asin acos atan sinh cosh tanh erf floor ceil round trunc relu sigmoid silu softplus hardSigmoid hardSwish clamp cast clone sum mean max min argmax argmin prod any all logSumExp norm variance std reshape transpose broadcastTo slice flip roll tile repeat squeeze unsqueeze flatten tril triu pad matmul cumsum sort argsort searchSorted multinomial take takeAlongAxis bincount fft ifft rfft irfft stft gelu leakyRelu elu linear softmax logSoftmax layerNorm rmsNorm groupNorm batchNorm conv1d conv2d convTranspose1d convTranspose2d maxPool2d avgPool2d resize detach crossEntropy dropout rope attention",
  none: "assign put putAlongAxis",
  list: "split",
  "values indices": "topk",
};

export interface ContextOperations {
  /** A tensor of zeros. `dtype` defaults to float32. */
  zeros(shape: readonly number[], dtype?: DType): Tensor;
  /** A tensor of ones. `dtype` defaults to float32. */
  ones(shape: readonly number[], dtype?: DType): Tensor;
  /** A tensor with `value` in every element. `dtype` defaults to float32. */
  full(shape: readonly number[], value: number, dtype?: DType): Tensor;
  /** From 0 up to `stop`, which is left out. int32 if `stop` is whole, and float32 otherwise. */
  arange(stop: number): Tensor;
  /** From `start` towards `stop`, which is left out. Without a dtype, int32 if all the numbers are whole. */
  arange(start: number, stop: number, step?: number, dtype?: DType): Tensor;
  /**
   * `count` float32 numbers at even steps from `start` to `stop`. Without `endpoint`, `stop` would be the
   * next. `count` defaults to 50. `endpoint` defaults to true.
   */
  linspace(start: number, stop: number, count?: number, endpoint?: boolean): Tensor;
  /**
   * A matrix of zeros, square by default, with ones on the diagonal that is `k` above the main one. `k`
   * defaults to 0. `dtype` defaults to float32.
   */
  eye(rows: number, columns?: number, k?: number, dtype?: DType): Tensor;
  /** Joins tensors of one shape along a new axis. `axis` defaults to 0. */
  stack(tensors: readonly Tensor[], axis?: number): Tensor;
  /** Multiplies and sums as NumPy's `einsum` does: `"ij,jk->ik"` is the product of two matrices. */
  einsum(equation: string, ...tensors: Tensor[]): Tensor;
  /** Joins tensors whose shapes differ only along `axis`. `axis` defaults to 0. */
  concat(tensors: readonly Tensor[], axis?: number): Tensor;
  /** `a` where the condition is not zero, and `b` elsewhere. All three broadcast. */
  where(condition: Tensor, a: Operand, b: Operand): Tensor;
  /** float32, uniform in [0, 1). */
  rand(shape: readonly number[], options?: RandomOptions): Tensor;
  /** float32, with mean 0 and variance 1. */
  randn(shape: readonly number[], options?: RandomOptions): Tensor;
  /**
   * The slices of `values` where `mask`, which covers its first axes, is not zero, and their int32 count.
   * Zeros follow them, so that there is a slice for each element of the mask, and nothing need be read.
   */
  compact(values: Tensor, mask: Tensor): { values: Tensor; count: Tensor };
}

/** @internal */
export const CONTEXT_OPERATIONS = {
  one: "zeros ones full arange linspace eye stack einsum... concat where rand randn",
  "values count": "compact",
};

// End of the table.
