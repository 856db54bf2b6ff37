// Products and attention on subgroup matrices agree with the reference.

import { expect } from "chai";
import { range } from "../support/bytes.js";
import { openSpied } from "../support/contexts.js";
import { needFeatures, SUBGROUP_MATRIX } from "../support/features.js";
import { Random } from "../support/random.js";
import { expectValues } from "./support/compare.js";
import { Fill, stored } from "./support/operands.js";
import { expectAgreement } from "./support/property.js";
import { SCALE, TIMEOUT_MS, whenScaled } from "./support/variants.js";

describe("tensor products with optional features", function () {
  this.timeout(TIMEOUT_MS);

  /** A context, and how many of its shaders since have used the matrices. */
  async function open(test, tuning, options) {
    await needFeatures(test, "shader-f16", "subgroups", SUBGROUP_MATRIX);
    const { gpu, spy } = await openSpied(options);
    gpu.$home.core.tuneKernels({ barriers: true, ...tuning });
    const shaders = spy.log("createShaderModule");
    return { gpu, uses: () => shaders.filter(([{ code }]) => code.includes("subgroupMatrix")).length };
  }

  // lavapipe takes many seconds to compile each, so at scale 1 the layouts are shared out among the variants.
  for (const [tuning, layouts] of [
    [{ tile: 1 }, [2]],
    [{ tile: 2 }, [1]],
    [{ tile: 2, parts: 3 }, [0]],
  ]) {
    it(`multiply float16 in every layout, with what follows, tuned as ${JSON.stringify(tuning)}`, async function () {
      const { gpu, uses } = await open(this, tuning);
      for (const index of SCALE > 1 ? range(4 * SCALE) : layouts) {
        await expectAgreement(gpu, (g) => {
          const random = new Random(index);
          // Sides that are whole vectors load in another way than the rest.
          const [m, n, k] = index % 3 ? [72, 136, 96] : [0, 1, 2].map(() => random.between(17, 150));
          const matrix = (rows, columns, turned) =>
            turned
              ? stored(g, random, [2, columns, rows], "float16").transpose([0, 2, 1])
              : stored(g, random, [2, rows, columns], "float16");
          return matrix(m, k, index & 1)
            .matmul(matrix(k, n, index & 2))
            .add(stored(g, random, [n]))
            .relu();
        });
      }
      expect(uses()).to.be.at.least(1);
    });
  }

  it("convolve float16, and keep subnormals, infinities and NaN", async function () {
    const { gpu, uses } = await open(this, { tile: 2 });
    await expectAgreement(gpu, (g) => {
      const random = new Random(1);
      const of = (shape, fill) => stored(g, random, shape, "float16", fill);
      const tiny = () => () => random.between(-900, 900) * 2 ** -24;
      return [
        of([2, 5, 9, 7]).conv2d(of([20, 5, 3, 3]), undefined, { padding: 1 }),
        of([32, 32], tiny).matmul(of([32, 32], Fill.small)),
        of([32, 17], Fill.awkward).matmul(of([17, 32], Fill.small)),
      ];
    });
    expect(uses()).to.equal(3);
  });

  for (const [title, tuning, [depth, width], options] of [
    ["under a causal mask", {}, [32, 32], () => ({ causal: true })],
    [
      "in parts, on heads of odd sizes",
      { parts: 2 },
      [10, 7],
      (g) => ({ keyLength: g.tensor([75, 0], { dtype: "int32" }) }),
    ],
    [
      "with a float mask, a window and a cap",
      {},
      [8, 16],
      (g, random) => ({ mask: stored(g, random, [21, 90]), window: 40, softcap: 9 }),
    ],
    ...whenScaled(
      ...[40, 64, 80, 128, 256].map((dim) => [
        `on heads of ${dim}`,
        {},
        [dim, dim],
        () => ({ causal: true }),
      ]),
    ),
  ]) {
    it(`attend to float16 ${title}, where scores rise and unseen values are NaN`, async function () {
      const { gpu, uses } = await open(this, { attention: 3, ...tuning });
      await expectAgreement(gpu, (g) => {
        const random = new Random(depth);
        const unit = () => () => random.word() / 2 ** 31 - 1;
        const q = stored(g, random, [2, 4, 21, depth], "float16", unit);
        const [k, v] = [depth, width].map((dim) => stored(g, random, [2, 2, 90, dim], "float16", unit));
        const given = options(g, random);
        const plain = q.attention(k, v, given);
        // Some queries score this key far above those before it, but not so far that the rest lose their weight.
        k.assign(g.full([1, 1, 1, 1], 9 * Math.sqrt(depth)), [0, 0, 70, 0]);
        v.assign(g.full([1, 1, 1, 1], NaN), [0, 1, 80, 1]);
        v.assign(g.full([1, 1, 1, 1], -Infinity), [0, 1, 60, 2]);
        return [plain, q.attention(k, v, given)];
      });
      expect(uses()).to.equal(1);
    });
  }

  it("attend to float32 as float16 with precision half", async function () {
    const { gpu, uses } = await open(this, { attention: 3 }, { precision: "half" });
    const x = gpu.full([1, 1, 20, 8], 1 + 2 ** -12);
    await expectValues(x.attention(x, x), () => 1);
    expect(uses()).to.equal(1);
  });

  it("keep slopes that are too small for float16, with precision half", async function () {
    const { gpu, uses } = await open(this, { tile: 2 }, { precision: "half" });
    const [x, ones] = [gpu.full([32, 32], 1 + 2 ** -12), gpu.ones([32, 32])];
    const loss = (weight) =>
      ones
        .linear(weight)
        .sum()
        .mul(2 ** -30);
    await expectValues(gpu.grad(loss)(x), () => 2 ** -25);
    await expectValues(x.matmul(ones), () => 32);
    expect(uses()).to.be.above(0);
  });

  for (const precision of [undefined, "half"]) {
    it(`round float32 operands only if asked: precision is ${precision}`, async function () {
      const { gpu, uses } = await open(this, { tile: 2 }, { precision });
      const [x, ones] = [gpu.full([32, 32], 1 + 2 ** -12), gpu.ones([32, 32])];
      await expectValues(x.matmul(ones), () => (precision ? 32 : 32 + 2 ** -7));
      await expectValues(ones.cast("int32").mul(2049).matmul(ones.cast("int32")), () => 32 * 2049);
      expect(uses()).to.equal(precision ? 1 : 0);
    });
  }
});
