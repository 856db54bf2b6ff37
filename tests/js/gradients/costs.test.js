// What gradients cost, in dispatches and in memory.

import { expect } from "chai";
import { range } from "../support/bytes.js";
import { openContext, statsSince } from "../support/contexts.js";
import { host } from "../support/host.js";

/** The labels of the dispatches that `body` makes. */
async function labelsOf(gpu, body) {
  const { entries } = await gpu.profile(body);
  return entries.flatMap(({ label, calls }) => Array(calls).fill(label.split(" ")[0]));
}

describe("gradients", () => {
  // The counts are the same in every host.
  if (host.name !== "node") return;
  let gpu;
  beforeEach(async () => void (gpu = await openContext()));

  it("run each product once, with the activation's gradient in a product's kernel", async () => {
    const [weights, input] = [range(3).map(() => gpu.ones([8, 8]).realize()), gpu.ones([4, 8]).realize()];
    for (const name of ["relu", "gelu"]) {
      const fn = (weights) => weights.reduce((h, w) => h.linear(w)[name](), input).sum();
      const labels = await labelsOf(gpu, () => gpu.valueAndGrad(fn)(weights));
      expect(
        labels.filter((label) => label === "matmul"),
        name,
      ).to.have.length(3 + 3 + 2);
      expect(labels, name).to.have.length.at.most(8 + 3);
    }
  });

  describe("hold", () => {
    const MIB = 1 << 20;
    /** The memory of a recording, which is its peak. It never runs. */
    function peakOf(body) {
      const since = statsSince(gpu);
      const sequence = gpu.record(body);
      const { liveBytes } = since();
      sequence.dispose();
      return liveBytes / MIB;
    }
    const layers = (x, weights) => weights.reduce((h, w) => h.linear(w).relu(), x);
    const make = () => [gpu.ones([1 << 15, 8]).realize(), range(16).map(() => gpu.ones([8, 8]).realize())];

    it("one activation a layer, and with checkpoints one a block and a block's own", () => {
      const [input, weights] = make();
      expect(peakOf(() => gpu.grad((weights) => layers(input, weights).sum())(weights))).to.be.within(
        16,
        18.5,
      );
      const blocks = (weights) =>
        range(4).reduce((h, at) => gpu.checkpoint(layers)(h, weights.slice(4 * at, 4 * at + 4)), input);
      expect(peakOf(() => gpu.grad((weights) => blocks(weights).sum())(weights))).to.be.below(10);
    });

    it("less and less on the way back", () => {
      const [input, weights] = make();
      const since = statsSince(gpu);
      let peak = 0;
      const fn = (weights) => [layers(input, weights).sum(), (peak = since().liveBytes)];
      gpu.scope(() => void gpu.grad(fn)(weights));
      const { liveBytes, pooledBytes } = since();
      expect(liveBytes).to.equal(0);
      // Every buffer that it ever needed is in the pool now.
      expect((pooledBytes - peak) / MIB).to.be.below(3.5);
    });

    it("only a block of attention's scores", async () => {
      const qkv = range(3).map(() => gpu.ones([1, 4, 4096, 4]).realize());
      const fn = ([q, k, v]) => q.attention(k, v, { causal: true }).sum();
      expect(peakOf(() => gpu.grad(fn)(qkv))).to.be.below(256 / 3);
    });
  });
});
