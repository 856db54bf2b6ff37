// What tensor programs cost, in counts: dispatches, submits, copies, allocations and compilations.

import { expect } from "chai";
import { KiB, range } from "../support/bytes.js";
import { openSpied, statsSince } from "../support/contexts.js";
import { countWaits } from "../support/gates.js";
import { expectValues } from "./support/compare.js";
import {
  ATTENTIONS,
  BARRIER_FREE,
  BY_SHAPE,
  openVariant,
  TIMEOUT_MS,
  whenScaled,
} from "./support/variants.js";

/** What it takes to compute the tensor that `build` gives. */
function costOf(gpu, build) {
  gpu.flushCommands();
  const since = statsSince(gpu);
  const result = gpu.scope(build);
  gpu.flushCommands();
  return { ...since(), result };
}

describe("tensor fusion", function () {
  this.timeout(TIMEOUT_MS);

  for (const variant of [BARRIER_FREE, ...whenScaled(BY_SHAPE)]) {
    describe(variant.name, () => {
      let gpu;

      beforeEach(async () => {
        gpu = await openVariant(variant);
      });

      const filled = (shape, value = 1, dtype) => gpu.full(shape, value, dtype).realize();

      async function expectOneDispatch(build, value) {
        const { dispatches, result } = costOf(gpu, build);
        expect(dispatches, String(build)).to.equal(1);
        await expectValues(result, () => value, String(build));
      }

      it("a chain of element-wise ops and views is one dispatch", async () => {
        const [x, y, row] = [filled([6, 10], 2), filled([10, 6], 3, "float16"), filled([10], 4, "uint8")];
        await expectOneDispatch(() => x.mul(x).add(1).relu().neg().abs(), 5);
        await expectOneDispatch(() => x.add(y.transpose()).mul(row).slice([1, 2], [5, 9]).sub(1), 19);
        await expectOneDispatch(
          () => x.add(1).reshape([3, 20]).transpose().broadcastTo([2, 20, 3]).cast("int32"),
          3,
        );
        await expectOneDispatch(() => gpu.where(x.greater(row), x, gpu.ones([6, 1])).clamp(0, 5), 1);
      });

      it("nothing runs for an op that is never needed", () => {
        const x = filled([8, 8]);
        expect(costOf(gpu, () => void x.transpose().matmul(x).exp()).dispatches).to.equal(0);
      });

      it("bias, activation and residual join the matmul before them", async () => {
        for (const rows of [[1], [70], [2, 35]]) {
          const [x, weight, bias, residual] = [
            filled([...rows, 24]),
            filled([40, 24]),
            filled([40], 2),
            filled([...rows, 40], 3),
          ];
          await expectOneDispatch(() => x.linear(weight, bias).relu().add(residual), 29);
          await expectOneDispatch(() => residual.add(x.matmul(weight.transpose()).add(bias).gelu()), 29);
        }
      });

      it("a transposed or half operand of a matmul is not copied", async () => {
        const [a, b, half] = [filled([24, 40]), filled([36, 24]), filled([36, 24], 1, "bfloat16")];
        await expectOneDispatch(() => a.transpose().matmul(b.transpose()), 24);
        await expectOneDispatch(() => b.linear(half), 24);
        const heads = filled([2, 10, 3, 8]);
        await expectOneDispatch(() => heads.transpose([0, 2, 1, 3]).matmul(heads.transpose([0, 2, 3, 1])), 8);
      });

      it("softmax and the norms are one dispatch, with half weights too", async () => {
        const [x, weight, bias] = [
          filled([5, 32], 0),
          filled([32], 1, "float16"),
          filled([32], 3, "bfloat16"),
        ];
        await expectOneDispatch(() => x.softmax(), 1 / 32);
        await expectOneDispatch(() => x.layerNorm(weight, bias), 3);
        await expectOneDispatch(() => x.rmsNorm(weight), 0);
      });

      it("a matmul that many results need is not repeated for each", async () => {
        const x = filled([16, 16]);
        const { entries } = await gpu.profile(() => {
          const product = x.matmul(x);
          return Promise.all(range(5).map((i) => product.add(i).data()));
        });
        const calls = entries.filter(({ label }) => /matmul/.test(label)).map((entry) => entry.calls);
        // The first result cannot know of the others, and takes the matmul into its own kernel.
        expect(calls).to.be.deep.oneOf([[1], [2]]);
      });

      it("new scalars compile nothing", async () => {
        const x = filled([5], 1);
        const run = (value) =>
          expectValues(
            x
              .mul(value)
              .add(value + 1)
              .clamp(-value, 1e6)
              .add(gpu.full([5], value)),
            () => 3 * value + 1,
          );
        await run(7);
        const since = statsSince(gpu);
        for (const value of range(40)) await run(8 + value / 4);
        expect(since().pipelinesCreated).to.equal(0);
      });

      it("a growing sequence soon stops compiling", async () => {
        const [weight, frequencies, cache] = [filled([16, 16]), filled([4]), filled([1, 2, 128, 8])];
        const step = (length) =>
          gpu.scope(() => {
            const x = weight
              .take(gpu.zeros([length], "int32"))
              .rmsNorm()
              .linear(weight)
              .silu();
            const q = x
              .reshape([1, length, 2, 8])
              .transpose([0, 2, 1, 3])
              .rope(gpu.arange(length), frequencies);
            cache.assign(q.slice([0, 0, -1]), [0, 0, length]);
            const keys = cache.slice([], [1, 2, length]);
            gpu
              .concat([q.attention(keys, keys, { causal: true }), q], 2)
              .softmax(2)
              .sum(2)
              .argmax()
              .realize();
          });
        for (let length = 65; length < 81; length++) step(length);
        const since = statsSince(gpu);
        for (let length = 81; length < 97; length++) step(length);
        await gpu.sync();
        expect(since().dispatches).to.be.above(16);
        expect(since().pipelinesCreated).to.equal(0);
      });
    });
  }

  for (const variant of [BARRIER_FREE, ...ATTENTIONS]) {
    it(`attention allocates no score matrix, ${variant.name}`, async () => {
      const gpu = await openVariant(variant);
      const [q, k] = [64, 1024].map((length) => gpu.ones([1, 1, length, 4]).realize());
      const held = () => gpu.stats().peakBytes + gpu.stats().pooledBytes;
      const before = held();
      const result = q.attention(k, k, { causal: true }).realize();
      await gpu.sync();
      // The scores would take 256 KiB.
      expect(held() - before).to.be.below(64 * KiB);
      await expectValues(result.greater(0.99), () => 1);
    });
  }

  it("a hundred ops and a read are one submit and one wait, and bring back only the result", async () => {
    const { gpu, spy } = await openSpied();
    const since = statsSince(gpu);
    const { waits, result } = await countWaits(spy, () => {
      let x = gpu.tensor([
        [1, 0],
        [0, 1],
      ]);
      const identity = x;
      for (let round = 0; round < 50; round++) x = x.matmul(identity).add(1);
      return x.sum().item();
    });
    expect({ result, waits, ...since() }).to.include({
      result: 202,
      waits: 1,
      submits: 1,
      downloadedBytes: 4,
    });
  });

  it("no op reads anything back", async () => {
    const gpu = await openVariant(BARRIER_FREE, { allowReadback: false });
    const x = gpu.rand([1, 2, 4, 4]);
    const { indices } = x.topk(2);
    x.put(indices.reshape([-1]).slice([0], [2]), x.take(gpu.arange(2), 3), 3);
    x.attention(x, x, { keyLength: x.argmax() }).cumsum(0).maxPool2d(2).realize();
    await gpu.sync();
    expect(gpu.stats()).to.include({ downloadedBytes: 0 });
    expect(gpu.stats().dispatches).to.be.above(4);
  });
});
