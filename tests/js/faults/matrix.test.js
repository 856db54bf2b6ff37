// Each fault, at each call of the workload that it can strike.

import { expect } from "chai";
import { expectBytes, KiB, MiB, pattern, range } from "../support/bytes.js";
import { openContext, openDevice } from "../support/contexts.js";
import { expectError } from "../support/errors.js";
import { Fault, inject } from "../support/faults.js";
import { Gate } from "../support/gates.js";
import { Usage } from "../support/host.js";
import { incrementer, scaler } from "../support/kernels.js";
import { Spy } from "../support/spy.js";
import { runWorkload, SAMPLE } from "./workload.js";

/** The code that a fault must give. One that only strikes the profiler must give none. */
const CODES = {
  outOfMemory: "out-of-memory",
  textureOutOfMemory: "out-of-memory",
  textureThrows: "validation",
  bindGroupThrows: "validation",
  writeThrows: "validation",
  mappedRangeThrows: "validation",
  finishThrows: "validation",
  submitThrows: "validation",
  submitDropped: "validation",
  mapRejects: "validation",
  mapOutOfMemory: "out-of-memory",
  workDoneRejects: "validation",
  querySetThrows: undefined,
  querySetOutOfMemory: undefined,
  deviceLost: "device-lost",
};

const openSpy = async () => new Spy(await openDevice({ requiredFeatures: ["timestamp-query"] }));

// The uniform arena, the probe, and what the profiler resolves its queries into.
const isFixture = ({ size, usage }) => size === MiB || size === 4 || usage & Usage.QUERY_RESOLVE;

function expectTidy(gpu, spy) {
  const alive = spy.alive("buffer");
  const pooled = alive.filter((item) => !isFixture(item)).reduce((sum, { size }) => sum + size, 0);
  const texels = spy.alive("texture").reduce((sum, { size: [width, height] }) => sum + width * height, 0);
  expect(spy.scopes, "open error scopes").to.deep.equal([]);
  expect(
    alive.filter(({ object }) => object.mapState !== "unmapped"),
    "mapped",
  ).to.deep.equal([]);
  expect(alive.filter(isFixture).length, "fixtures").to.be.at.most(3);
  expect(gpu.stats()).to.include({ liveBytes: 0, pooledBytes: pooled + 4 * texels });
}

/** A buffer that went back to the pool twice would now be handed to two users. */
async function expectNoSharing(gpu) {
  const data = [8, KiB, 8 * KiB].flatMap((size) => range(12).map((salt) => pattern(size, salt)));
  const buffers = data.map((bytes) => gpu.buffer(bytes));
  const results = await Promise.all(buffers.map((buffer) => buffer.read()));
  results.forEach((bytes, i) => expectBytes(bytes, data[i]));
  for (const buffer of buffers) buffer.dispose();
}

/**
 * Resolves to the spy of a live device, which the next case can use, as devices are slow to make.
 * It resolves to nothing when the workload makes too few calls for the fault to strike.
 */
async function survives(name, call, firstSpy) {
  const [losses, spies] = [[], [firstSpy]];
  const gpu = await openContext({ device: spies[0].device, onLost: (info) => losses.push(info) });
  const [increment, scale, sample] = await Promise.all([incrementer(gpu), scaler(gpu), gpu.kernel(SAMPLE)]);

  const injection = inject(spies[0], Fault[name], call);
  const { errors, profiled } = await runWorkload(gpu, { increment, scale, sample }, 1);
  injection.remove();
  if (!injection.struck) {
    expect({ errors, profiled }).to.deep.equal({ errors: [], profiled: true });
    return undefined;
  }

  if (CODES[name]) errors.forEach((error) => expectError(error, CODES[name]));
  else expect(errors).to.deep.equal([]);
  // A trap is an exception like any other, so it could be caught and passed on as a GPU failure.
  for (const { message } of errors) expect(message).not.to.include("unreachable");
  expect(errors.length > 0 || !profiled, "the fault was reported").to.equal(true);

  if (name === "deviceLost") {
    await spies[0].device.lost;
    spies.push(await openSpy());
    await gpu.recover({ device: spies[1].device });
  }
  expect(losses).to.have.length(spies.length - 1);
  const spy = spies.at(-1);
  await new Gate(spy, []).quiet();
  expectTidy(gpu, spy);
  for (const suspect of injection.suspects) {
    expect(spy.recordOf(suspect).destroyed, "destructions of the suspect").to.equal(1);
  }

  expect(await runWorkload(gpu, { increment, scale, sample }, 2)).to.deep.equal({
    errors: [],
    profiled: true,
  });
  await expectNoSharing(gpu);
  expectTidy(gpu, spy);

  gpu.dispose();
  const created = spies.flatMap((each) => each.created.splice(0));
  expect(
    created.filter(({ destroyed }) => destroyed !== 1),
    "not destroyed once",
  ).to.deep.equal([]);
  return spy;
}

describe("the fault matrix", () => {
  for (const name of Object.keys(CODES)) {
    it(`gives right bytes or the right error when ${name} strikes any call`, async function () {
      this.timeout(5 * this.timeout());
      let call = 0;
      try {
        for (let spy = await openSpy(); (spy = await survives(name, call, spy));) call += 1;
      } catch (error) {
        error.message = `at call ${call}: ${error.message}`;
        throw error;
      }
      expect(call, "calls struck").to.be.above(0);
    });
  }
});
