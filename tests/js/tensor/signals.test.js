// Fourier transforms agree with the sums that define them, in every kernel variant.

import { expect } from "chai";
import { openContext } from "../support/contexts.js";
import { throwsCode } from "../support/errors.js";
import { DTYPES } from "./reference/dtypes.js";
import { fourierError } from "./reference/tolerances.js";
import { expectTensor } from "./support/compare.js";
import { cycle, Fill, operand, randomShape, stored } from "./support/operands.js";
import { expectAgreement, property } from "./support/property.js";
import {
  BARRIER_FREE,
  BY_SHAPE,
  COMPATIBLE,
  CORE,
  openVariant,
  SCALE,
  TIMEOUT_MS,
  whenScaled,
} from "./support/variants.js";

/** Passes are short, so that rows of hundreds take several, as rows of millions do. */
const IN_PASSES = { name: "in several passes", tuning: { barriers: true, parts: 32 } };

const NAMES = ["fft", "rfft", "ifft", "irfft"];
const shapeFor = (name, batch, length) => [...batch, length, ...(name === "rfft" ? [] : [2])];

describe("tensor signals", function () {
  this.timeout(TIMEOUT_MS);

  for (const variant of CORE) {
    property("transforms take any length, batch and dtype", { cases: 8, variant }, (g, random, index) => {
      const [name, length] = [cycle(NAMES, index), random.between(1, 40 * SCALE)];
      const batch = randomShape(random, { rank: random.between(0, 4), most: 70, mayGrow: false });
      const x = operand(g, random, shapeFor(name, batch, length), cycle(DTYPES, index), Fill.small);
      return x[name](random.chance(0.4) ? random.between(1, 2 * length) : undefined);
    });
  }

  for (const [variant, lengths] of [
    [BARRIER_FREE, [400, 1, 2, 1009, 7 * 11 * 13, 1024]],
    [BY_SHAPE, [400]],
    [IN_PASSES, [18 * 20]],
    ...whenScaled(
      [BY_SHAPE, [1024, 40, 17, 462, 4096, 2053, 3 ** 8, 13 ** 3, 5000, 2048, 1009, 15, 16]],
      [IN_PASSES, [18 ** 3, 67, 1024, 1000]],
      [COMPATIBLE, [2048, 400, 4096]],
    ),
  ]) {
    it(`rows of ${lengths.join(", ")} are within the bound, ${variant.name}`, async () => {
      const gpu = await openVariant(variant);
      for (const [index, n] of lengths.entries()) {
        const name = cycle(NAMES, index);
        await expectAgreement(gpu, (g, random) =>
          stored(g, random, shapeFor(name, [n > 2000 ? 2 : 7], n), "float32", Fill.full)[name](n),
        );
      }
    });
  }

  // Too long for the reference, but a tone has one term.
  for (const n of SCALE > 1 ? [2 ** 20, 1_000_003] : [2 ** 15, 10_007]) {
    it(`a tone of ${n} points gives its one term within the bound`, async () => {
      const [gpu, k] = [await openContext(), 4321];
      const angle = (i) => (2 * Math.PI * (((i >> 1) * k) % n)) / n;
      const tone = Float32Array.from({ length: 2 * n }, (_, i) => (i % 2 ? Math.sin : Math.cos)(angle(i)));
      const terms = await gpu
        .tensor(tone, { shape: [n, 2] })
        .fft()
        .data();
      terms[2 * k] -= n;
      expect(terms.reduce((most, term) => Math.max(most, Math.abs(term)), 0)).to.be.below(
        fourierError(n) * n,
      );
    });
  }

  property("stft frames, reflects and windows as PyTorch does", { cases: 6 }, (g, random, index) => {
    const n = cycle([8, 5, 16], index);
    const shape = [...randomShape(random, { rank: index % 3, most: 6 }), random.between(n, 60)];
    const window = index % 2 ? stored(g, random, [random.between(1, n)], "float32", Fill.small) : undefined;
    const hopLength = random.chance(0.3) ? undefined : random.between(1, n + 2);
    return operand(g, random, shape, cycle(DTYPES, index), Fill.small).stft(n, {
      hopLength,
      window,
      center: index < 4,
    });
  });

  it("gives what is worked out by hand", async () => {
    const gpu = await openContext();
    const x = gpu.tensor([1, 2, 3, 4]);
    await expectTensor(x.rfft(), "float32", [3, 2], [10, 0, -2, 2, -2, 0]);
    await expectTensor(x.rfft().irfft(), "float32", [4], [1, 2, 3, 4]);
    // The frames are [3, 2, 1, 2], [1, 2, 3, 4] and [3, 4, 3, 2].
    const terms = [
      [8, 0, 10, 0, 12, 0],
      [2, 0, -2, 2, 0, -2],
      [0, 0, -2, 0, 0, 0],
    ];
    await expectTensor(x.stft(4, { hopLength: 2 }), "float32", [3, 3, 2], terms.flat());
  });

  it("shapes that do not fit are named", async () => {
    const gpu = await openContext();
    const of = (...shape) => gpu.ones(shape);
    for (const [call, ...words] of [
      [() => of(4, 3).fft(), "[4, 3]"],
      [() => of(2).ifft(), "[2]"],
      [() => of().rfft(), "[]"],
      [() => of(3, 0).rfft(), "[3, 0]"],
      [() => of(1, 2).irfft(), "[1, 2]"],
      [() => of(4).stft(8), "8", "[4]"],
      [() => of(7).stft(8, { center: false }), "8", "[7]"],
      [() => of(9).stft(2), "hopLength"],
      [() => of(9).stft(4, { window: of(5) }), "[5]"],
      [() => of(9).stft(4, { window: of(1, 4) }), "[1, 4]"],
    ]) {
      throwsCode("invalid-argument", call, ...words);
    }
    throwsCode("limit", () => of(4).rfft(2 ** 31 - 1));
  });
});
