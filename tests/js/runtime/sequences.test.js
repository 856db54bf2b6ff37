// Recorded work runs at each submit, with what it captured and the buffers' current contents.

import { expect } from "chai";
import { expectBytes, KiB, pattern, range, readU32, readU8, u32, u8 } from "../support/bytes.js";
import { openSpied, statsSince } from "../support/contexts.js";
import { rejectsCode, throwsCode } from "../support/errors.js";
import { Fault, inject } from "../support/faults.js";
import { Gate } from "../support/gates.js";
import { growWasm } from "../support/heap.js";
import { INCREMENT, incrementer, scaler } from "../support/kernels.js";
import { watch } from "../support/promises.js";

describe("a sequence", () => {
  let gpu, spy, increment, scale, data;

  beforeEach(async () => {
    ({ gpu, spy } = await openSpied());
    [increment, scale] = await Promise.all([incrementer(gpu), scaler(gpu)]);
    data = gpu.buffer(u32(1));
  });

  it("counts the bytes of a recorded write once, however long it is", () => {
    const target = gpu.buffer(16 * KiB);
    for (const size of [16, 16 * KiB]) {
      const counts = statsSince(gpu);
      gpu.record(() => target.write(pattern(size)));
      expect(counts()).to.include({ uploadedBytes: size });
    }
  });

  it("runs nothing until it is submitted, and then once for each submit", async () => {
    const [other, target] = [gpu.buffer(u32(7, 7)), u32(0)];
    const sequence = gpu.record((recording) => {
      other.fill(0);
      other.write(u32(5), 4);
      increment(data, 10);
      data.copyTo(other);
      recording.download(data, target);
    });
    await gpu.sync();
    expect([await readU32(data), await readU32(other), [...target]]).to.deep.equal([[1], [7, 7], [0]]);
    for (const expected of [11, 21]) {
      sequence.submit();
      await sequence.wait();
      expect([[...target], await readU32(other)]).to.deep.equal([[expected], [expected, 5]]);
    }
  });

  it("sees current contents, and keeps its uniforms through unrelated dispatches", async () => {
    const [z, unrelated] = [gpu.buffer(4), gpu.buffer(4)];
    const sequence = gpu.record(() => {
      scale(data, z, 2);
      increment(z, 3);
    });
    for (const i of range(100)) increment(unrelated, 1000 + i);
    await gpu.sync();
    data.write(u32(10));
    sequence.submit();
    data.write(u32(99));
    expect(await readU32(z)).to.deep.equal([23]);
  });

  it("captures bytes, bindings and uniform values as they were at each call", async () => {
    const bound = (await gpu.kernel(INCREMENT)).bind({ data, amount: 10 });
    const [other, large] = [gpu.buffer(4), gpu.buffer(16 * KiB + 3)];
    const [word, bytes, pointer] = [u32(100), pattern(16 * KiB + 2), gpu.memory.alloc(1)];
    gpu.memory.storeRawBytes(pointer, u8(42));
    const sequence = gpu.record(() => {
      data.write(word);
      word[0] = 200;
      other.write(word);
      bound.run(1);
      bound.set("amount", 20);
      bound.set("data", other);
      bound.run(1);
      large.write(bytes, 1);
      gpu.memory.upload(pointer, 1, large);
    });
    word[0] = 0;
    bytes.fill(0);
    bound.clear();
    gpu.memory.storeRawBytes(pointer, u8(0));
    sequence.submit();
    expect([await readU32(data), await readU32(other)]).to.deep.equal([[110], [220]]);
    expectBytes(await large.read(), u8(42, ...pattern(16 * KiB + 2)));
  });

  it("is varied through a uniform buffer", async () => {
    const kernel = await gpu.kernel(INCREMENT);
    const amount = gpu.buffer(4);
    const sequence = gpu.record(() => kernel.run({ data, amount }, 1));
    for (const value of [10, 100]) {
      amount.write(kernel.pack("amount", value));
      sequence.submit();
    }
    expect(await readU32(data)).to.deep.equal([111]);
  });

  it("joins the batch, in order with the work around it", async () => {
    const sequence = gpu.record(() => increment(data, 10));
    const copy = gpu.buffer(4);
    await gpu.sync();
    spy.reset();
    increment(data);
    sequence.submit();
    scale(data, copy, 1);
    sequence.submit();
    expect(await readU32(copy)).to.deep.equal([12]);
    expect(spy.count("submit")).to.equal(1);
    expect(await readU32(data)).to.deep.equal([22]);
  });

  it("goes from recording to idle, submitted and complete, which can be polled", async () => {
    const statuses = [];
    const sequence = gpu.record((recording) => {
      increment(data);
      statuses.push(recording.status);
    });
    statuses.push(sequence.status);
    const gate = new Gate(spy);
    sequence.submit();
    await gate.quiet();
    statuses.push(sequence.status);
    gate.open();
    while (sequence.status === "submitted") await gate.quiet();
    statuses.push(sequence.status);
    expect(statuses).to.deep.equal(["recording", "idle", "submitted", "complete"]);
  });

  it("is waited for until its latest submit is done", async () => {
    const sequence = gpu.record(() => increment(data));
    const gate = new Gate(spy);
    sequence.submit();
    const first = sequence.wait();
    await gate.quiet();
    const heldByFirst = [...gate.held];
    sequence.submit();
    const second = sequence.wait();
    const state = watch(second);
    gate.release(heldByFirst);
    await first;
    await gate.quiet();
    expect([state.settled, sequence.status]).to.deep.equal([false, "submitted"]);
    gate.open();
    await second;
    expect(sequence.status).to.equal("complete");
  });

  it("fills each download's own target, with the bytes at that point", async () => {
    const bytes = gpu.buffer(u8(1, 2, 3, 4, 5, 6, 7));
    const [before, after, odd] = [u32(0), u32(0), new Uint8Array(5)];
    const sequence = gpu.record((recording) => {
      recording.download(data, before);
      increment(data);
      recording.download(data, after);
      recording.download(bytes, odd.subarray(1, 4), 3);
    });
    sequence.submit();
    await gpu.sync();
    expect([[...before], [...after], [...odd]]).to.deep.equal([[1], [2], [0, 4, 5, 6, 0]]);
  });

  it("lands downloads in submit order when their maps finish in reverse", async () => {
    const target = u32(0);
    const sequence = gpu.record((recording) => {
      increment(data);
      recording.download(data, target);
    });
    const gate = new Gate(spy, ["mapAsync"]);
    for (let round = 0; round < 3; round++) {
      sequence.submit();
      gpu.flushCommands();
    }
    await gate.quiet();
    while (gate.held.length > 0) {
      gate.release([gate.held.at(-1)]);
      await gate.quiet();
    }
    await sequence.wait();
    expect([...target]).to.deep.equal([4]);
  });

  it("lands a download in a view of the runtime's memory, although that has grown since", async () => {
    const pointer = gpu.memory.alloc(4);
    const sequence = gpu.record((recording) => recording.download(data, gpu.memory.viewRawBytes(pointer, 4)));
    growWasm(gpu);
    sequence.submit();
    await sequence.wait();
    expectBytes(gpu.memory.viewRawBytes(pointer, 4), u32(1));
  });

  it("fails, rather than drop a download, when its target has been detached", async () => {
    const memory = new WebAssembly.Memory({ initial: 1 });
    const sequence = gpu.record((recording) => recording.download(data, new Uint8Array(memory.buffer, 0, 4)));
    memory.grow(1);
    sequence.submit();
    await rejectsCode("invalid-argument", sequence.wait(), /detached/);
    expect(sequence.status).to.equal("failed");
  });

  it("may be empty", async () => {
    const sequence = gpu.record(() => "nothing");
    await sequence.wait();
    sequence.submit();
    await sequence.wait();
    expect([sequence.result, sequence.status]).to.deep.equal(["nothing", "complete"]);
  });

  it("gives a buffer made inside its initial contents at once, and at each submit", async () => {
    const sequence = gpu.record(() => {
      const made = { given: gpu.buffer(u32(5)), zeros: gpu.buffer(4) };
      increment(made.given);
      increment(made.zeros);
      return made;
    });
    const contents = () => Promise.all([sequence.result.given, sequence.result.zeros].map(readU32));
    expect(await contents()).to.deep.equal([[5], [0]]);
    for (let round = 0; round < 2; round++) {
      sequence.submit();
      expect(await contents()).to.deep.equal([[6], [1]]);
    }
  });

  it("keeps what it uses out of the pool until it is disposed", async () => {
    const kernel = await gpu.kernel(INCREMENT.replace("+=", "*="));
    const [input, out] = [gpu.buffer(u32(3)), gpu.buffer(4)];
    const sequence = gpu.record(() => {
      kernel.run({ data: input, amount: 2 }, 1);
      input.copyTo(out);
    });
    input.dispose();
    kernel.dispose();
    const others = range(4).map(() => gpu.buffer(u32(50)));
    sequence.submit();
    expect(await Promise.all([out, ...others].map(readU32))).to.deep.equal([[6], [50], [50], [50], [50]]);
    for (const buffer of [data, out, ...others]) buffer.dispose();
    expect(gpu.stats().liveBytes).to.be.above(0);
    sequence.dispose();
    await gpu.sync();
    expect(gpu.stats().liveBytes).to.equal(0);
  });

  it("finishes a submit although it is disposed meanwhile", async () => {
    const target = u32(0);
    const sequence = gpu.record((recording) => {
      increment(data, 5);
      recording.download(data, target);
    });
    sequence.submit();
    const done = sequence.wait();
    sequence.dispose();
    sequence[Symbol.dispose]();
    gpu.record(() => increment(data, 1000));
    await done;
    expect([...target]).to.deep.equal([6]);
    throwsCode("disposed", () => sequence.submit());
    await rejectsCode("disposed", sequence.wait());
  });

  it("leaves nothing behind when its body throws", async () => {
    const failure = new Error("from the body");
    const { liveBytes } = gpu.stats();
    increment(data);
    const body = () => {
      const temporary = gpu.buffer(pattern(1000));
      increment(temporary);
      increment(data, 100);
      throw failure;
    };
    expect(() => gpu.record(body)).to.throw(failure);
    increment(data);
    expect(await readU32(data)).to.deep.equal([3]);
    expect(gpu.stats().liveBytes).to.equal(liveBytes);
  });

  it("refuses reads, nested recording and its own submit inside its body, and goes on", async () => {
    const pointer = gpu.memory.alloc(4);
    let synced;
    const sequence = gpu.record((recording) => {
      increment(data);
      throwsCode("invalid-state", () => data.read());
      throwsCode("invalid-state", () => data.readInto(u32(0)));
      throwsCode("invalid-state", () => gpu.memory.download(data, 0, pointer, 4));
      throwsCode("invalid-state", () => gpu.record(() => {}));
      throwsCode("invalid-state", () => recording.submit());
      synced = rejectsCode("invalid-state", gpu.sync());
      increment(data);
    });
    await synced;
    sequence.submit();
    expect(await readU32(data)).to.deep.equal([3]);
  });

  it("refuses more recording once it is finished, even inside another's body", () => {
    const finished = gpu.record(() => {});
    throwsCode("invalid-state", () => finished.download(data, u32(0)));
    gpu.record(() => throwsCode("invalid-state", () => finished.download(data, u32(0))));
  });

  it("checks each command as it is recorded", () => {
    gpu.record((recording) => {
      throwsCode("out-of-range", () => data.write(u32(1, 2)));
      throwsCode("out-of-range", () => recording.download(data, u32(0), 1));
      throwsCode("invalid-argument", () => recording.download(data, [0]));
      throwsCode("invalid-argument", () => scale(data, data, 1));
    });
  });

  it("refuses a body that returns a promise, or is not a function", async () => {
    const body = async () => increment(data);
    throwsCode(["invalid-argument", "invalid-state"], () => gpu.record(body), /promise/i);
    throwsCode("invalid-argument", () => gpu.record());
    expect(await readU32(data)).to.deep.equal([1]);
  });

  it("creates nothing and uploads no uniform in a steady replay loop", async () => {
    const target = u32(0);
    const sequence = gpu.record((recording) => {
      for (const i of range(200)) increment(data, i);
      recording.download(data, target);
    });
    const replay = async () => {
      sequence.submit();
      await sequence.wait();
    };
    await replay();
    spy.reset();
    const since = statsSince(gpu);
    for (let round = 0; round < 10; round++) await replay();
    expect([...target]).to.deep.equal([1 + 11 * 19900]);
    expect(since()).to.include({ dispatches: 2000, buffersCreated: 0, bindGroupsCreated: 0 });
    const setUp = spy.called().filter((name) => /^(create|write)/.test(name));
    expect(setUp).to.deep.equal(["createCommandEncoder"]);
  });

  it("holds more uniforms than the context's arena", async () => {
    const sequence = gpu.record(() => range(5000).forEach((i) => increment(data, i)));
    sequence.submit();
    expect(await readU32(data)).to.deep.equal([1 + (5000 * 4999) / 2]);
  });

  it("fails with a dropped submit, leaves its target alone, and can run again", async () => {
    const [out, target] = [gpu.buffer(4), u32(77)];
    const sequence = gpu.record((recording) => {
      data.copyTo(out);
      recording.download(out, target);
    });
    await gpu.sync();
    inject(spy, Fault.submitDropped);
    sequence.submit();
    await rejectsCode("validation", sequence.wait());
    expect([sequence.status, target[0]]).to.deep.equal(["failed", 77]);
    await rejectsCode("validation", gpu.sync());
    sequence.submit();
    await sequence.wait();
    expect([sequence.status, target[0]]).to.deep.equal(["complete", 1]);
    expect(await readU8(out)).to.deep.equal([1, 0, 0, 0]);
  });
});
