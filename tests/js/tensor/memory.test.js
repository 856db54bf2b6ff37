// Tensors give their memory back, and long programs run in a bounded amount.

import { expect } from "chai";
import { KiB, MiB } from "../support/bytes.js";
import { openContext, openSpied, statsSince } from "../support/contexts.js";
import { throwsCode } from "../support/errors.js";
import { collectUntil, growWasm, wasmBytes } from "../support/heap.js";
import { expectValues } from "./support/compare.js";
import { TIMEOUT_MS } from "./support/variants.js";

describe("tensor memory", function () {
  this.timeout(TIMEOUT_MS);
  let gpu;

  beforeEach(async () => {
    gpu = await openContext();
  });

  const live = () => gpu.stats().liveBytes;
  const upload = (bytes) => gpu.tensor(new Float32Array(bytes / 4).fill(1));

  /** Applies `step` again and again, and disposes of each result but the last. */
  function iterate(first, rounds, step) {
    let x = first;
    for (let round = 0; round < rounds; round++) {
      const next = step(x);
      x.dispose();
      x = next;
    }
    return x;
  }

  it("dispose and Symbol.dispose free a tensor at once", () => {
    for (const name of ["dispose", Symbol.dispose ?? Symbol.for("Symbol.dispose")]) {
      const x = upload(4 * KiB);
      expect(live()).to.equal(4 * KiB);
      x[name]();
      expect(live()).to.equal(0);
    }
  });

  it("an operand that is disposed lives until its result is computed, and no longer", async () => {
    const x = upload(4 * KiB);
    const y = x.add(x);
    x.dispose();
    gpu.tensor(new Float32Array(KiB).fill(9)).dispose();
    await expectValues(y, () => 2);
    expect(live()).to.equal(4 * KiB);
  });

  it("a scope computes what it returns and frees the rest", async () => {
    let temporary;
    const { results } = gpu.scope(() => {
      temporary = upload(MiB);
      return { results: [temporary.slice([0], [4]).add(1), temporary.slice([0], [4])] };
    });
    expect(live()).to.be.below(KiB);
    throwsCode("disposed", () => temporary.relu());
    await expectValues(gpu.concat(results), [2, 2, 2, 2, 1, 1, 1, 1]);
  });

  it("a tensor's buffer outlives the scope in which it was first asked for", async () => {
    const x = gpu.tensor([1, 2]).add(1);
    gpu.scope(() => void x.buffer.write(Float32Array.of(7)));
    expect([...(await x.buffer.read(Float32Array))]).to.deep.equal([7, 3]);
    await expectValues(x, [7, 3]);
  });

  it("forgotten tensors are collected, computed or not, and spare what a kept one needs", async () => {
    const kept = (() => {
      upload(MiB).exp().realize().buffer.write(Float32Array.of(1));
      upload(MiB).add(1).transpose();
      return upload(KiB).add(1);
    })();
    await collectUntil(() => live() === KiB);
    await expectValues(kept, () => 2);
  });

  it("a chain of 100,000 ops runs in bounded memory, on a few shaders", async () => {
    const before = growWasm(gpu);
    const since = statsSince(gpu);
    await expectValues(
      iterate(gpu.tensor([0, 1, 2]), 100_000, (x) => x.add(1)),
      [100_000, 100_001, 100_002],
    );
    expect(since().pipelinesCreated).to.be.at.most(4);
    expect(since().dispatches).to.be.below(20_000);
    expect(gpu.stats().peakBytes).to.be.below(KiB);
    expect(wasmBytes(gpu) - before).to.be.below(4 * MiB);
  });

  it("a chain of 100,000 ops that nobody disposes is right too", async () => {
    let x = gpu.tensor([0, 1, 2]);
    for (let round = 0; round < 100_000; round++) x = x.add(1);
    await expectValues(x, [100_000, 100_001, 100_002]);
  });

  it("a chain of 20,000 views is right", async () => {
    const turn = (x) => (x.shape[0] === 2 ? x.transpose() : x.reshape([2, 3]));
    // A turn and a reshape permute six elements with a period of four.
    await expectValues(
      iterate(
        gpu.tensor([
          [0, 1, 2],
          [3, 4, 5],
        ]),
        20_000,
        turn,
      ),
      [0, 1, 2, 3, 4, 5],
    );
  });

  it("sixty rounds of an operand used twice do not double the work", async () => {
    const since = statsSince(gpu);
    await expectValues(
      iterate(gpu.tensor([1, -1, 0.5, 2]), 60, (x) => x.mul(x)),
      [1, 1, 0, Infinity],
    );
    await expectValues(
      iterate(
        gpu.tensor([
          [1, 2],
          [0, 1],
        ]),
        60,
        (x) => x.add(x.transpose()),
      ),
      () => 2 ** 60,
    );
    expect(since().dispatches).to.be.at.most(120);
  });

  it("a running total does not keep every disposed term alive", async () => {
    const total = iterate(upload(8 * MiB), 40, (sum) => {
      const term = upload(8 * MiB);
      const next = sum.add(term);
      term.dispose();
      return next;
    });
    await expectValues(total, () => 41);
    expect(gpu.stats().peakBytes).to.be.below(20 * 8 * MiB);
  });

  it("a thousand rounds of matmul, softmax, read and dispose stay flat", async () => {
    const x = gpu.tensor(new Float32Array(64 * 64), { shape: [64, 64] });
    const rounds = async (count) => {
      for (let round = 0; round < count; round++) {
        const y = gpu.scope(() => x.matmul(x).softmax());
        expect((await y.data())[round]).to.equal(1 / 64);
        y.dispose();
      }
    };
    await rounds(20);
    const [since, before] = [statsSince(gpu), growWasm(gpu)];
    await rounds(1000);
    expect(since()).to.include({
      liveBytes: 0,
      peakBytes: 0,
      pooledBytes: 0,
      buffersCreated: 0,
      pipelinesCreated: 0,
    });
    expect(wasmBytes(gpu)).to.equal(before);
  });

  it("disposing of the context destroys the buffers of its tensors", async () => {
    const { gpu, spy } = await openSpied();
    const x = gpu.tensor([[1, 2]]);
    const waiting = x.add(1);
    await x.softmax().topk(1).values.data();
    expect(spy.alive("buffer")).not.to.have.length(0);
    gpu.dispose();
    expect(spy.alive("buffer")).to.have.length(0);
    throwsCode("disposed", () => waiting.realize());
  });
});
