// What the tests on real weights share.

/** SLUICE_LONG=1 asks for the tests that take many minutes. */
export const LONG = process.env.SLUICE_LONG === "1";

export function largestDifference(actual, expected) {
  if (actual.length !== expected.length) return Infinity;
  return Math.max(...actual.map((value, index) => Math.abs(value - expected[index])));
}
