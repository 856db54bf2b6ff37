// After device loss everything settles, and recover() starts again on a new device.

import { expect } from "chai";
import { pattern, readU32, u32, u8 } from "../support/bytes.js";
import { shadow } from "../support/cleanup.js";
import { openAdopted, openContext, openDevice, openSpied } from "../support/contexts.js";
import { wrapDevices, wrapGpu } from "../support/contexts.js";
import { rejectsCode, throwsCode } from "../support/errors.js";
import { loseDevice } from "../support/faults.js";
import { Gate } from "../support/gates.js";
import { expectWorking, INCREMENT, incrementer, SCALE } from "../support/kernels.js";
import { deferred, turn } from "../support/promises.js";

const allLost = (promises) => Promise.all(promises.map((one) => rejectsCode("device-lost", one)));

/** A context whose devices say that they are lost only when the test resolves `announcements[i]`. */
async function openWithLateLoss(options) {
  const announcements = [];
  const wrapped = wrapDevices((device) => {
    announcements.push(deferred());
    Object.defineProperty(device, "lost", { value: announcements.at(-1).promise });
  });
  return { gpu: await openContext({ gpu: wrapped, ...options }), announcements };
}

describe("device loss", () => {
  let losses, onLost;

  beforeEach(() => {
    losses = [];
    onLost = (info) => losses.push(info);
  });

  it("is reported once, and later calls give its reason and message", async () => {
    const { gpu, announcements } = await openWithLateLoss({ onLost });
    const info = { reason: "unknown", message: "the card fell out" };
    announcements[0].resolve(info);
    await turn();
    expect(gpu.isLost).to.equal(true);
    throwsCode("device-lost", () => gpu.buffer(4), "unknown", "the card fell out");
    await rejectsCode("device-lost", gpu.sync(), "the card fell out");
    expect(losses).to.deep.equal([info]);
  });

  it("rejects everything that is pending, without the GPU's answer", async () => {
    const { gpu, spy } = await openSpied({ onLost });
    const increment = await incrementer(gpu);
    const data = gpu.buffer(4);
    const sequence = gpu.record(() => increment(data));
    new Gate(spy);
    // Firefox would finish the compile before it tells of the loss.
    spy.hook("createComputePipelineAsync", (proceed) => spy.device.lost.then(() => proceed()));
    sequence.submit();
    const pending = [data.read(), sequence.wait(), gpu.profile(() => increment(data)), gpu.sync()];
    spy.lose();
    await allLost([...pending, gpu.kernel(SCALE)]);
    await spy.device.lost;
    await turn();
    expect(sequence.status).to.equal("failed");
    expect(losses.map(({ reason }) => reason)).to.deep.equal(["destroyed"]);
  });

  for (const [name, start] of [
    ["a read", (gpu, data) => data.read()],
    ["sync", (gpu) => gpu.sync()],
    [
      "a sequence's wait",
      (gpu, data) => {
        const sequence = gpu.record(() => data.fill(0));
        sequence.submit();
        return sequence.wait();
      },
    ],
  ]) {
    it(`is noticed by ${name} before WebGPU announces it`, async () => {
      const { gpu, announcements } = await openWithLateLoss({ onLost });
      const data = gpu.buffer(u32(1));
      data.fill(0);
      gpu.device.destroy();
      const rejection = rejectsCode("device-lost", start(gpu, data));
      await gpu.device.queue.onSubmittedWorkDone().catch(() => {});
      await turn();
      announcements[0].resolve({ reason: "destroyed", message: "gone" });
      await rejection;
      await turn();
      expect(losses).to.deep.equal([{ reason: "destroyed", message: "gone" }]);
    });
  }

  it("fails every later call, except those that only look or dispose", async () => {
    const gpu = await openContext();
    const [data, kernel] = [gpu.buffer(4), await gpu.kernel(INCREMENT)];
    const [bound, sequence] = [kernel.bind({ data, amount: 1 }), gpu.record(() => data.fill(0))];
    await loseDevice(gpu.device);
    for (const call of [
      () => gpu.buffer(4),
      () => gpu.flushCommands(),
      () => gpu.record(() => {}),
      () => data.write(u32(1)),
      () => data.fill(1),
      () => kernel.run({ data, amount: 1 }, 1),
      () => bound.run(1),
      () => sequence.submit(),
    ]) {
      throwsCode("device-lost", call);
    }
    await allLost([data.read(), gpu.sync(), gpu.sync(), gpu.kernel(SCALE), gpu.profile(() => {})]);
    for (const object of [data, kernel, bound, sequence]) object.dispose();
    expect(gpu.stats()).to.include({ liveBytes: 0, pooledBytes: 0 });
  });

  it("lets onLost use the context, and recover it", async () => {
    const recovery = deferred();
    const gpu = await openContext({
      onLost() {
        const attempt = async () => {
          expect(gpu.isLost).to.equal(true);
          throwsCode("device-lost", () => gpu.buffer(4));
          await gpu.recover();
        };
        recovery.resolve(attempt());
      },
    });
    gpu.device.destroy();
    await recovery.promise;
    await expectWorking(gpu);
  });

  it("is not made worse by an onLost that throws", async () => {
    const [failure, logged] = [new Error("from onLost"), []];
    shadow(console, "error", (error) => logged.push(error));
    const gpu = await openContext({
      onLost() {
        throw failure;
      },
    });
    await loseDevice(gpu.device);
    await gpu.recover();
    await expectWorking(gpu);
    expect(logged).to.deep.equal([failure]);
  });

  describe("followed by recover()", () => {
    it("starts a new epoch on a new device, with the same limits", async () => {
      const gpu = await openContext({ onLost });
      const { epoch, device } = gpu;
      await loseDevice(device);
      await gpu.recover();
      expect([gpu.epoch, gpu.isLost, losses.length]).to.deep.equal([epoch + 1, false, 1]);
      expect(gpu.device).not.to.equal(device);
      expect(gpu.device.limits.maxBufferSize).to.equal(device.limits.maxBufferSize);
      await gpu.sync();
      await loseDevice(gpu.device);
      expect([gpu.isLost, losses.length]).to.deep.equal([true, 2]);
    });

    it("keeps kernels, bound kernels and linear memory working", async () => {
      const gpu = await openContext();
      const scaled = `override times = 1u;\n${INCREMENT.replace("+=", "+= times *")}`;
      const kernel = await gpu.kernel(scaled, { constants: { times: 2 } });
      const bound = kernel.bind({ data: gpu.buffer(4), amount: 10 });
      const pointer = gpu.memory.alloc(4);
      gpu.memory.storeRawBytes(pointer, u32(100));
      await gpu.profile(() => bound.run(1));
      gpu.buffer(4).write(u8(1), 1);
      await loseDevice(gpu.device);
      await gpu.recover();

      const data = gpu.buffer(4);
      throwsCode("device-lost", () => bound.run(1));
      gpu.memory.upload(pointer, 4, data);
      kernel.run({ data, amount: 1 }, 1);
      bound.set("data", data);
      const { entries } = await gpu.profile(() => bound.run(1));
      data.write(u8(1), 1);
      expect(await readU32(data)).to.deep.equal([256 + 122]);
      expect(entries).to.have.length(1);
    });

    it("fails old buffers and sequences, and pools nothing of the old device", async () => {
      const { gpu, spies } = await openSpied();
      const increment = await incrementer(gpu);
      const old = gpu.buffer(pattern(1000));
      const sequence = gpu.record(() => increment(old));
      await old.read();
      gpu.buffer(1000).dispose();
      await loseDevice(gpu.device);
      await gpu.recover();

      const fresh = gpu.buffer(1000);
      for (const call of [
        () => old.write(u32(1)),
        () => old.gpuBuffer,
        () => fresh.copyTo(old),
        () => increment(old),
        () => sequence.submit(),
      ]) {
        throwsCode("device-lost", call);
      }
      await allLost([old.read(), sequence.wait()]);
      old.dispose();
      sequence.dispose();
      expect(gpu.stats().pooledBytes).to.equal(0);
      expect(spies[1].recordOf(gpu.buffer(1000).gpuBuffer)).to.include({ destroyed: 0 });
      expect(await readU32(fresh)).to.deep.equal(Array(250).fill(0));
    });

    it("shares one new device between concurrent calls", async () => {
      const { gpu, spies } = await openSpied();
      const { epoch } = gpu;
      await loseDevice(gpu.device);
      await Promise.all([gpu.recover(), gpu.recover()]);
      expect([gpu.epoch, spies.length]).to.deep.equal([epoch + 1, 2]);
    });

    it("ignores the late loss of the earlier device", async () => {
      const { gpu, announcements } = await openWithLateLoss({ onLost });
      await gpu.recover();
      const data = gpu.buffer(u32(1));
      const read = readU32(data);
      announcements[0].resolve({ reason: "unknown", message: "late" });
      expect(await read).to.deep.equal([1]);
      await gpu.sync();
      expect([gpu.isLost, losses]).to.deep.equal([false, []]);
    });

    it("replaces a healthy device too, and destroys it if it is its own", async () => {
      const { gpu, spy } = await openSpied();
      new Gate(spy);
      const read = rejectsCode("device-lost", gpu.buffer(4).read());
      await gpu.recover();
      await read;
      expect(spy.deviceDestroyed).to.equal(1);
      await expectWorking(gpu);
    });

    it("moves to a device that it is given, and clears up the adopted one", async () => {
      const { gpu, spy } = await openAdopted();
      await expectWorking(gpu);
      gpu.buffer(4);
      const device = await openDevice();
      await gpu.recover({ device });
      expect(gpu.device).to.equal(device);
      expect([spy.deviceDestroyed, spy.alive("buffer")]).to.deep.equal([0, []]);
      await expectWorking(gpu);
    });

    it("stays lost when there is no new device, and can be tried again", async () => {
      let available = true;
      const gpu = await openContext({ gpu: wrapGpu((adapter) => (available ? adapter : null)) });
      const lost = gpu.device;
      await loseDevice(lost);
      available = false;
      await rejectsCode("unsupported", gpu.recover());
      await rejectsCode("device-lost", gpu.recover({ device: lost }));
      expect(gpu.isLost).to.equal(true);
      available = true;
      await gpu.recover();
      await expectWorking(gpu);
    });

    it("keeps no new device when the context is disposed meanwhile", async () => {
      const { gpu, spies } = await openSpied();
      await loseDevice(gpu.device);
      const recovery = gpu.recover();
      gpu.dispose();
      await rejectsCode("disposed", recovery);
      while (spies.length < 2) await turn();
      await spies[1].device.lost;
      expect(spies[1].deviceDestroyed).to.equal(1);
    });
  });
});
