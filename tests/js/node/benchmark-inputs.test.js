// The benchmarks' checks rest on the range of their random inputs.

import { expect } from "chai";
import { fillRandom, randomFloats } from "../../../bench/harness/random.ts";

describe("the benchmarks' random floats", () => {
  it("stay below the end of their range, even from the highest word", () => {
    const [seed, words] = [0xd66cbce7, new Int32Array(1)];
    fillRandom(words, seed);
    expect(words[0]).to.equal(2 ** 31 - 1);
    expect(randomFloats(1, seed)[0]).to.be.below(1).and.above(0.999999);
    expect(randomFloats(1, seed, 24_575.5, 24_575.5)[0])
      .to.be.below(49_151)
      .and.above(49_150.9);
  });
});
