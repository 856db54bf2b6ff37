// What sync() waits for, and what it does not.

import { expect } from "chai";
import { readU32, u32, u8 } from "../support/bytes.js";
import { openSpied } from "../support/contexts.js";
import { rejectsCode } from "../support/errors.js";
import { Fault, inject } from "../support/faults.js";
import { Gate } from "../support/gates.js";
import { incrementer } from "../support/kernels.js";
import { watch } from "../support/promises.js";

describe("sync", () => {
  let gpu, spy, increment, data;

  beforeEach(async () => {
    ({ gpu, spy } = await openSpied());
    increment = await incrementer(gpu);
    data = gpu.buffer(u32(1));
  });

  it("submits what is pending, and nothing the second time", async () => {
    increment(data);
    const first = gpu.sync();
    expect(spy.count("submit")).to.equal(1);
    await first;
    await gpu.sync();
    expect(spy.count("submit")).to.equal(1);
  });

  it("waits for a read that was queued last, and does not ask the queue", async () => {
    const gate = new Gate(spy);
    const target = u32(0);
    increment(data);
    data.readInto(target);
    const synced = gpu.sync();
    const state = watch(synced);
    await gate.quiet();
    expect(state.settled).to.equal(false);
    gate.open();
    await synced;
    expect([...target]).to.deep.equal([2]);
    expect(spy.count("onSubmittedWorkDone")).to.equal(0);
    expect(spy.count("mapAsync")).to.equal(1);
  });

  it("waits for an earlier read when a later one is mapped first", async () => {
    const gate = new Gate(spy);
    const target = u32(0);
    data.readInto(target);
    await gate.quiet();
    gate.stopHolding();
    data.read();
    const synced = gpu.sync();
    const state = watch(synced);
    await gate.quiet();
    expect(state.settled).to.equal(false);
    gate.open();
    await synced;
    expect([...target]).to.deep.equal([1]);
  });

  const laterWork = {
    write: () => data.write(u32(2)),
    "unaligned write": () => data.write(u8(2), 1),
    upload: () => gpu.buffer(u32(2)),
    copy: () => data.copyTo(gpu.buffer(4)),
    fill: () => data.fill(0),
    dispatch: () => increment(data),
  };
  for (const [name, work] of Object.entries(laterWork)) {
    it(`waits for the queue too when a ${name} follows the read`, async () => {
      const gate = new Gate(spy, ["onSubmittedWorkDone"]);
      const read = data.read();
      work();
      const synced = gpu.sync();
      const state = watch(synced);
      await read;
      await gate.quiet();
      expect(gate.held).to.have.length(1);
      expect(state.settled).to.equal(false);
      gate.open();
      await synced;
    });
  }

  it("waits for a pending read even when the queue is done", async () => {
    const gate = new Gate(spy);
    data.read();
    await gate.quiet();
    gate.stopHolding();
    increment(data);
    const synced = gpu.sync();
    const state = watch(synced);
    await gate.quiet();
    expect(state.settled).to.equal(false);
    gate.open();
    await synced;
  });

  it("waits for the verdict on a submit", async () => {
    const gate = new Gate(spy, ["popErrorScope"]);
    increment(data);
    const synced = gpu.sync();
    const state = watch(synced);
    await gate.quiet();
    expect(state.settled).to.equal(false);
    gate.open();
    await synced;
  });

  it("makes an overlapping call wait for the same work", async () => {
    const gate = new Gate(spy);
    increment(data);
    const syncs = [gpu.sync(), gpu.sync()];
    const states = syncs.map(watch);
    await gate.quiet();
    expect(states).to.deep.equal([{ settled: false }, { settled: false }]);
    gate.open();
    await Promise.all(syncs);
  });

  it("makes an overlapping call wait for the work between the two", async () => {
    const gate = new Gate(spy);
    increment(data);
    const first = gpu.sync();
    await gate.quiet();
    const heldByFirst = [...gate.held];
    increment(data);
    const second = gpu.sync();
    const state = watch(second);
    gate.release(heldByFirst);
    await first;
    await gate.quiet();
    expect(state.settled).to.equal(false);
    gate.open();
    await second;
    expect(await readU32(data)).to.deep.equal([3]);
  });

  it("rejects once for a failed read, which spoils no later read", async () => {
    inject(spy, Fault.mapRejects);
    const read = data.read();
    const syncs = [gpu.sync(), gpu.sync()];
    await Promise.all([read, ...syncs].map((promise) => rejectsCode("validation", promise)));
    await gpu.sync();
    expect(await readU32(data)).to.deep.equal([1]);
  });

  it("reports a failed read that nobody awaits", async () => {
    inject(spy, Fault.mapRejects);
    data.read();
    await new Gate(spy, []).quiet();
    await rejectsCode("validation", gpu.sync());
    await gpu.sync();
  });

  it("rejects when the queue's promise does", async () => {
    inject(spy, Fault.workDoneRejects);
    increment(data);
    await rejectsCode("validation", gpu.sync(), "injected fault");
    await gpu.sync();
  });
});
