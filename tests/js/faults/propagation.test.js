// A failure follows the data: what it spoiled, and what came from that, rejects on read.

import { expect } from "chai";
import { KiB, pattern, readU32, u32, u8 } from "../support/bytes.js";
import { openSpied } from "../support/contexts.js";
import { rejectsCode, throwsCode } from "../support/errors.js";
import { Fault, inject } from "../support/faults.js";
import { Gate } from "../support/gates.js";
import { expectWorking, INCREMENT, incrementer, scaler } from "../support/kernels.js";
import { watch } from "../support/promises.js";

describe("a failure", () => {
  let gpu, spy, increment, scale, input, spoiled;

  beforeEach(async () => {
    ({ gpu, spy } = await openSpied());
    [increment, scale] = await Promise.all([incrementer(gpu), scaler(gpu)]);
    [input, spoiled] = [gpu.buffer(u32(1, 2, 3)), gpu.buffer(u32(7, 7, 7))];
    await gpu.sync();
  });

  /** Submits a batch that should have written `spoiled`. Its verdict is not in yet. */
  function dropBatch() {
    inject(spy, Fault.submitDropped);
    scale(input, spoiled, 2);
    gpu.flushCommands();
  }

  const verdicts = () => new Gate(spy, []).quiet();

  it("rejects each read of what the batch should have written, and no other", async () => {
    dropBatch();
    await rejectsCode("validation", spoiled.read());
    const target = u32(5);
    await rejectsCode("validation", spoiled.readInto(target));
    expect([[...target], await readU32(input)]).to.deep.equal([[5], [1, 2, 3]]);
  });

  it("never shows the bytes that were left in the read staging", async () => {
    await spoiled.read();
    inject(spy, Fault.submitDropped);
    await rejectsCode("validation", input.read());
    expect(await readU32(input)).to.deep.equal([1, 2, 3]);
  });

  it("holds a read back until the verdict on an earlier batch is in", async () => {
    const gate = new Gate(spy, ["popErrorScope"]);
    dropBatch();
    gate.stopHolding();
    const read = spoiled.read();
    const state = watch(read);
    await gate.quiet();
    expect(state.settled).to.equal(false);
    gate.open();
    await rejectsCode("validation", read);
  });

  const derivations = {
    "a dispatch": (out) => scale(spoiled, out, 1),
    "a copy": (out) => spoiled.copyTo(out),
    "an unaligned copy": (out) => spoiled.copyTo(out, { from: 1, size: 2 }),
    "a chain through a freed buffer": (out) => {
      const middle = gpu.buffer(12);
      spoiled.copyTo(middle);
      gpu.flushCommands();
      scale(middle, out, 1);
      middle.dispose();
    },
    "a uniform": (out, kernel) => kernel.run({ data: out, amount: spoiled }, 1),
    "an indirect grid": (out, kernel) => kernel.dispatch({ data: out, amount: 1 }, { indirect: spoiled }),
  };
  for (const [how, derive] of Object.entries(derivations)) {
    it(`passes through ${how}, before its verdict and after it`, async () => {
      const kernel = await gpu.kernel(INCREMENT);
      const [early, late] = [gpu.buffer(12), gpu.buffer(12)];
      dropBatch();
      derive(early, kernel);
      await rejectsCode("validation", early.read());
      await rejectsCode("validation", gpu.sync());
      derive(late, kernel);
      await rejectsCode("validation", late.read());
    });
  }

  it("passes through a replay, into its buffers and its downloads", async () => {
    const [out, target] = [gpu.buffer(12), u32(5)];
    const sequence = gpu.record((recording) => {
      scale(spoiled, out, 1);
      recording.download(out, target);
    });
    await gpu.sync();
    dropBatch();
    sequence.submit();
    await rejectsCode("validation", sequence.wait());
    await rejectsCode("validation", out.read());
    expect([...target]).to.deep.equal([5]);
  });

  it("does not stay in a sequence whose replay starts afresh, with new random numbers too", async () => {
    const x = gpu.arange(4).realize();
    const sequence = gpu.record(() => [gpu.concat([x, x.cumsum(0)]), gpu.rand([4])]);
    const [joined, drawn] = sequence.result;
    await gpu.sync();
    inject(spy, Fault.submitDropped);
    sequence.submit();
    await rejectsCode("validation", drawn.array());
    sequence.submit();
    const first = await drawn.array();
    sequence.submit();
    expect(await drawn.array()).not.to.deep.equal(first);
    expect(await joined.array()).to.deep.equal([0, 1, 2, 3, 0, 1, 3, 6]);
  });

  it("leaves an optimiser that goes on once its parameters, state and rate are set again", async () => {
    const weights = gpu.ones([2]).realize();
    const optimizer = gpu.sgd(weights, { momentum: 0.5 });
    const saved = await gpu.loadSafetensors(await gpu.saveSafetensors(optimizer.state));
    const step = gpu.record(() => optimizer.step(gpu.ones([2])));
    await gpu.sync();
    inject(spy, Fault.submitDropped);
    optimizer.rate = 0.25;
    step.submit();
    await rejectsCode("validation", weights.array());
    weights.assign(1);
    Object.assign(optimizer, { state: saved, rate: 0.25 });
    step.submit();
    expect(await weights.array()).to.deep.equal([0.75, 0.75]);
  });

  it("spoils a write that was staged in the batch, and the zeros of a new buffer", async () => {
    gpu.buffer(u32(9, 9, 9)).dispose();
    const zeros = gpu.buffer(12);
    inject(spy, Fault.submitDropped);
    scale(zeros, spoiled, 2);
    input.copyTo(spoiled);
    input.write(u32(4, 5, 6));
    await rejectsCode("validation", input.read());
    await rejectsCode("validation", zeros.read());
  });

  for (const [how, overwrite, expected] of [
    ["write", () => spoiled.write(u32(4, 5, 6)), [4, 5, 6]],
    ["copy", () => input.copyTo(spoiled), [1, 2, 3]],
    ["fill", () => spoiled.fill(8, "uint32"), [8, 8, 8]],
    ["clear", () => spoiled.fill(0), [0, 0, 0]],
  ]) {
    it(`is cleared by a whole ${how}, even before its verdict`, async () => {
      dropBatch();
      overwrite();
      expect(await readU32(spoiled)).to.deep.equal(expected);
    });
  }

  it("is not cleared by a partial overwrite, a dispatch or a copy onto itself", async () => {
    dropBatch();
    spoiled.write(u32(1, 2));
    spoiled.write(u8(...pattern(11)), 1);
    input.copyTo(spoiled, { size: 8 });
    increment(spoiled);
    spoiled.copyTo(spoiled);
    await rejectsCode("validation", spoiled.read());
  });

  it("does not pass to the next user of the pooled memory", async () => {
    dropBatch();
    spoiled.dispose();
    const next = gpu.buffer(12);
    increment(next);
    expect(await readU32(next)).to.deep.equal([1, 1, 1]);
  });

  it("is reported once by sync, although no read meets it", async () => {
    dropBatch();
    await rejectsCode("validation", gpu.sync());
    await gpu.sync();
    gpu.flushCommands();
  });

  for (const name of ["flushCommands", "submit"]) {
    it(`is thrown once by the next ${name} when nothing has reported it`, async () => {
      const sequence = gpu.record(() => {});
      const call = () => (name === "submit" ? sequence.submit() : gpu.flushCommands());
      dropBatch();
      await verdicts();
      throwsCode("validation", call);
      call();
    });
  }

  it("is not thrown by flushCommands once a read has reported it", async () => {
    dropBatch();
    await rejectsCode("validation", spoiled.read());
    gpu.flushCommands();
  });

  it("is kept for sync when a submit throws in the microtask", async () => {
    inject(spy, Fault.submitThrows);
    increment(spoiled);
    await verdicts();
    await rejectsCode("validation", gpu.sync(), "injected fault");
    await rejectsCode("validation", spoiled.read(), "injected fault");
  });

  it("leaves the wasm whole after 3,000 exceptions have passed through it", async () => {
    const unhook = spy.hook("finish", () => {
      throw new TypeError("injected fault");
    });
    for (let i = 0; i < 3000; i++) {
      increment(spoiled);
      gpu.flushCommands();
    }
    unhook();
    await rejectsCode("validation", gpu.sync(), "injected fault");
    await expectWorking(gpu);
  });

  it("carries the message of an internal error", async () => {
    inject(spy, Fault.internalError);
    increment(spoiled);
    await rejectsCode("validation", spoiled.read(), "the driver gave up");
    await expectWorking(gpu);
  });

  it("is assumed when a verdict cannot be had", async () => {
    const unhook = spy.hook("popErrorScope", (proceed) =>
      proceed().then(() => Promise.reject(new DOMException("no verdict", "OperationError"))),
    );
    dropBatch();
    unhook();
    await rejectsCode("validation", spoiled.read());
  });

  describe("to allocate", () => {
    it("rejects reads of the buffer, and of its batch's other work or gets that right", async () => {
      inject(spy, Fault.outOfMemory);
      const bad = gpu.buffer(8 * KiB);
      increment(bad);
      increment(input);
      await rejectsCode("out-of-memory", bad.read(), /memory/);
      const outcome = await readU32(input).catch(({ code }) => code);
      expect(outcome).to.be.deep.oneOf([[2, 3, 4], "out-of-memory"]);
    });

    it("throws at each use once it is known, and pending work survives", async () => {
      inject(spy, Fault.outOfMemory);
      const bad = gpu.buffer(8 * KiB);
      await rejectsCode("out-of-memory", gpu.sync());
      increment(input);
      throwsCode("out-of-memory", () => increment(bad));
      throwsCode("out-of-memory", () => bad.write(pattern(8 * KiB)));
      throwsCode("out-of-memory", () => input.copyTo(bad));
      await rejectsCode("out-of-memory", bad.read());
      expect(await readU32(input)).to.deep.equal([2, 3, 4]);
    });

    for (const when of ["before", "after"]) {
      it(`keeps the buffer out of the pool when it is freed ${when} the verdict`, async () => {
        const { suspects } = inject(spy, Fault.outOfMemory);
        const bad = gpu.buffer(8 * KiB);
        if (when === "before") bad.dispose();
        await rejectsCode("out-of-memory", gpu.sync());
        bad.dispose();
        expect(spy.recordOf(suspects[0]).destroyed).to.equal(1);
        expect(await gpu.buffer(pattern(8 * KiB)).read()).to.deep.equal(pattern(8 * KiB));
      });
    }

    it("releases the idle pool", async () => {
      gpu.buffer(pattern(64 * KiB)).dispose();
      const idle = spy.created.find(({ size }) => size === 64 * KiB);
      expect(gpu.stats().pooledBytes).to.be.at.least(64 * KiB);
      inject(spy, Fault.outOfMemory);
      gpu.buffer(8 * KiB);
      await rejectsCode("out-of-memory", gpu.sync());
      expect([idle.destroyed, gpu.stats().pooledBytes]).to.deep.equal([1, 0]);
    });

    it("is thrown at the call when createBuffer throws", async () => {
      increment(input);
      const unhook = spy.hook("createBuffer", () => {
        throw new RangeError("injected fault");
      });
      throwsCode("out-of-memory", () => gpu.buffer(8 * KiB));
      unhook();
      expect(await readU32(input)).to.deep.equal([2, 3, 4]);
    });
  });
});
