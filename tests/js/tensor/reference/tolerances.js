// How far each float32 operation may be from the f64 reference, and why.
//
// The reference keeps a bound, its "slack", beside every element. An operation adds its own error
// from this file to what the errors of its operands can do to the result, so a long expression needs
// no tolerance of its own. Integers, comparisons, casts and data movement have no error.
// Figures marked WGSL are from the specification's "Floating Point Accuracy": no portable kernel
// built on those functions can promise more.

const { abs, max, min, sqrt, log, log2, fround } = Math;

/** The largest spacing of float32 values, relative to their size. */
export const ULP = 2 ** -23;

/** WGSL may flush anything under the smallest normal number to zero. */
export const FLUSHED = 2 ** -126;

/** WGSL rounds +, - and * correctly but in either direction, so what float32 can hold is exact. */
const rounded = (result, carried) =>
  carried === 0 && fround(result) === result ? 0 : ULP * (abs(result) + carried);

/** WGSL: 3 ULP, but 2^-21 absolute near 1. */
const logError = (x) => max(3 * ULP * abs(log(abs(x))), 2 ** -21);

/** WGSL: 3 + 2|x| ULP. */
const expUlps = (x) => 3 + 2 * abs(x);

/** WGSL: 2^-11 absolute on [-π, π]. Bringing a larger angle into that range rounds it twice. */
const waveError = (x) => 2 ** -11 + 2 * ULP * abs(x);

/** WGSL: 10^-5 absolute, as drivers compute it from exponentials that cancel near zero. */
const TANH = 1e-5;

/** WGSL has no erf. The usual polynomials are within 1.5e-7, and are evaluated in float32 with an exp. */
const ERF = 1e-6;

/** Each takes the exact result, the error that it inherits, and the operands. */
export const ownError = {
  none: () => 0,
  rounded,
  /** WGSL: 2.5 ULP. */
  div: (result) => 2.5 * ULP * abs(result),
  exp: (result, _, x) => expUlps(x) * ULP * result,
  log: (_, __, x) => logError(x),
  /** WGSL: 2 ULP. */
  rsqrt: (result) => 2 * ULP * result,
  /** WGSL: that of 1 / inverseSqrt(x). */
  sqrt: (result) => 4.5 * ULP * result,
  wave: (_, __, x) => waveError(x),
  tanh: () => TANH,
  erf: () => ERF,
  /** An exp, a sum, a quotient and for silu a product. Relative, so that the left tail counts. */
  sigmoid: (result, _, x) => (expUlps(x) + 4.5) * ULP * abs(result),
  gelu: (result, _, x) => 0.5 * abs(x) * ERF + 3 * ULP * abs(result),
  geluTanh: (result, _, x) => 0.5 * abs(x) * TANH + 3 * ULP * abs(result),
  /** A difference and a quotient, which rounding to a whole number puts right while that is small. */
  floorDiv: (result) => (abs(result) < 2 ** 20 ? 0 : 1 + 4 * ULP * abs(result)),
  /** A series near 0, and elsewhere an exp and a difference. */
  expm1: (result, _, x) => ULP * (abs(x) < 0.5 ? 3 * abs(result) : expUlps(x) * (result + 1) + abs(result)),
  /** A series in a quotient near 0, and elsewhere a sum and a log. */
  log1p: (result, _, x) => (abs(x) < 0.3 ? 5 * ULP * abs(result) : logError(1 + x) + ULP),
  /** A series in a quotient, and a product. */
  scaledLog: (result) => 6 * ULP * abs(result),
  /** A quotient of two series, whose angle is known to two parts in 2^32 of a turn. */
  tan: (result, _, x) => 6 * ULP * abs(result) + (abs(x) > 0.785 ? 3e-9 * (1 + result ** 2) : 0),
  /** Two quotients and a series. */
  angle: (result) => 8 * ULP * abs(result),
  /** The same, after a square root. */
  arc: (result) => 14 * ULP * abs(result),
  /** The square of an exp and another exp, which in sinh cancel by up to a half. */
  hyperbolic: (result, _, x) => (16 + 2 * abs(x)) * ULP * abs(result),
  /** An exp and a log1p, whose absolute bound counts for most where the result is 0.26. */
  softplus: (result, _, x) => (20 + expUlps(min(x, 0))) * ULP * result,
  /** A sum and one or two products. */
  hard: (result) => 3 * ULP * abs(result),
  /** WGSL: that of exp2(y * log2(x)). */
  pow: (result, _, x, y) =>
    x === 0 || y === 0 ? 0 : abs(result) * (abs(y) * logError(x) + (expUlps(y * log2(abs(x))) + 1) * ULP),
};

/** What the errors of a resize's weights come to, as a share of the largest pixel that it mixes. */
export const WEIGHT = 16 * ULP;

/** Multiples of this add up exactly, in any order, while their total stays under 2^24 of it. */
export const GRID = 2 ** -8;

/**
 * A sum of `count` terms in any order, whose absolute values add up to `magnitude`. Each addition
 * may cost half an ULP of that; past 256 terms the errors are taken to grow as a random walk does.
 * Most test data is on the grid, where the bound is zero and one lost term shows in a sum of any length.
 */
export function sumError(count, magnitude, onGrid) {
  if (onGrid && magnitude < 2 ** 24 * GRID) return 0;
  return (1 + 0.5 * min(count, 16 * sqrt(count))) * ULP * magnitude;
}

/**
 * The relative error of a softmax weight that lies `depth` under the maximum of its `count` scores,
 * before the sum. A one-pass kernel rescales it by another exp whenever the maximum rises, which in
 * random data happens about log(count) times.
 */
export const weightError = (depth, count) => (expUlps(depth) + abs(depth) + 4 * log2(count + 1)) * ULP;

/**
 * The error of each term of a Fourier transform of `n` points, relative to the largest in its row. Each of the
 * log n stages rounds its sums and its twiddles. A length with a large prime also meets three chirps, whose angles
 * each have the error of a quotient.
 */
export const fourierError = (n) => (8 + log2(n)) * ULP;

/**
 * A bound above this says little: a comparison of nearly equal values, say, may go either way.
 * A property fails if more than `MOST_UNDECIDED` of its elements have one, so it cannot pass by default.
 */
export const isUndecided = (value, slack) => slack > 0.01 * (1 + (Number.isFinite(value) ? abs(value) : 0));
export const MOST_UNDECIDED = 0.1;
