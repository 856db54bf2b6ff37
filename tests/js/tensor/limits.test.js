// Tensors at the edges of what a device with the default limits can dispatch and bind, and empty ones.

import { expect } from "chai";
import { range } from "../support/bytes.js";
import { throwsCode } from "../support/errors.js";
import { expectTensor, expectValues } from "./support/compare.js";
import {
  BARRIER_FREE,
  BASELINE,
  BY_SHAPE,
  LANES,
  openVariant,
  SCALE,
  TILES,
  TIMEOUT_MS,
  whenScaled,
} from "./support/variants.js";

const MOST_GROUPS = 65_535;

describe("tensor limits", function () {
  this.timeout(TIMEOUT_MS);
  let gpu;

  beforeEach(async () => {
    gpu = await openVariant(BASELINE);
  });

  for (const size of [MOST_GROUPS * 64 + 1, MOST_GROUPS * 256 + 1]) {
    it(`an op reaches the last of ${size} elements`, async () => {
      await expectValues(gpu.tensor(new Float32Array(size).fill(1)).relu(), () => 1);
      await expectValues(gpu.arange(size).cast("uint8"), (i) => i & 255);
    });
  }

  it("a constant from outside a recording counts among the buffers that a kernel binds", async () => {
    const [weight, table] = [gpu.ones([2]), gpu.full([2], 5)];
    const terms = range(7).map(() => gpu.tensor(Int32Array.of(0, 0)));
    const sequence = gpu.record(() => {
      const sum = () => terms.reduce((a, b) => a.add(b));
      return [sum().layerNorm(weight), table.take(sum())];
    });
    sequence.submit();
    await expectValues(sequence.result[0], [0, 0]);
    await expectValues(sequence.result[1], [5, 5]);
  });

  it("a kernel's second result counts among the buffers that it binds", async () => {
    const gpu = await openVariant(BASELINE);
    const size = 100_000;
    const parts = range(7).map(() => gpu.arange(size).realize());
    const sum = () => parts.reduce((a, b) => a.add(b));
    await expectValues(sum().argmax(), [size - 1]);
    await expectValues(sum().topk(2).indices, [size - 1, size - 2]);
    const keyLength = range(4)
      .map(() => gpu.ones([1], "int32").realize())
      .reduce((a, b) => a.add(b));
    const [q, k] = [1, 8192].map((length) => gpu.ones([1, 1, length, 4]));
    await expectValues(q.attention(k, k, { keyLength }), [1, 1, 1, 1]);
  });

  it("pooling takes no time over its padding", async () => {
    const image = gpu.tensor([-4, -2, -3, -5], { shape: [1, 1, 2, 2] });
    await expectValues(image.maxPool2d(2 ** 30, { padding: 2 ** 29 }), [-2]);
  });

  it("sums along very long rows do not drift", async () => {
    const length = 2 ** 18;
    const tenths = gpu.full([length], 0.1);
    const first = (x) => x.slice([0], [1]).item();
    expect(await tenths.matmul(gpu.ones([length])).item()).to.be.closeTo(length / 10, 0.5);
    expect(await first(tenths.layerNorm(gpu.ones([length]), tenths))).to.be.closeTo(0.1, 1e-3);
    expect(await first(tenths.rmsNorm(gpu.full([length], 2), 0))).to.be.closeTo(2, 1e-4);
    const scores = gpu.arange(length).greater(0).mul(Math.log(0.1));
    expect((await first(scores.softmax())) * (0.9 + length / 10)).to.be.closeTo(1, 1e-4);
  });

  it("long dot products keep their batches and their dtype", async () => {
    const length = 2 ** 15 + 1;
    const rows = gpu.tensor(Uint8Array.of(100, 200), { shape: [2, 1, 1] }).broadcastTo([2, 1, length]);
    const sums = [300 * length, 600 * length];
    await expectTensor(rows.matmul(gpu.full([length, 1], 3, "uint8")), "int32", [2, 1, 1], sums);
    await expectTensor(rows.linear(gpu.full([1, length], 3, "uint8")), "int32", [2, 1, 1], sums);
  });

  it("a tensor too large to bind is refused at the call, also as the result of small ones", async () => {
    const pending = gpu.tensor([1]).add(1).realize();
    const limit = gpu.device.limits.maxStorageBufferBindingSize;
    const [column, row] = [gpu.ones([5793, 1]), gpu.ones([1, 5793])];
    for (const call of [
      () => gpu.ones([limit / 4 + 1]).add(1),
      () => column.add(row),
      () => column.matmul(row),
      () => row.take(gpu.zeros([5793], "int32")),
      () => gpu.zeros([limit / 4 + 1], "uint8").cast("float32"),
      () => gpu.concat([gpu.ones([limit / 4]), gpu.ones([1])]),
    ]) {
      throwsCode("limit", call, limit);
    }
    await expectValues(pending, [2]);
  });

  it("more than 8 axes or 2^31 - 1 elements are refused", () => {
    const eight = gpu.ones(Array(8).fill(1));
    throwsCode("limit", () => gpu.ones(Array(9).fill(1)), 8);
    throwsCode("limit", () => eight.reshape(Array(9).fill(1)), 8);
    throwsCode("limit", () => eight.take(gpu.zeros([1, 1], "int32")), 8);
    throwsCode("limit", () => gpu.zeros([65536, 65536], "uint8"));
    throwsCode("limit", () => gpu.ones([1]).broadcastTo([2 ** 16, 2 ** 16, 4]));
  });

  it("array() refuses more rows than the JS heap could hold", async () => {
    const empty = gpu.zeros([2 ** 31 - 1, 0]);
    throwsCode("limit", () => empty.array(), 2 ** 24);
    expect(await empty.data()).to.have.length(0);
    expect(await gpu.zeros([2, 0, 2 ** 25, 3]).array()).to.deep.equal([[], []]);
  });

  it("an expression and a concat may have more inputs than a shader can bind", async () => {
    const parts = range(40).map((i) => gpu.tensor([i]));
    await expectValues(gpu.concat(parts.slice(0, 12)), range(12));
    await expectValues(
      parts.reduce((a, b) => a.add(b)),
      [780],
    );
    const tree = (list) =>
      list.length === 1
        ? list[0]
        : tree(list.slice(0, list.length >> 1)).add(tree(list.slice(list.length >> 1)));
    await expectValues(tree(parts), [780]);
    await expectValues(tree(parts.slice(0, 8)).sum(), [28]);
    await expectValues(
      tree(parts.slice(0, 7))
        .reshape([1, 1])
        .matmul(tree(parts.slice(7, 14))),
      [21 * 70],
    );
    await expectValues(
      parts.reduce((a, b) => a.add(b), gpu.tensor([[2]]).matmul(gpu.tensor([[3]]))),
      [786],
    );
    parts[0].put(gpu.tensor(Int32Array.of(0)), tree(parts.slice(1, 9)));
    parts[1].assign(tree(parts.slice(2, 10)), [0]);
    await expectValues(gpu.concat(parts.slice(0, 2)), [36, 44]);
  });

  it("empty tensors follow NumPy, over old values in the pool", async () => {
    gpu.tensor([7, 7, 7, 7, 7, 7]).dispose();
    await expectTensor(gpu.ones([2, 0]).matmul(gpu.ones([0, 3])), "float32", [2, 3], [0, 0, 0, 0, 0, 0]);
    await expectValues(gpu.ones([2, 0]).linear(gpu.ones([2, 0]), gpu.tensor([1, 2])), [1, 2, 1, 2]);
    await expectTensor(gpu.ones([2, 0]).add(gpu.ones([2, 1])), "float32", [2, 0], []);
    await expectTensor(gpu.tensor([]).sum(), "float32", [], [0]);
    await expectValues(gpu.ones([2, 0]).mean(1), [NaN, NaN]);
    await expectTensor(gpu.ones([0, 3]).max(1), "float32", [0], []);
    await expectValues(gpu.tensor([]).take(gpu.zeros([2], "int32")), [NaN, NaN]);
    await expectTensor(gpu.tensor([1, 2, 3]).slice([2], [1]), "float32", [0], []);
    await expectValues(gpu.ones([1, 0, 2, 2]).conv2d(gpu.ones([1, 0, 2, 2]), gpu.tensor([5])), [5]);
  });
});

describe("tensor grids of more than 65,535 workgroups", function () {
  this.timeout(TIMEOUT_MS);
  const ROWS = MOST_GROUPS + 70;
  // Barriers make a workgroup a row too slow on a software adapter.
  const variants = [BARRIER_FREE, ...whenScaled(BY_SHAPE, LANES.at(-1), TILES[0])];

  for (const variant of variants) {
    it(`every row is reduced, normalised, ranked and attended, ${variant.name}`, async () => {
      const gpu = await openVariant(variant);
      const data = new Float32Array(4 * ROWS);
      for (let row = 0; row < ROWS; row++) data[4 * row + (row % 3)] = 200 + row;
      const x = gpu.tensor(data, { shape: [ROWS, 4] });
      const hot = (i) => Number(data[i] > 0);
      await expectValues(x.sum(1), (row) => 200 + row);
      await expectValues(x.argmax(1), (row) => row % 3);
      await expectValues(x.topk(1).indices, (row) => row % 3);
      await expectValues(x.cumsum(1).slice([0, 3]), (row) => 200 + row);
      await expectValues(x.softmax(), hot);
      await expectValues(x.layerNorm().greater(1), hot);
      await expectValues(x.rmsNorm().greater(1), hot);
      const [heads, matrices] = [x.reshape([ROWS, 1, 1, 4]), x.reshape([ROWS, 2, 2])];
      await expectValues(gpu.zeros(heads.shape).attention(heads, heads), data);
      await expectValues(
        matrices.matmul(
          gpu
            .tensor([
              [1, 0],
              [0, 1],
            ])
            .broadcastTo(matrices.shape)
            .realize(),
        ),
        data,
      );
      await expectValues(x.reshape([ROWS, 1, 2, 2]).conv2d(gpu.ones([1, 1, 2, 2])), (row) => 200 + row);
    });

    it(`long tensors are gathered, scattered, pooled and multiplied, ${variant.name}`, async () => {
      const gpu = await openVariant(variant);
      const size = ROWS * (SCALE > 1 ? 256 : 64);
      const up = gpu.arange(size).realize();
      const down = gpu.arange(size - 1, -1, -1).realize();
      const falling = (i) => size - 1 - i;
      await expectValues(up.take(down), falling);
      await expectValues(down.reshape([1, 1, 2, size / 2]).maxPool2d([2, 1]), falling);
      await expectValues(down.argmin(), [size - 1]);
      await expectValues(
        down
          .cast("uint8")
          .cast("float32")
          .reshape([size, 1])
          .matmul(gpu.tensor([[2]])),
        (i) => 2 * (falling(i) & 255),
      );
      up.put(down, up);
      await expectValues(up, falling);
      expect(await gpu.ones([size], "uint8").realize().sum().item()).to.equal(size);
    });
  }
});
