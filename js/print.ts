// Elements as text, the way NumPy 2.3 and later print an array by default.

import type { DType } from "./types.js";

const LINE_WIDTH = 75;
/** The most digits after the point. */
const PRECISION = 8;

/** Its digits, with no zeros at their end, and the power of ten of the first. */
type Decimal = [digits: string, exponent: number];

function decimal(size: number): Decimal {
  const [digits, exponent] = size.toExponential().split("e");
  return [digits.replace(".", ""), Number(exponent)];
}

const magnitude = (size: number): number => decimal(size)[1];
const scaled = (number: number, power: number): number =>
  Number(`${number.toExponential().replace(/e.*/, "")}e${magnitude(number) + power}`);
const toEven = (number: number): number =>
  number % 1 === 0.5 ? 2 * Math.round(number / 2) : Math.round(number);
const rounded = (size: number, power: number): Decimal =>
  decimal(scaled(toEven(scaled(size, -power)), power));

function toHalf(size: number): number {
  const step = 2 ** (Math.max(Math.floor(Math.log2(size)), -14) - 10);
  return toEven(size / step) * step;
}

/** The fewest digits that tell `size` from its neighbours in its type, and none below `10 ** lowest`. */
function shortest(size: number, narrowed: (size: number) => number, lowest: number): Decimal {
  for (let power = magnitude(size); power >= lowest; power--) {
    const exact = scaled(size, -power);
    // Above a power of two the neighbour is further away, so rounding up may do where rounding does not.
    const found = [toEven(exact), Math.ceil(exact)].map((digits) => scaled(digits, power));
    for (const near of found) if (narrowed(near) === size) return decimal(near);
  }
  return rounded(size, lowest);
}

/** Words with their points in line, once they are padded to one width. A number `alone` has rules of its own. */
function floats(numbers: number[], isHalf: boolean, alone: boolean): string[] {
  const narrowed = isHalf ? toHalf : Math.fround;
  const sizes = numbers.map(Math.abs).filter((size) => size > 0 && size < Infinity);
  const [least, most] = [
    sizes.reduce((a, b) => Math.min(a, b), Infinity),
    sizes.reduce((a, b) => Math.max(a, b), 0),
  ];
  const scientific =
    most >= (isHalf ? 1e3 : 1e6) || least < (alone ? 1e-4 : narrowed(1e-4)) || narrowed(most / least) > 1000;
  const fewest = (size: number) =>
    shortest(size, narrowed, (scientific || alone ? magnitude(size) : 0) - PRECISION);
  /** What comes before and after the point. */
  const split = (number: number, [digits, exponent]: Decimal) => {
    const before = scientific ? 1 : exponent + 1;
    const all = before > 0 ? digits.padEnd(before, "0") : "0".repeat(1 - before) + digits;
    const point = Math.max(before, 1);
    return [(number < 0 || 1 / number < 0 ? "-" : "") + all.slice(0, point), all.slice(point)];
  };
  const finite = numbers.filter(Number.isFinite).map((number) => split(number, fewest(Math.abs(number))));
  const [before, after] = [0, 1].map((part) => widest(finite.map((parts) => parts[part])));
  return numbers.map((number) => {
    const size = Math.abs(number);
    if (!Number.isFinite(number))
      return (number > 0 ? "inf" : number < 0 ? "-inf" : "nan").padStart(before + 1 + after);
    let digits = fewest(size);
    // All get as many digits as the longest, and those are true ones rather than zeros.
    if (scientific && digits[0].length <= after) digits = rounded(size, magnitude(size) - after);
    const [[whole, fraction], exponent, isBare] = [split(number, digits), digits[1], alone && after === 0];
    if (!scientific) return `${whole}.${isBare ? 0 : fraction.padEnd(after)}`;
    const power = (exponent < 0 ? "-" : "+") + String(Math.abs(exponent)).padStart(2, "0");
    return `${whole}${isBare ? "" : "."}${fraction.padEnd(after, "0")}e${power}`;
  });
}

const widest = (words: string[]): number => words.reduce((width, word) => Math.max(width, word.length), 0);

/**
 * `elements` are those of `shape`, or along an axis of which fewer are `shown`, those at its two ends. bfloat16 prints
 * as float32 does.
 * @internal
 */
export function print(elements: Iterable<number>, shown: number[], shape: number[], dtype: DType): string {
  const [numbers, rank] = [[...elements], shape.length];
  const words = dtype.includes("float")
    ? floats(numbers, dtype === "float16", rank === 0)
    : numbers.map(dtype === "bool" ? (flag) => (flag ? " True" : "False") : String);
  if (words.length === 0) return "[]";
  if (rank === 0) return words[0].trim();
  const width = widest(words);
  let next = 0;
  const along = (axis: number): string => {
    const [inner, indent] = [rank - 1 - axis, " ".repeat(axis + 1)];
    const items = Array.from({ length: shown[axis] }, () =>
      inner ? along(axis + 1) : words[next++].padStart(width),
    );
    if (shown[axis] < shape[axis]) items.splice(shown[axis] / 2, 0, "...");
    if (inner) return `[${items.join("\n".repeat(inner) + indent)}]`;
    const lines = [items.shift()!];
    for (const item of items) {
      const line = lines.pop()!;
      const fits = indent.length + line.length + 1 + item.length <= LINE_WIDTH - rank;
      lines.push(...(fits ? [`${line} ${item}`] : [line.trimEnd(), item]));
    }
    return `[${lines.join(`\n${indent}`)}]`;
  };
  return along(0);
}
