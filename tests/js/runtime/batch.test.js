// Commands share one submit, and every result is what program order gives.

import { expect } from "chai";
import { expectBytes, KiB, pattern, range, readU32, u32 } from "../support/bytes.js";
import { openContext, openSpied, readRaw, statsSince } from "../support/contexts.js";
import { rejectsCode } from "../support/errors.js";
import { inject } from "../support/faults.js";
import { host } from "../support/host.js";
import { INCREMENT, incrementer, scaler } from "../support/kernels.js";

describe("the batch", () => {
  it("sends 60 dispatches, copies and a read in one encoder and one submit", async () => {
    const { gpu, spy } = await openSpied();
    const increment = await incrementer(gpu);
    const [a, b] = [gpu.buffer(u32(0)), gpu.buffer(u32(0))];
    spy.reset();
    const since = statsSince(gpu);
    for (let i = 0; i < 30; i++) increment(a);
    a.copyTo(b);
    for (let i = 0; i < 30; i++) increment(b);
    b.copyTo(a);
    expect(spy.count("submit")).to.equal(0);
    expect(await readU32(a)).to.deep.equal([60]);
    expect([spy.count("createCommandEncoder"), spy.count("submit")]).to.deep.equal([1, 1]);
    expect(since()).to.include({ submits: 1, dispatches: 60, passes: 2 });
  });

  it("gives a run of dispatches one pass, pipeline, bind group and uniform upload", async () => {
    const { gpu, spy } = await openSpied();
    const increment = await incrementer(gpu);
    const data = gpu.buffer(u32(0));
    spy.reset();
    for (let i = 0; i < 50; i++) increment(data, i);
    expect(await readU32(data)).to.deep.equal([1225]);
    for (const name of ["beginComputePass", "setPipeline", "createBindGroup", "writeBuffer"]) {
      expect(spy.count(name), name).to.equal(1);
    }
  });

  it("uploads uniform values only if they differ from the last batch's", async () => {
    const { gpu, spy } = await openSpied();
    const increment = await incrementer(gpu);
    const [data, uploads] = [gpu.buffer(u32(0)), []];
    for (const amount of [1, 1, 20, 1, 1]) {
      spy.reset();
      increment(data, amount);
      await gpu.sync();
      uploads.push(spy.count("writeBuffer"));
    }
    expect(uploads).to.deep.equal([1, 0, 1, 1, 0]);
    expect(await readU32(data)).to.deep.equal([24]);
  });

  for (const isHeard of [false, true]) {
    it(`uploads them again after an upload was dropped, ${isHeard ? "once" : "before"} that is known`, async () => {
      const { gpu, spy } = await openSpied();
      const increment = await incrementer(gpu);
      const [lost, data] = [gpu.buffer(u32(0)), gpu.buffer(u32(0))];
      increment(data, 1);
      await gpu.sync();
      const strike = () => spy.raise("out-of-memory", new host.classes.GPUOutOfMemoryError("injected fault"));
      inject(spy, { methods: ["writeBuffer"], strike });
      increment(lost, 20);
      const failed = rejectsCode("out-of-memory", readU32(lost));
      gpu.flushCommands();
      if (isHeard) await failed;
      increment(data, 20);
      expect(await readU32(data)).to.deep.equal([21]);
      await failed;
    });
  }

  it("creates no buffer, bind group or pipeline in a steady loop", async () => {
    const { gpu, spy } = await openSpied();
    const scale = await scaler(gpu);
    const result = gpu.buffer(4);
    const round = async (i) => {
      const [input, middle] = [gpu.buffer(u32(i)), gpu.buffer(4)];
      scale(input, middle, 2);
      scale(middle, result, i);
      input.dispose();
      middle.dispose();
      expect(await readU32(result)).to.deep.equal([2 * i * i]);
    };
    for (let i = 0; i < 5; i++) await round(i);
    spy.reset();
    const since = statsSince(gpu);
    for (let i = 5; i < 50; i++) await round(i);
    expect(spy.called().filter((name) => name.startsWith("create"))).to.deep.equal(["createCommandEncoder"]);
    expect(since()).to.include({ buffersCreated: 0, bindGroupsCreated: 0, pipelinesCreated: 0 });
  });

  it("is submitted in a microtask at the latest", async () => {
    const { gpu, spy } = await openSpied();
    const increment = await incrementer(gpu);
    const data = gpu.buffer(u32(0));
    for (const submits of [1, 2]) {
      increment(data);
      increment(data);
      await Promise.resolve();
      expect(spy.count("submit")).to.equal(submits);
    }
  });

  it("is submitted by flushCommands, which does nothing when nothing is pending", async () => {
    const { gpu, spy } = await openSpied();
    const increment = await incrementer(gpu);
    gpu.flushCommands();
    expect(spy.count("submit")).to.equal(0);
    increment(gpu.buffer(u32(0)));
    gpu.flushCommands();
    expect(spy.count("submit")).to.equal(1);
    gpu.flushCommands();
    await Promise.resolve();
    expect(spy.count("submit")).to.equal(1);
  });

  it("is submitted every maxBatch commands", async () => {
    const { gpu, spy } = await openSpied({ maxBatch: 4 });
    const increment = await incrementer(gpu);
    const data = gpu.buffer(u32(0));
    for (let i = 0; i < 14; i++) increment(data);
    expect(spy.count("submit")).to.equal(3);
    expect(await readU32(data)).to.deep.equal([14]);
    expect(spy.count("submit")).to.equal(4);
  });

  it("is submitted when a raw handle is exported", async () => {
    const gpu = await openContext();
    const increment = await incrementer(gpu);
    const data = gpu.buffer(u32(1));
    const { device } = gpu;
    increment(data, 4);
    expect(await readRaw(device, data.gpuBuffer, 4)).to.deep.equal([5]);
  });

  it("is not submitted by a free, a write to an untouched buffer or a small write", async () => {
    const { gpu, spy } = await openSpied({ poolBytes: 0 });
    const scale = await scaler(gpu);
    const [freed, used, untouched] = [gpu.buffer(u32(2)), gpu.buffer(8), gpu.buffer(64 * KiB)];
    scale(freed, used, 3);
    freed.dispose();
    untouched.write(pattern(64 * KiB));
    used.write(u32(9), 4);
    expect(spy.count("submit")).to.equal(0);
    expect(await readU32(used)).to.deep.equal([6, 9]);
    expectBytes(await untouched.read(), pattern(64 * KiB));
  });

  for (const [kind, words] of [
    ["small", 1],
    ["large", 4 * KiB],
  ]) {
    const filled = (value) => new Uint32Array(words).fill(value);

    it(`lands a ${kind} write after the pending dispatches that read the buffer`, async () => {
      const gpu = await openContext();
      const scale = await scaler(gpu);
      const [a, b, c] = range(3).map(() => gpu.buffer(4 * words));
      a.write(filled(1));
      scale(a, b, 2);
      a.write(filled(5));
      scale(a, c, 2);
      expectBytes(await b.read(), filled(2));
      expectBytes(await c.read(), filled(10));
    });

    it(`lands a ${kind} write after pending dispatches, copies and fills into it`, async () => {
      const gpu = await openContext();
      const increment = await incrementer(gpu);
      const other = gpu.buffer(filled(8));
      const pending = [
        (buffer) => increment(buffer),
        (buffer) => other.copyTo(buffer),
        (buffer) => buffer.fill(0),
        (buffer) => buffer.fill(3, "uint32"),
      ];
      for (const command of pending) {
        const buffer = gpu.buffer(filled(1));
        command(buffer);
        buffer.write(filled(5));
        expectBytes(await buffer.read(), filled(5), String(command));
      }
    });

    it(`keeps a ${kind} upload out of a freed buffer that pending work still reads`, async () => {
      const gpu = await openContext();
      const scale = await scaler(gpu);
      const [x, y] = [gpu.buffer(filled(1)), gpu.buffer(4 * words)];
      scale(x, y, 2);
      x.dispose();
      const z = gpu.buffer(filled(9));
      const w = gpu.buffer(4 * words);
      w.write(filled(7));
      expectBytes(await y.read(), filled(2));
      expectBytes(await z.read(), filled(9));
      expectBytes(await w.read(), filled(7));
    });

    it(`takes the bytes of a ${kind} write at the call`, async () => {
      const gpu = await openContext();
      const increment = await incrementer(gpu);
      const [buffer, data] = [gpu.buffer(4 * words), filled(5)];
      increment(buffer);
      buffer.write(data);
      data.fill(6);
      expectBytes(await buffer.read(), filled(5));
    });
  }

  it("gives each of 1,000 dispatches its own uniform value", async () => {
    const gpu = await openContext();
    const increment = await incrementer(gpu);
    const data = gpu.buffer(4);
    for (let i = 0; i < 1000; i++) increment(data, i);
    expect(await readU32(data)).to.deep.equal([499500]);
  });

  it("stays right when a batch's uniforms and staged writes outgrow the arena", async () => {
    const gpu = await openContext({ maxBatch: 100_000 });
    const kernel = await gpu.kernel(INCREMENT);
    const [data, copies] = [gpu.buffer(4 * KiB), gpu.buffer(300 * 4 * KiB)];
    for (let i = 0; i < 300; i++) {
      data.write(pattern(4 * KiB, i));
      data.copyTo(copies, { to: i * 4 * KiB });
    }
    const counter = gpu.buffer(4);
    for (let i = 0; i < 5000; i++) kernel.run({ data: counter, amount: i }, 1);
    expect(await readU32(counter)).to.deep.equal([(5000 * 4999) / 2]);
    const all = await copies.read();
    for (let i = 0; i < 300; i++) {
      expectBytes(all.subarray(i * 4 * KiB, (i + 1) * 4 * KiB), pattern(4 * KiB, i), `write ${i}`);
    }
  });

  it("counts its traffic in stats, and puts that into words", async () => {
    const gpu = await openContext();
    const since = statsSince(gpu);
    const increment = await incrementer(gpu);
    const data = gpu.buffer(pattern(4000));
    for (let i = 0; i < 37; i++) increment(data);
    await data.read(Uint8Array, 0, 1000);
    expect(since()).to.include({
      submits: 1,
      passes: 1,
      dispatches: 37,
      bindGroupsCreated: 1,
      pipelinesCreated: 1,
      uploadedBytes: 4000,
      downloadedBytes: 1000,
    });
    expect(gpu.stats().lastSubmitMs).to.satisfy(Number.isFinite);
    expect(gpu.runtimeStatsText()).to.match(/\b37\b/);
  });
});
