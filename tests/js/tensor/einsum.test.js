// einsum agrees with a plain loop over all its letters.

import { expect } from "chai";
import { openContext } from "../support/contexts.js";
import { throwsCode } from "../support/errors.js";
import { DTYPES } from "./reference/dtypes.js";
import { expectValues } from "./support/compare.js";
import { cycle, Fill, operand, shuffled, stored } from "./support/operands.js";
import { property } from "./support/property.js";

/** Letters may repeat within a term, operands may broadcast, and the result may be left to the rules. */
function anyEquation(g, random, index) {
  const sides = Object.fromEntries([..."aBcdE"].map((name) => [name, random.pick([1, 2, 3, 4, 5])]));
  if (random.chance(0.08)) sides.a = 0;
  const batch = random.pick([[], [], [3], [2, 3]]);
  const terms = Array.from({ length: 1 + (index % 4) }, () => {
    const names = Array.from({ length: random.between(0, 4) }, () => random.pick(Object.keys(sides)));
    const [single, at] = [random.pick([..."aBcdE......"]), random.between(0, names.length)];
    const shape = names.map((name) => (name === single ? 1 : sides[name]));
    if (batch.length === 0) return { names, shape };
    return {
      names: names.toSpliced(at, 0, "..."),
      shape: shape.toSpliced(at, 0, ...batch.slice(random.between(0, 1))),
    };
  });
  const used = shuffled(random, [...new Set(terms.flatMap(({ names }) => names))]);
  const output = used.filter((name) => name === "..." || random.chance(0.5)).join("");
  const equation =
    terms.map(({ names }) => names.join("")).join() + (random.chance(0.7) ? ` -> ${output}` : "");
  const dtype = index % 3 ? "float32" : cycle(DTYPES, index / 3);
  return g.einsum(equation, ...terms.map(({ shape }) => operand(g, random, shape, dtype, Fill.either, 1)));
}

describe("tensor einsum", () => {
  property("takes any equation of one to four operands", { cases: 20 }, anyEquation);

  property("multiplies as networks do, with mixed dtypes", { cases: 1 }, (g, random) => {
    const [q, k] = ["float16", "int32"].map((dtype) => stored(g, random, [2, 5, 3, 8], dtype, Fill.small));
    const scores = g.einsum("bqhd,bkhd->bhqk", q, k);
    return [scores, g.einsum("bhqk,bkhd->bqhd", scores, q), g.einsum("abcd,efcd->feab", q, q)];
  });

  it("a contraction is one matmul, with what follows, and a chain takes the cheap way", async () => {
    const gpu = await openContext();
    const [a, v] = [gpu.ones([64, 64]).realize(), gpu.ones([64]).realize()];
    const labels = async (body) =>
      (await gpu.profile(() => body().realize())).entries.map(({ label }) => label);
    expect(await labels(() => gpu.einsum("jk,ij->ik", a, a).relu())).to.deep.equal([
      "matmul [64, 64] [64, 64]",
    ]);
    expect(await labels(() => gpu.einsum("ij,jk,k", a, a, v))).not.to.include("matmul [64, 64] [64, 64]");
    await expectValues(gpu.einsum(Array(64).fill("ii").join(), Array(64).fill(a)), [64]);
  });

  it("an equation that does not fit its operands is refused at the call", async () => {
    const gpu = await openContext();
    const x = gpu.zeros([2, 3]);
    throwsCode("invalid-argument", () => gpu.einsum("ij,jk", x, x), "operand 1", "[2, 3]", " j");
    throwsCode("invalid-argument", () => gpu.einsum("ij"), "0 tensors");
    throwsCode("invalid-argument", () => gpu.einsum(x, x), "equation");
    throwsCode("invalid-argument", () => gpu.einsum("ij,", x, 2), "Tensor");
    throwsCode("limit", () => gpu.einsum("ab,cd,ef,gh,ij", x, x, x, x, x), "8 axes");
    throwsCode("limit", () => gpu.einsum(Array(65).fill("ij").join(), ...Array(65).fill(x)), "64");
  });
});
