// TensorBridge: tensors by integer id.

import { expect } from "chai";
import { installPython, TensorBridge } from "sluice-gpu/python";
import { openContext, openSpied, statsSince } from "../support/contexts.js";
import { rejectsCode, throwsCode } from "../support/errors.js";

async function open() {
  const gpu = await openContext();
  const bridge = new TensorBridge(gpu);
  return { gpu, bridge, read: async (id) => [...(await bridge.read(id))] };
}

describe("TensorBridge", () => {
  it("computes each operation, from flat or nested data", async () => {
    const { bridge, read } = await open();
    const a = bridge.allocate(Float32Array.of(1, -2, 3, 4, 5, -6), [2, 3]);
    const b = bridge.allocate([[1], [2], [3]]);
    expect(await read(bridge.matmul(a, b, [2, 3], [3, 1]))).to.deep.equal([6, -4]);
    expect(await read(bridge.add(a, bridge.transpose(b), [2, 3]))).to.deep.equal([2, 0, 6, 5, 7, -3]);
    expect(await read(bridge.multiply(a, a, [2, 3]))).to.deep.equal([1, 4, 9, 16, 25, 36]);
    expect(await read(bridge.relu(a, [2, 3]))).to.deep.equal([1, 0, 3, 4, 5, 0]);
    expect(await read(bridge.transpose(a, [2, 3]))).to.deep.equal([1, 4, -2, 5, 3, -6]);
  });

  it("honours the dtype, which is float32 unless given", async () => {
    const { bridge } = await open();
    const big = bridge.allocate([[16777217]], [1, 1], "int32");
    expect(await bridge.read(bridge.add(big, big))).to.deep.equal(Int32Array.of(33554434));
    expect(await bridge.read(bridge.allocate(Int32Array.of(3), [1]))).to.deep.equal(Float32Array.of(3));
    expect(await bridge.read(bridge.allocate([255], [1], "uint8"))).to.deep.equal(Uint8Array.of(255));
    throwsCode("invalid-argument", () => bridge.allocate([1], [1], "float64"), "float64");
    throwsCode("invalid-argument", () => bridge.allocate([1, 2, 3], [2, 2]), "[2, 2]");
  });

  it("moves only the uploads and one read for a long chain, and counts those", async () => {
    const { gpu, bridge, read } = await open();
    const since = statsSince(gpu);
    const one = bridge.allocate([1, 1, 1, 1], [2, 2]);
    let sum = bridge.allocate([0, 1, 2, 3], [2, 2]);
    for (let i = 0; i < 200; i++) {
      const next = bridge.add(sum, one);
      bridge.free(sum);
      sum = next;
    }
    expect(await read(sum)).to.deep.equal([200, 201, 202, 203]);
    expect(await read(bridge.allocate([], [0]))).to.deep.equal([]);
    expect(since()).to.include({ uploadedBytes: 32, downloadedBytes: 16 });
    expect(bridge.getStats()).to.include({
      operations: 200,
      cpuToGpuTransfers: 2,
      gpuToCpuTransfers: 1,
      cachedBuffers: 3,
    });
  });

  it("counts as gpuTime the time with a read pending, once for reads that overlap", async () => {
    const { gpu, spy } = await openSpied();
    const bridge = new TensorBridge(gpu);
    expect(bridge.getStats()).to.include({ gpuTime: 0, avgGpuTime: 0 });
    const id = bridge.relu(bridge.relu(bridge.allocate([1], [1])));
    spy.hook("mapAsync", (proceed) => proceed().then(() => new Promise((done) => setTimeout(done, 60))));
    const start = performance.now();
    await Promise.all([bridge.read(id), bridge.read(id), bridge.read(id)]);
    const { gpuTime, avgGpuTime } = bridge.getStats();
    expect(gpuTime).to.be.within(50, performance.now() - start);
    expect(avgGpuTime).to.equal(gpuTime / 2);
  });

  it("refuses a wrong trailing shape, and keeps nothing of the call", async () => {
    const { gpu, bridge } = await open();
    const a = bridge.allocate([1, 2, 3, 4], [2, 2]);
    for (const call of [
      () => bridge.matmul(a, a, [4]),
      () => bridge.matmul(a, a, [2, 2], [4]),
      () => bridge.add(a, a, [4]),
      () => bridge.multiply(a, a, [4]),
      () => bridge.relu(a, [4]),
      () => bridge.transpose(a, [4]),
    ]) {
      throwsCode("invalid-argument", call, "[2, 2]", "[4]");
    }
    throwsCode("invalid-argument", () => bridge.relu(a, 4), "array");
    expect(bridge.getStats()).to.include({ operations: 0, cachedBuffers: 1 });
    bridge.free(a);
    expect(gpu.stats().liveBytes).to.equal(0);
  });

  it("never reuses an id, and names one that is freed or unknown", async () => {
    const { bridge } = await open();
    const freed = bridge.allocate([1], [1]);
    expect([bridge.free(freed), bridge.free(freed), bridge.free(77)]).to.deep.equal([true, false, false]);
    const cleared = bridge.allocate([2], [1]);
    bridge.clearCache();
    const live = bridge.allocate([3], [1]);
    expect(new Set([freed, cleared, live]).size).to.equal(3);
    throwsCode("disposed", () => bridge.read(freed), `tensor ${freed}`);
    throwsCode("disposed", () => bridge.add(live, cleared), `tensor ${cleared}`);
    for (const id of [77, 0, -1, 1.5, "1", undefined])
      throwsCode("invalid-argument", () => bridge.relu(id), id);
  });

  it("releases its GPU memory in clearCache, but lets a pending read finish", async () => {
    const { gpu, spy } = await openSpied();
    const bridge = new TensorBridge(gpu);
    const a = bridge.allocate(new Float32Array(1 << 18).fill(2), [512, 512]);
    const reading = bridge.read(bridge.multiply(a, a));
    const storage = () => spy.alive("buffer").filter(({ size, usage }) => size >= 1 << 20 && usage & 0x80);
    expect(storage()).to.have.length(2);
    bridge.clearCache();
    expect((await reading).at(-1)).to.equal(4);
    expect([gpu.stats().liveBytes, bridge.getStats().cachedBuffers, storage().length]).to.deep.equal([
      0, 0, 0,
    ]);
  });

  it("says what it and installPython need", async () => {
    throwsCode("invalid-argument", () => new TensorBridge(), "WebGpuContext");
    await rejectsCode(
      "invalid-argument",
      installPython(Promise.resolve({}), await openContext()),
      "loadPyodide",
    );
  });
});
