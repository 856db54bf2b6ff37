// Reads the range that a comment such as `0..10 = 3` gives a slider.

export interface Range {
  min: number;
  max: number;
  step: number;
  /** One for each component. The first stands in for any that are missing. */
  starts: number[];
}

// As WGSL writes them: 255, 0xff, .5, 5., 1e-3, 2.5f, 8u.
const NUMBER = String.raw`[-+]?(?:0x[\da-f]+[iu]?|(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?[fhiu]?)`;
// Words may follow, but not more of a number.
const END = String.raw`(?!\w|\.\d|\s*=)`;
const RANGE = new RegExp(
  String.raw`^(${NUMBER})\s*\.\.\s*(${NUMBER})(?:\s*=\s*(${NUMBER}(?:\s*,\s*${NUMBER})*))?${END}`,
  "i",
);

const valueOf = (text: string) => (/x/i.test(text) ? parseInt(text, 16) : parseFloat(text));

function numbersOf(hint: string): number[] | undefined {
  const [, from, to, starts] = RANGE.exec(hint) ?? [];
  const numbers = from ? [from, to, ...(starts?.split(",") ?? [])].map(valueOf) : undefined;
  // WGSL's largest type is f32.
  return numbers?.every((number) => Number.isFinite(Math.fround(number))) ? numbers : undefined;
}

/** Whether a comment sets out to be a range, and is none. */
export const isBrokenRange = (hint: string) => /^[-+.]*\d\S*\s*\.\./.test(hint) && !numbersOf(hint);

const WHOLE_LIMITS = { i: [-(2 ** 31), 2 ** 31 - 1], u: [0, 2 ** 32 - 1] };

export const clamp = (value: number, min: number, max: number) => Math.min(Math.max(value, min), max);

/** With no range in the hint, 0 to 1 or to 10. With no start, the middle. */
export function rangeOf(hint: string, scalar: "f" | "i" | "u"): Range {
  const fit = (value: number) =>
    scalar === "f" ? value : clamp(Math.round(value), WHOLE_LIMITS[scalar][0], WHOLE_LIMITS[scalar][1]);
  const [from, to, ...starts] = (numbersOf(hint) ?? [0, scalar === "f" ? 1 : 10]).map(fit);
  const [min, max] = [Math.min(from, to), Math.max(from, to)];
  if (starts.length === 0) starts.push(fit(Number(((min + max) / 2).toPrecision(15))));
  // A power of ten, so that the values read well.
  const power = Math.max(Math.floor(Math.log10((max - min || 1) / 200)), -45);
  const step = scalar === "f" ? Number(`1e${power}`) : 1;
  return { min, max, step, starts: starts.map((start) => clamp(start, min, max)) };
}
