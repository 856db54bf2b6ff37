// The reference gives what NumPy and PyTorch gave to known.py.

import { expect } from "chai";
import rows from "./known.json" with { type: "json" };
import { reference as g } from "./reference/index.js";
import { count } from "./reference/tensor.js";

function made(given) {
  if (!given?.shape) return given ?? undefined;
  const { shape, dtype = "float64", values } = given;
  const elements = values ?? Array.from({ length: count(shape) }, (_, i) => (((i * 37) % 23) - 10.5) / 8);
  return g.tensor(elements, { shape, dtype: dtype.replace("64", "32") });
}

describe("tensor tests' own reference", () => {
  it("gives what NumPy and PyTorch do", () => {
    expect(rows.length).to.be.above(100);
    for (const [name, given, shape, text] of rows) {
      const [first, ...rest] = given.map(made);
      const result = name in g ? g[name](first, ...rest) : first[name](...rest);
      const what = `${name} of ${JSON.stringify(given)}`;
      expect(result.shape, what).to.deep.equal(shape);
      text.split(" ").forEach((word, i) => {
        const [got, wanted] = [result.values[i], Number(word.replace("inf", "Infinity"))];
        const allowed = result.dtype === "float32" ? 1e-6 * (1 + Math.abs(wanted)) : 0;
        if (Object.is(got, wanted) || (Number.isFinite(wanted) && Math.abs(got - wanted) <= allowed)) return;
        expect.fail(`${what}: element ${i} is ${got}, not ${wanted}`);
      });
    }
  });
});
