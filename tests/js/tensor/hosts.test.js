// Tensors on the devices that other people have: small, slow and strict ones.

import { expect } from "chai";
import { MiB, range } from "../support/bytes.js";
import { openContext, openDevice, openSpied, statsSince } from "../support/contexts.js";
import { throwsCode } from "../support/errors.js";
import { needLimits } from "../support/features.js";
import { forEach } from "../support/kernels.js";
import { Random } from "../support/random.js";
import { expectValues } from "./support/compare.js";
import { Fill, stored } from "./support/operands.js";
import { expectAgreement } from "./support/property.js";
import { fileWithHeader, streamOf } from "./support/safetensors.js";
import { makeStrict } from "./support/strict.js";
import { BASELINE, COMPATIBLE, openVariant, TIMEOUT_MS } from "./support/variants.js";

/** Each kernel once, with more than one workgroup. */
function tour(g) {
  const random = new Random(1);
  const of = (shape, dtype) => stored(g, random, shape, dtype, Fill.small);
  const [x, cache] = [of([36, 300]), of([5, 7], "float16")];
  cache.put(g.tensor([4, 0], { dtype: "int32" }), of([2, 7]));
  return [
    x.transpose().add(1),
    x.sum(0),
    x.argmax(1),
    x.layerNorm(),
    x.cumsum(1),
    x.topk(3).indices,
    cache,
    of([70, 33])
      .matmul(of([33, 70]))
      .relu(),
    of([2, 300]).linear(x),
    of([1, 3, 9, 9])
      .conv2d(of([4, 3, 3, 3]))
      .maxPool2d(2),
    of([1, 2, 1, 8]).attention(of([1, 1, 300, 8]), of([1, 1, 300, 8])),
  ];
}

describe("tensors on other devices", function () {
  this.timeout(TIMEOUT_MS);

  it("work with 128 threads a workgroup", async () => {
    const gpu = await openVariant(COMPATIBLE);
    expect(gpu.device.limits.maxComputeInvocationsPerWorkgroup).to.equal(128);
    await expectAgreement(gpu, tour);
  });

  it("give the same when every dispatch is cut up", async () => {
    const gpu = await openVariant({ tuning: { barriers: true, effort: 50 } });
    await expectAgreement(gpu, (g) => tour(g).slice(-4));
    expect(gpu.stats().dispatches).to.be.above(10);
  });

  it("cut long work into dispatches that a slow GPU finishes in time", async function () {
    await needLimits(this, { maxStorageBufferBindingSize: 512 * MiB });
    const { gpu, spy } = await openSpied();
    spy.hook("dispatchWorkgroups", () => {});
    const dispatchesOf = (build) => {
      const since = statsSince(gpu);
      gpu.scope(build);
      gpu.flushCommands();
      return since().dispatches;
    };
    const small = gpu.ones([2048]).realize().broadcastTo([2048, 2048]);
    const heads = gpu.ones([64]).realize().broadcastTo([1, 16, 16384, 64]);
    expect(dispatchesOf(() => small.matmul(small))).to.equal(1);
    const deep = gpu.ones([4096]).realize().broadcastTo([30_000, 4096]);
    expect(dispatchesOf(() => deep.transpose().matmul(deep))).to.be.above(3);
    expect(dispatchesOf(() => heads.attention(heads, heads))).to.be.above(3);
  });

  it("are checked by a strict device that does see a load out of bounds", async () => {
    const device = await openDevice();
    const strays = makeStrict(device);
    const gpu = await openContext({ device });
    const shift = await gpu.kernel(
      forEach(
        "out",
        `@group(0) @binding(0) var<storage> given: array<f32>;
         @group(0) @binding(1) var<storage, read_write> out: array<f32>;`,
        "out[i] = given[i + 1];",
      ),
    );
    shift.run({ given: gpu.ones([4]), out: gpu.zeros([4]) }, 4);
    await gpu.sync();
    expect(await strays()).to.equal(1);
  });
});

describe("a tensor file's matrix that is larger than one binding", function () {
  this.timeout(TIMEOUT_MS);
  const [ROWS, COLUMNS] = [8203, 4096];
  const at = (row, column) => (column === row % COLUMNS ? row + 1 : 0);

  function* file() {
    const entry = { dtype: "F32", shape: [ROWS, COLUMNS], data_offsets: [0, ROWS * COLUMNS * 4] };
    yield fileWithHeader({ wte: entry });
    for (const row of range(ROWS)) {
      const values = new Float32Array(COLUMNS);
      values[row % COLUMNS] = row + 1;
      yield new Uint8Array(values.buffer);
    }
  }

  it("loads, serves take and linear, says so to the rest, and is freed", async () => {
    const gpu = await openVariant({ ...BASELINE, tuning: undefined });
    expect(ROWS * COLUMNS * 4).to.be.above(gpu.device.limits.maxStorageBufferBindingSize);
    const wte = (await gpu.loadSafetensors(streamOf(file()))).get("wte");
    expect([wte.shape, wte.dtype]).to.deep.equal([[ROWS, COLUMNS], "float32"]);

    const cases = [
      ["int32", [0, 8191, 8192, 8202, -1, -ROWS, ROWS, -ROWS - 1, -ROWS - 5, -(2 ** 31)]],
      ["uint32", [8200, 2 ** 32 - 1]],
      ["uint8", [255]],
    ];
    for (const [dtype, indices] of cases) {
      const rowOf = (index) => (index >= ROWS || index < -ROWS ? NaN : (index + ROWS) % ROWS);
      const rows = gpu.scope(() => wte.take(gpu.tensor(indices, { dtype })));
      const row = (i) => rowOf(indices[Math.floor(i / COLUMNS)]);
      await expectValues(rows, (i) => at(row(i), i % COLUMNS) + 0 * row(i), dtype);
    }
    const step = gpu.record(() => gpu.ones([1, COLUMNS]).linear(wte, gpu.ones([ROWS])));
    step.submit();
    await expectValues(step.result, (row) => row + 2);

    for (const other of [() => wte.add(1), () => wte.buffer, () => wte.take(gpu.arange(1), 1)])
      throwsCode("limit", other, "maxStorageBufferBindingSize", "linear");
    step.dispose();
    wte.dispose();
    expect(gpu.stats().liveBytes).to.be.below(MiB);
  });
});
