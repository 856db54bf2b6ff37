// int8 is packed, keeps its sign in every kind of kernel, and comes only when it is asked for.

import { expect } from "chai";
import { openContext } from "../support/contexts.js";
import { throwsCode } from "../support/errors.js";
import { DTYPES } from "./reference/dtypes.js";
import { expectTensor } from "./support/compare.js";
import { cycle, Fill, operand, randomShape, stored } from "./support/operands.js";
import { BINARY } from "./support/operations.js";
import { property } from "./support/property.js";
import { BY_SHAPE, CHOSEN, whenScaled } from "./support/variants.js";

const bytes = (g, random, shape, fill = Fill.full) => operand(g, random, shape, "int8", fill, 1);

describe("tensor int8", () => {
  it("is packed, and an Int8Array stays int32 unless it is asked for", async () => {
    const gpu = await openContext();
    const data = Int8Array.of(-128, -1, 0, 5, 127);
    await expectTensor(gpu.tensor(data), "int32", [5], data);
    for (const given of [data, data.buffer, [...data], Float32Array.from(data)]) {
      const x = gpu.tensor(given, { dtype: "int8" });
      expect([x.dtype, x.buffer.byteLength, await x.data(Int8Array)]).to.deep.equal(["int8", 5, data]);
      expect(await x.format()).to.equal("[-128   -1    0    5  127]");
    }
    throwsCode("out-of-range", () => gpu.tensor([128], { dtype: "int8" }), "int8");
    await expectTensor(gpu.arange(-128, 128, 85, "int8"), "int8", [4], [-128, -43, 42, 127]);
  });

  property("converts to and from every dtype", { cases: 7 }, (g, random, index) => {
    const other = stored(g, random, [37], cycle(DTYPES, index), Fill.full);
    const large = other.dtype.includes("float") ? other.mul(128) : other;
    return [bytes(g, random, randomShape(random)).cast(other.dtype), large.cast("int8")];
  });

  property("promotes with every dtype, or is refused", { cases: 7 }, (g, random, index) =>
    bytes(g, random, [9]).add(stored(g, random, [9], cycle(DTYPES, index))),
  );

  property("wraps in every operation", { cases: 1 }, (g, random) => {
    const [a, b] = [Fill.full, Fill.small].map((fill) => stored(g, random, [1001], "int8", fill));
    const unary = ["neg", "abs", "sign", "square", "relu", "bitwiseNot"].map((name) =>
      a[name]().cast("int32"),
    );
    return [...BINARY.map((name) => a[name](b)), ...unary, a.sub(-100), a.less(-200)];
  });

  property("is reduced, multiplied, ranked and pooled with its sign", { cases: 2 }, (g, random, index) => {
    const x = bytes(g, random, [6, 8 + index]);
    const { values, indices } = x.topk(3);
    const pooled = x.reshape([1, 1, ...x.shape]).maxPool2d(2);
    return [
      x.sum(0),
      x.min(1),
      x.argmax(1),
      x.std(),
      x.cumsum(1),
      x.matmul(x.transpose()),
      values,
      indices,
      pooled,
    ];
  });

  for (const variant of [CHOSEN, ...whenScaled(BY_SHAPE)]) {
    property("is sorted with its sign", { cases: 1, variant }, (g, random) => {
      const [short, long] = [40, 9000].map((length) => stored(g, random, [length], "int8", Fill.full));
      return [short.argsort(), long.sort(0, { descending: random.chance(0.5) })];
    });
  }

  property("is written in part, and serves as indices", { cases: 2 }, (g, random) => {
    const [x, sums] = [stored(g, random, [5, 7], "int8", Fill.full), g.zeros([5, 7], "int32")];
    const indices = g.tensor([-1, 2, 0], { dtype: "int8" });
    x.assign(bytes(g, random, [2, 3]), [1, 2]);
    x.put(indices, bytes(g, random, [5, 3]), 1);
    sums.put(indices, bytes(g, random, [3, 7]), 0, { accumulate: true });
    return [x, x.take(indices), g.concat([x, x], 1), sums];
  });
});
