// Reference ops that work element by element.

import { common, converter, isFloat, RANGES, Refusal, store, widened } from "./dtypes.js";
import { broadcastTo } from "./movement.js";
import { broadcastShapes, Tensor } from "./tensor.js";
import { ownError } from "./tolerances.js";

const distance = (a, b) => (a === b || Object.is(a, b) ? 0 : Math.abs(a - b) || Infinity);

/** How far `f` moves when its operands move by their slack. `f` is monotonic over so short a way. */
function spread(f, value, x, dx, y, dy) {
  if (dx + dy === 0) return 0;
  if (dx + dy === Infinity) return Infinity;
  const corners = [f(x - dx, y - dy), f(x - dx, y + dy), f(x + dx, y - dy), f(x + dx, y + dy)];
  return Math.max(...corners.map((corner) => distance(corner, value)));
}

const NOTHING = Tensor.of([0], [], "float32");

/** `isOpen` marks operands for which the corners of `spread` do not tell the whole story. */
function map(dtype, f, { error = ownError.none, isOpen }, a, b = NOTHING) {
  const result = new Tensor(broadcastShapes(a.shape, b.shape), dtype);
  const [left, right] = [broadcastTo(a, result.shape), broadcastTo(b, result.shape)];
  for (let i = 0; i < result.size; i++) {
    const x = left.values[i];
    const y = right.values[i];
    const dx = left.slack[i];
    const dy = right.slack[i];
    const value = f(x, y);
    const carried = isOpen?.(x, dx, y, dy) ? Infinity : spread(f, value, x, dx, y, dy);
    const isExact = !isFloat(dtype) || !Number.isFinite(value) || carried === Infinity;
    result.set(i, value, isExact ? carried : carried + (error(value, carried, x, y) || 0));
  }
  return result;
}

export function cast(x, dtype) {
  // WGSL may round a large integer either way.
  if (dtype === "float32" && !isFloat(x.dtype)) return map(dtype, (v) => v, { error: ownError.rounded }, x);
  if (dtype === x.dtype || dtype === "float32") return Object.assign(broadcastTo(x, x.shape), { dtype });
  if (isFloat(dtype) && !isFloat(x.dtype)) return cast(cast(x, "float32"), dtype);
  const isOpen = (v, dv) => dv > 0 && (dtype === "bool" ? Math.abs(v) <= dv : dv > 1 && !isFloat(dtype));
  return map(dtype, converter(x.dtype, dtype), { isOpen }, x);
}

/** A JS number beside a tensor of `dtype`. */
function scalar(value, dtype) {
  if (typeof value !== "number") return value;
  if (isFloat(dtype) || !Number.isInteger(value)) return Tensor.of([value], [], "float32");
  const own = dtype === "bool" ? "int32" : dtype;
  if (value < RANGES[own][0] || value > RANGES[own][1])
    throw new Refusal("out-of-range", `${value} as ${own}`);
  return Tensor.of([value], [], own);
}

function arithmetic({ float, integer = float, bool = integer, ...options }) {
  return (a, given) => {
    const b = scalar(given, a.dtype);
    const dtype = widened(common(a.dtype, b.dtype));
    const f = dtype === "bool" ? bool : isFloat(dtype) ? float : integer;
    if (!f) throw new Refusal("invalid-argument", "not for bool");
    return map(dtype, f, isFloat(dtype) ? options : {}, cast(a, dtype), cast(b, dtype));
  };
}

function integerPower(base, exponent) {
  if (exponent < 0) return Math.abs(base) === 1 ? base ** (exponent % 2) : 0;
  if (exponent === 0) return 1;
  const half = integerPower(base, Math.floor(exponent / 2));
  return Math.imul(Math.imul(half, half), exponent % 2 ? base : 1);
}

/** WGSL may lose the sign of a zero, and with it that of a quotient. */
const mayBeZero = (value, slack) => Math.abs(value) <= slack;

export const add = arithmetic({ float: (x, y) => x + y, error: ownError.rounded });
export const sub = arithmetic({ float: (x, y) => x - y, bool: null, error: ownError.rounded });
export const mul = arithmetic({ float: (x, y) => x * y, integer: Math.imul, error: ownError.rounded });
export const maximum = arithmetic({ float: Math.max });
export const minimum = arithmetic({ float: Math.min });
export const pow = arithmetic({
  // C and NumPy give 1 where JavaScript gives NaN.
  float: (x, y) => (x === 1 || (x === -1 && Math.abs(y) === Infinity) ? 1 : x ** y),
  integer: integerPower,
  error: ownError.pow,
  isOpen: (x, dx, y, dy) => mayBeZero(x, dx) && y - dy < 0,
});

/** Bool counts as int32. */
const counting = (op) => (a, b) => op(a.dtype === "bool" && b.dtype === "bool" ? cast(a, "int32") : a, b);

/** As Python has them. JavaScript's `%` is exact, but takes the sign of `x`. */
function quotientAndRemainder(x, y) {
  if (y === 0) return [x / y, NaN];
  const rest = x % y;
  const wraps = rest !== 0 && rest < 0 !== y < 0;
  return [Math.round((x - rest) / y) - wraps, wraps ? rest + y : rest];
}

const division = (part, error) =>
  counting(
    arithmetic({
      float: (x, y) => quotientAndRemainder(x, y)[part],
      integer: (x, y) => (y === 0 ? 0 : quotientAndRemainder(x, y)[part]),
      error,
      isOpen: (x, dx, y, dy) =>
        dx + dy > 0 &&
        (mayBeZero(y, dy) || spread((a, b) => Math.floor(a / b), Math.floor(x / y), x, dx, y, dy) > 0),
    }),
  );

export const floorDiv = division(0, ownError.floorDiv);
export const mod = division(1, ownError.rounded);

const onBits = (integer) => arithmetic({ float: null, integer });
const isCount = (places) => places >= 0 && places < 32;

export const bitwiseAnd = onBits((x, y) => x & y);
export const bitwiseOr = onBits((x, y) => x | y);
export const bitwiseXor = onBits((x, y) => x ^ y);
export const shiftLeft = counting(onBits((x, y) => (isCount(y) ? x * 2 ** y : 0)));
export const shiftRight = counting(onBits((x, y) => Math.floor(x / 2 ** (isCount(y) ? y : 64))));

export function bitwiseNot(x) {
  if (isFloat(x.dtype)) throw new Refusal("invalid-argument", "not for floats");
  return map(x.dtype, (value) => (x.dtype === "bool" ? 1 - value : ~value), {}, x);
}

const logic = (f) => (a, b) => map("bool", f, {}, cast(a, "bool"), cast(scalar(b, "float32"), "bool"));

export const logicalAnd = logic((x, y) => x * y);
export const logicalOr = logic((x, y) => x + y);
export const logicalXor = logic((x, y) => x - y);
export const logicalNot = (x) => logicalXor(x, 1);

export function atan2(a, given) {
  const b = scalar(given, "float32");
  common(a.dtype, b.dtype);
  // On the negative x axis, the sign of a zero decides between π and −π.
  const isOpen = (y, dy, x, dx) => (isFloat(a.dtype) || dy > 0) && mayBeZero(y, dy) && x <= dx;
  return map(
    "float32",
    Math.atan2,
    { error: ownError.angle, isOpen },
    cast(a, "float32"),
    cast(b, "float32"),
  );
}

export function div(a, given) {
  const b = scalar(given, "float32");
  common(a.dtype, b.dtype);
  const isOpen = (_, __, y, dy) => (isFloat(b.dtype) || dy > 0) && mayBeZero(y, dy);
  return map(
    "float32",
    (x, y) => x / y,
    { error: ownError.div, isOpen },
    cast(a, "float32"),
    cast(b, "float32"),
  );
}

function comparison(f) {
  const options = { isOpen: (x, dx, y, dy) => dx + dy > 0 && Math.abs(x - y) <= dx + dy };
  const compare = (a, b) => map("bool", (x, y) => Number(f(x, y)), options, a, b);
  return (a, given) => {
    if (typeof given === "number") {
      const b = new Tensor([], "float32");
      b.values[0] = isFloat(a.dtype) ? store.float32(given) : given;
      return compare(a, b);
    }
    const dtype = common(a.dtype, given.dtype);
    return compare(cast(a, dtype), cast(given, dtype));
  };
}

export const equal = comparison((x, y) => x === y);
export const less = comparison((x, y) => x < y);
export const greater = comparison((x, y) => x > y);
export const notEqual = comparison((x, y) => x !== y);
export const lessEqual = comparison((x, y) => x <= y);
export const greaterEqual = comparison((x, y) => x >= y);

const test = (f) => (x) => map("bool", (value) => Number(f(value)), {}, x);
const [testNaN, testFinite] = [Number.isNaN, Number.isFinite].map(test);
export { testFinite as isFinite, testNaN as isNaN };

const keepingIntegers = (f) => (x) => map(widened(x.dtype), f, {}, x);
const ofFloats = (f, error, isOpen) => (x) => map("float32", f, { error, isOpen }, cast(x, "float32"));

export const abs = keepingIntegers(Math.abs);
export const floor = keepingIntegers(Math.floor);
export const ceil = keepingIntegers(Math.ceil);
export const trunc = keepingIntegers(Math.trunc);
export const round = keepingIntegers((x) =>
  Math.abs(x % 1) === 0.5 ? 2 * Math.round(x / 2) : Math.round(x),
);
export const sign = keepingIntegers(Math.sign);
export const square = (x) => mul(x, x);
export const reciprocal = (x) => div(Tensor.of([1], [], x.dtype), x);
export const clone = (x) => cast(x, x.dtype);
export const relu = keepingIntegers((x) => Math.max(x, 0));

export function neg(x) {
  if (x.dtype === "bool") throw new Refusal("invalid-argument", "not for bool");
  return map(widened(x.dtype), (value) => -value, {}, x);
}

export const clamp = (x, low, high) => minimum(maximum(x, low), high);

/** The series 2/√π · e^(-x²) · Σ 2ⁿ x²ⁿ⁺¹ / (2n+1)!!, whose terms never cancel. */
function errorFunction(x) {
  if (!(Math.abs(x) < 6)) return Math.sign(x);
  let total = 0;
  for (let n = 0, term = x; total + term !== total; term *= (2 * x * x) / (2 * ++n + 1)) total += term;
  return (2 / Math.sqrt(Math.PI)) * Math.exp(-x * x) * total;
}

const logistic = (x) => 1 / (1 + Math.exp(-x));
const mayTurn = (_, slack) => slack > 0.1;

export const exp = ofFloats(Math.exp, ownError.exp);
export const log = ofFloats(Math.log, ownError.log);
export const sqrt = ofFloats(Math.sqrt, ownError.sqrt);
export const sin = ofFloats(Math.sin, ownError.wave, mayTurn);
export const cos = ofFloats(Math.cos, ownError.wave, mayTurn);
export const tanh = ofFloats(Math.tanh, ownError.tanh);
export const erf = ofFloats(errorFunction, ownError.erf);
export const sigmoid = ofFloats(logistic, ownError.sigmoid);
export const silu = ofFloats((x) => x * logistic(x), ownError.sigmoid, mayTurn);
export const expm1 = ofFloats(Math.expm1, ownError.expm1);
export const log1p = ofFloats(Math.log1p, ownError.log1p);
export const log2 = ofFloats(Math.log2, ownError.scaledLog);
export const log10 = ofFloats(Math.log10, ownError.scaledLog);
export const tan = ofFloats(
  Math.tan,
  ownError.tan,
  (x, slack) => slack > 0 && Math.abs(Math.cos(x)) < 2 * slack,
);
export const asin = ofFloats(Math.asin, ownError.arc);
export const acos = ofFloats(Math.acos, ownError.arc);
export const atan = ofFloats(Math.atan, ownError.angle);
export const sinh = ofFloats(Math.sinh, ownError.hyperbolic);
export const cosh = ofFloats(Math.cosh, ownError.hyperbolic);
export const softplus = ofFloats((x) => (x > 40 ? x : Math.log1p(Math.exp(x))), ownError.softplus);

const ramp = (x) => Math.min(Math.max(x + 3, 0), 6) / 6;
export const hardSigmoid = ofFloats(ramp, ownError.hard);
export const hardSwish = ofFloats((x) => x * ramp(x), ownError.hard, mayTurn);

export const leakyRelu = (x, slope = 0.01) =>
  ofFloats((v) => (v < 0 ? v * Math.fround(slope) : v), ownError.rounded)(x);

export function elu(input, alpha = 1) {
  const x = cast(input, "float32");
  return add(relu(x), mul(expm1(minimum(x, 0)), alpha));
}

export const rsqrt = (x) =>
  ofFloats((v) => 1 / Math.sqrt(v), ownError.rsqrt, isFloat(x.dtype) ? mayBeZero : undefined)(x);

const exactGelu = ofFloats((x) => 0.5 * x * (1 + errorFunction(x / Math.SQRT2)), ownError.gelu, mayTurn);
const tanhGelu = ofFloats(
  (x) => 0.5 * x * (1 + Math.tanh(Math.sqrt(2 / Math.PI) * (x + 0.044715 * x ** 3))),
  ownError.geluTanh,
  mayTurn,
);
export const gelu = (x, approximate) => (approximate ? tanhGelu(x) : exactGelu(x));

export function where(condition, first, second) {
  const beside = first.dtype ?? second.dtype ?? "float32";
  const choices = [scalar(first, beside), scalar(second, beside)];
  const dtype = common(choices[0].dtype, choices[1].dtype);
  const result = new Tensor(broadcastShapes(condition.shape, ...choices.map(({ shape }) => shape)), dtype);
  const [a, b] = choices.map((choice) => broadcastTo(cast(choice, dtype), result.shape));
  const mask = broadcastTo(cast(condition, "bool"), result.shape);
  for (let i = 0; i < result.size; i++) {
    result.copyElement(i, mask.values[i] ? a : b, i);
    if (mask.slack[i] > 0) result.slack[i] = Infinity;
  }
  return result;
}
