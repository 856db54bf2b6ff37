// The reference's element types: their values, conversions and promotion.

export const FLOATS = ["float32", "float16", "bfloat16"];
export const INTEGERS = ["int32", "uint32", "uint8"];
/** int8 has tests of its own. */
export const DTYPES = [...FLOATS, ...INTEGERS, "bool"];

export const RANGES = {
  int32: [-(2 ** 31), 2 ** 31 - 1],
  uint32: [0, 2 ** 32 - 1],
  int8: [-128, 127],
  uint8: [0, 255],
  bool: [0, 1],
};

export const BYTES = { float32: 4, float16: 2, bfloat16: 2, int32: 4, uint32: 4, int8: 1, uint8: 1, bool: 1 };

/** What the product must refuse too, with the same code. */
export class Refusal extends Error {
  constructor(code, message) {
    super(message);
    this.code = code;
  }
}

export const isFloat = (dtype) => dtype === "float32" || dtype === "float16" || dtype === "bfloat16";

/** The type that arithmetic gives. */
export const widened = (dtype) => (isFloat(dtype) ? "float32" : dtype);

/** The type that sums and products of matrices give. */
export const summed = (dtype) => (BYTES[dtype] === 1 ? "int32" : widened(dtype));

export function common(a, b) {
  if (a === b) return a;
  if (isFloat(a) || isFloat(b)) return "float32";
  const holds = (dtype) =>
    [a, b].every((each) => RANGES[dtype][0] <= RANGES[each][0] && RANGES[each][1] <= RANGES[dtype][1]);
  const found = [a, b, "int32"].find(holds);
  if (!found) throw new Refusal("invalid-argument", "a signed type with uint32");
  return found;
}

/** To the nearest number with `bits` bits after the point and an exponent in the range; ties to even. */
function nearest(value, bits, lowest, highest) {
  if (!Number.isFinite(value) || value === 0) return value;
  const size = Math.abs(value);
  let exponent = Math.floor(Math.log2(size));
  if (2 ** exponent > size) exponent -= 1;
  const step = 2 ** (Math.max(exponent, lowest) - bits);
  const [below, rest] = [Math.floor(size / step), (size / step) % 1];
  const result = (rest > 0.5 || (rest === 0.5 && below % 2 === 1) ? below + 1 : below) * step;
  return Math.sign(value) * (result < 2 ** (highest + 1) ? result : Infinity);
}

/** Rounds to a float type, or wraps a whole number into an integer type. */
export const store = {
  float32: Math.fround,
  float16: (value) => nearest(value, 10, -14, 15),
  bfloat16: (value) => nearest(value, 7, -126, 127),
  int32: (value) => value | 0,
  uint32: (value) => value >>> 0,
  int8: (value) => (value << 24) >> 24,
  uint8: (value) => value & 255,
  bool: (value) => Number(value !== 0),
};

/** What `cast` does to one value. */
export function converter(from, to) {
  if (!isFloat(from) || isFloat(to) || to === "bool") return store[to];
  const [low, high] = RANGES[to === "uint32" ? to : "int32"];
  return (value) => store[to](Math.min(Math.max(Math.trunc(value), low), high));
}

export function halfFromBits(bits, dtype) {
  const [fractionBits, bias] = dtype === "float16" ? [10, 15] : [7, 127];
  const fraction = (bits % 2 ** fractionBits) / 2 ** fractionBits;
  const exponent = (bits & 0x7fff) >> fractionBits;
  const sign = bits & 0x8000 ? -1 : 1;
  if (exponent === 2 * bias + 1) return fraction ? NaN : sign * Infinity;
  return sign * (exponent ? (1 + fraction) * 2 ** (exponent - bias) : fraction * 2 ** (1 - bias));
}
