// Matrix products whose inner axis is too long for one running float32 sum.

import { expect } from "chai";
import { range } from "../support/bytes.js";
import { expectTensor } from "./support/compare.js";
import { BARRIER_FREE, BY_SHAPE, openVariant, TIMEOUT_MS, whenScaled } from "./support/variants.js";

for (const variant of [BARRIER_FREE, ...whenScaled(BY_SHAPE)]) {
  describe(`long products, ${variant.name}`, function () {
    this.timeout(TIMEOUT_MS);

    it("do not drift", async () => {
      const gpu = await openVariant(variant);
      const k = 2 ** 18;
      const sums = await gpu
        .full([2, k], 0.1)
        .matmul(gpu.ones([k, 3]))
        .data();
      expect(sums).to.have.length(6);
      for (const sum of sums) expect(sum).to.be.closeTo(k / 10, 2);
    });

    for (const k of [2 ** 15, 2 ** 15 + 4099]) {
      it(`pair the right elements over ${k}, in batches, transposed and as vectors`, async () => {
        const gpu = await openVariant(variant);
        // Small whole numbers keep every sum exact.
        const [left, right] = [
          (row, at) => ((at * 7 + row * 3) % 11) - 5,
          (row, at) => (at + row) % (row + 11),
        ];
        const rows = (count, value) =>
          gpu.tensor(
            Float32Array.from(range(count * k), (i) => value(Math.floor(i / k), i % k)),
            { shape: [count, k] },
          );
        const dot = (i, j) => range(k).reduce((sum, at) => sum + left(i, at) * right(j, at), 0);
        const dots = range(4).flatMap((i) => range(3).map((j) => dot(i, j)));
        const [a, b] = [rows(4, left), rows(3, right)];
        const first = (x) => x.slice([0], [1]).reshape([k]);
        await expectTensor(a.linear(b), "float32", [4, 3], dots);
        await expectTensor(a.reshape([2, 2, k]).matmul(b.transpose()), "float32", [2, 2, 3], dots);
        await expectTensor(first(a).matmul(b.transpose().cast("float16")), "float32", [3], dots.slice(0, 3));
        await expectTensor(
          a.matmul(first(b)),
          "float32",
          [4],
          [0, 3, 6, 9].map((at) => dots[at]),
        );
        const batched = a.reshape([4, 1, 1, k]).matmul(b.reshape([3, k, 1]));
        await expectTensor(batched, "float32", [4, 3, 1, 1], dots);
      });
    }
  });
}
