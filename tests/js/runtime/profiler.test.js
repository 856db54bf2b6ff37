// The profiler gives GPU time by label, and never gets in the way of the work.

import { expect } from "chai";
import { range, readU32, u32 } from "../support/bytes.js";
import { openAdopted, openSpied } from "../support/contexts.js";
import { rejectsCode } from "../support/errors.js";
import { Fault, inject } from "../support/faults.js";
import { Usage } from "../support/host.js";
import { incrementer } from "../support/kernels.js";

/** Replaces what the GPU measured: timed dispatch number `i` gets the pair `samples[i]`. */
function fakeTimestamps(spy, samples) {
  const [stamps, slots] = [samples.flat().reverse(), []];
  spy.hook("beginComputePass", (proceed, [descriptor]) => {
    const { beginningOfPassWriteIndex, endOfPassWriteIndex } = descriptor?.timestampWrites ?? {};
    for (const index of [beginningOfPassWriteIndex, endOfPassWriteIndex]) {
      if (index !== undefined) slots[index] = stamps.pop();
    }
    return proceed();
  });
  // A copy stands in for resolving the queries.
  spy.hook("createBuffer", (proceed, [descriptor]) => {
    const { usage } = descriptor;
    return usage & Usage.QUERY_RESOLVE
      ? proceed({ ...descriptor, usage: usage | Usage.COPY_DST })
      : proceed();
  });
  spy.hook("resolveQuerySet", (_, [, first, count, destination, offset], encoder) => {
    const source = spy.device.createBuffer({
      size: 8 * count,
      usage: Usage.COPY_SRC,
      mappedAtCreation: true,
    });
    new BigUint64Array(source.getMappedRange()).set(slots.slice(first, first + count));
    source.unmap();
    encoder.copyBufferToBuffer(source, 0, destination, offset, 8 * count);
  });
}

const callsByLabel = ({ entries }) => new Map(entries.map(({ label, calls }) => [label, calls]));
const totalCalls = ({ entries }) => entries.reduce((sum, { calls }) => sum + calls, 0);

describe("a profile", () => {
  let gpu, spy, light, heavy, data;

  beforeEach(async () => {
    ({ gpu, spy } = await openSpied());
    light = await incrementer(gpu, { label: "light" });
    heavy = await incrementer(gpu, { label: "heavy" });
    data = gpu.buffer(u32(0));
  });

  it("counts the dispatches of its body by label, and no others", async () => {
    light(data);
    const pending = gpu.profile(() => [light, heavy, light].forEach((run) => run(data)));
    heavy(data);
    const profile = await pending;
    expect(profile).to.include({ available: true, dropped: 0 });
    expect(Object.fromEntries(callsByLabel(profile))).to.deep.equal({ light: 2, heavy: 1 });
    expect(await readU32(data)).to.deep.equal([5]);
  });

  it("measures real work as taking time", async () => {
    const large = gpu.buffer(4 * 4_000_000);
    const { totalMs } = await gpu.profile(() => range(8).forEach(() => heavy(large)));
    expect(totalMs).to.be.above(0);
  });

  it("runs its body at once, in program order", async () => {
    const pending = gpu.profile(() => light(data));
    expect(await readU32(data)).to.deep.equal([1]);
    expect(totalCalls(await pending)).to.equal(1);
  });

  it("follows an async body across its reads", async () => {
    const profile = await gpu.profile(async () => {
      light(data, 2);
      const [count] = await readU32(data);
      for (let round = 0; round < count; round++) heavy(data);
    });
    expect(Object.fromEntries(callsByLabel(profile))).to.deep.equal({ light: 1, heavy: 2 });
  });

  it("times each replay of a sequence", async () => {
    const sequence = gpu.record(() => [light, heavy, heavy].forEach((run) => run(data)));
    const profile = await gpu.profile(() => range(2).forEach(() => sequence.submit()));
    expect(Object.fromEntries(callsByLabel(profile))).to.deep.equal({ light: 2, heavy: 4 });
    expect(await readU32(data)).to.deep.equal([6]);
  });

  it("adds up durations as integers, slowest label first", async () => {
    const base = 2n ** 60n;
    fakeTimestamps(spy, [
      [base, base + 1000n],
      [base + 2000n, base + 1_002_000n],
      [base + 2_000_000n, base + 4_000_000n],
    ]);
    const profile = await gpu.profile(() => [light, heavy, heavy].forEach((run) => run(data)));
    expect(profile.entries).to.deep.equal([
      { label: "heavy", calls: 2, ms: 3 },
      { label: "light", calls: 1, ms: 0.001 },
    ]);
    expect(profile.totalMs).to.be.closeTo(3.001, 1e-12);
    expect(String(profile)).to.match(/\b3\.0+ .* 2 +heavy\n.*\b0\.001 .* 1 +light/);

    const { traceEvents } = JSON.parse(JSON.stringify(profile.toChromeTrace()));
    const spans = traceEvents.filter(({ ph }) => ph === "X");
    expect(spans.map(({ name, ts, dur }) => [name, ts - spans[0].ts, dur])).to.deep.equal([
      ["light", 0, 1],
      ["heavy", 2, 1000],
      ["heavy", 2000, 2000],
    ]);
  });

  it("drops a sample that runs backwards, and keeps one of no duration", async () => {
    fakeTimestamps(spy, [
      [1000n, 400n],
      [5000n, 5000n],
    ]);
    const profile = await gpu.profile(() => [light, heavy].forEach((run) => run(data)));
    expect(profile).to.include({ dropped: 1, totalMs: 0 });
    expect(callsByLabel(profile).get("heavy")).to.equal(1);
  });

  it("takes any label", async () => {
    const labels = ["__proto__", "constructor", 'a "quoted"\nline', "幅🌊"];
    const kernels = await Promise.all(labels.map((label) => incrementer(gpu, { label })));
    const profile = await gpu.profile(() => kernels.forEach((run) => run(data)));
    expect([...callsByLabel(profile)]).to.have.deep.members(labels.map((label) => [label, 1]));
    expect(profile.toChromeTrace().traceEvents.map(({ name }) => name)).to.include.members(labels);
    expect(String(profile)).to.include("__proto__");
  });

  for (const [count, maxBatch] of [
    [2049, 100_000],
    [5000, undefined],
  ]) {
    it(`records ${count} dispatches, more than one query set holds`, async () => {
      const { gpu, spy } = await openSpied({ maxBatch });
      const [increment, counter] = [await incrementer(gpu), gpu.buffer(u32(0))];
      fakeTimestamps(
        spy,
        range(count).map((i) => [1n, BigInt(1 + i)]),
      );
      const profile = await gpu.profile(() => range(count).forEach(() => increment(counter)));
      expect([totalCalls(profile), profile.dropped]).to.deep.equal([count, 0]);
      expect(profile.totalMs).to.be.closeTo((count * (count - 1)) / 2e6, 1e-9);
      expect(await readU32(counter)).to.deep.equal([count]);
      expect(spy.alive("querySet")).to.have.length(1);
    });
  }

  it("leaves one query set alive after 100 profiles, and no more buffers than after one", async () => {
    await gpu.profile(() => light(data));
    const buffers = spy.alive("buffer").length;
    for (let round = 0; round < 99; round++)
      expect(totalCalls(await gpu.profile(() => light(data)))).to.equal(1);
    expect(spy.alive("querySet")).to.have.length(1);
    expect(spy.alive("buffer")).to.have.length(buffers);
  });

  it("keeps apart the results of profiles that are pending together", async () => {
    const profiles = await Promise.all(
      [1, 2, 3].map((count) => gpu.profile(() => range(count).forEach(() => light(data)))),
    );
    expect(profiles.map(totalCalls)).to.deep.equal([1, 2, 3]);
  });

  it("is empty for a body that dispatches nothing", async () => {
    const profile = await gpu.profile(() => {});
    expect(profile).to.deep.include({ available: true, entries: [], totalMs: 0, dropped: 0 });
  });

  it("costs nothing before it or after it", async () => {
    const passes = spy.log("beginComputePass");
    const expectUntimed = async () => {
      spy.reset();
      passes.length = 0;
      range(10).forEach(() => light(data));
      await data.read();
      expect(passes.map(([descriptor]) => descriptor?.timestampWrites)).to.deep.equal([undefined]);
      expect(spy.count("resolveQuerySet")).to.equal(0);
    };
    await expectUntimed();
    expect(spy.alive("querySet")).to.have.length(0);
    await gpu.profile(() => light(data));
    await expectUntimed();
  });

  it("rejects with its body's error, keeps the work, and ends", async () => {
    const failure = new Error("from the body");
    const fail = () => {
      light(data);
      throw failure;
    };
    for (const body of [fail, async () => fail()]) {
      expect(await gpu.profile(body).catch((error) => error)).to.equal(failure);
    }
    await rejectsCode("invalid-argument", gpu.profile(1));
    expect(totalCalls(await gpu.profile(() => heavy(data)))).to.equal(1);
    expect(await readU32(data)).to.deep.equal([3]);
  });

  it("is unavailable on a device without timestamps, where the work still runs", async () => {
    const { gpu } = await openAdopted();
    const [increment, counter] = [await incrementer(gpu), gpu.buffer(4)];
    const profile = await gpu.profile(() => increment(counter));
    expect(profile).to.deep.include({ available: false, entries: [], totalMs: 0 });
    expect(String(profile)).to.match(/unavailable|not available/i);
    expect(await readU32(counter)).to.deep.equal([1]);
  });

  for (const name of ["querySetThrows", "querySetOutOfMemory"]) {
    it(`is unavailable when ${name} strikes, and the work still runs`, async () => {
      inject(spy, Fault[name]);
      let read;
      const profile = await gpu.profile(() => {
        light(data);
        read = readU32(data);
      });
      expect(profile.available).to.equal(false);
      expect(await read).to.deep.equal([1]);
      await gpu.sync();
    });
  }
});
