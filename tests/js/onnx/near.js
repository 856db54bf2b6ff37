// Compares nested numbers.

import { expect } from "chai";

export function expectNear(actual, expected, tolerance = 1e-5) {
  const [got, wanted] = [actual, expected].map((values) => [values].flat(8));
  expect(got).to.have.length(wanted.length);
  wanted.forEach((value, at) => expect(got[at], `element ${at}`).to.be.closeTo(value, tolerance));
}
