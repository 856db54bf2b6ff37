// Kernels on a device with every optional feature.

import { expect } from "chai";
import { range } from "../support/bytes.js";
import { openContext, openDevice } from "../support/contexts.js";
import { needFeatures, SUBGROUP_MATRIX } from "../support/features.js";

describe("optional features", () => {
  it("leave a float16 product of whole numbers exact", async function () {
    const requiredFeatures = ["shader-f16", "subgroups", SUBGROUP_MATRIX];
    await needFeatures(this, ...requiredFeatures);
    const gpu = await openContext({ device: await openDevice({ requiredFeatures }) });
    const n = 32;
    const [a, b] = [7, 5].map((step) => range(n * n).map((i) => ((i * step) % 61) - 30));
    const half = (values) => gpu.tensor(Float32Array.from(values), { shape: [n, n], dtype: "float16" });
    const dot = (row, column) => range(n).reduce((sum, k) => sum + a[row * n + k] * b[k * n + column], 0);
    const product = await half(a).matmul(half(b)).data();
    expect([...product]).to.deep.equal(range(n * n).map((i) => dot(Math.floor(i / n), i % n)));
  });
});
