// Creating, sharing, adopting and disposing a context.

import { expect } from "chai";
import { WebGpuContext } from "sluice-gpu";
import { pattern, readU32, u32, u8 } from "../support/bytes.js";
import { afterTest } from "../support/cleanup.js";
import { openAdopted, openContext, openDevice, openSpied } from "../support/contexts.js";
import { readRaw, wrapGpu } from "../support/contexts.js";
import { rejectsCode, throwsCode } from "../support/errors.js";
import { Fault, inject, loseDevice } from "../support/faults.js";
import { Gate } from "../support/gates.js";
import { host, Usage } from "../support/host.js";
import { expectWorking, INCREMENT, incrementer, SCALE } from "../support/kernels.js";
import { turn } from "../support/promises.js";

/** WebGPU's limits are getters on a prototype. */
function limitsOf({ limits }) {
  const copy = {};
  for (const name in limits) copy[name] = limits[name];
  return copy;
}

/** Uses every kind of GPU object that a context makes. */
async function exercise(gpu) {
  const increment = await incrementer(gpu);
  const data = gpu.buffer(u32(1, 2));
  data.write(u8(1), 1);
  data.copyTo(data, { to: 4, size: 4 });
  gpu.buffer(pattern(100_000)).dispose();
  gpu.importBuffer(gpu.buffer(4).gpuBuffer).fill(1);
  const sequence = gpu.record((recording) => {
    increment(data);
    recording.download(data, u32(0));
  });
  await gpu.profile(() => sequence.submit());
  await gpu.sync();
}

describe("a context", () => {
  describe("being created", () => {
    it("finds WebGPU by itself, and gets the adapter's limits", async () => {
      const gpu = await openContext({ gpu: undefined });
      const adapter = limitsOf(await host.gpu.requestAdapter());
      const relevant = /^max(Buffer|StorageBuffer|UniformBuffer|Compute|TextureDimension2D)/;
      const names = Object.keys(adapter).filter((name) => relevant.test(name));
      expect(names).to.include("maxBufferSize");
      for (const name of names) expect(gpu.device.limits[name], name).to.equal(adapter[name]);
      expect(gpu.isLost).to.equal(false);
      await expectWorking(gpu);
    });

    it("starts on an adapter with default limits, less one, and no features", async () => {
      const limits = limitsOf(await openDevice());
      delete limits.maxInterStageShaderVariables;
      const modest = wrapGpu((adapter) => ({
        limits,
        features: new Set(),
        info: adapter.info,
        async requestDevice(descriptor) {
          expect([...(descriptor.requiredFeatures ?? [])]).to.deep.equal([]);
          expect(limits).to.include(descriptor.requiredLimits);
          return adapter.requestDevice(descriptor);
        },
      }));
      await expectWorking(await openContext({ gpu: modest }));
    });

    it("passes on its power preference and required features", async () => {
      const requests = [];
      const wrapped = wrapGpu((adapter, options) => {
        requests.push(options.powerPreference);
        return adapter;
      });
      const requiredFeatures = ["depth32float-stencil8"];
      const gpu = await openContext({ gpu: wrapped, powerPreference: "low-power", requiredFeatures });
      expect(requests).to.deep.equal(["low-power"]);
      expect([...gpu.device.features]).to.include.members(requiredFeatures);
    });

    it("names a required feature that the adapter or the device lacks", async () => {
      await rejectsCode("unsupported", openContext({ requiredFeatures: ["warp-drive"] }), "warp-drive");
      const options = { device: await openDevice(), requiredFeatures: ["timestamp-query"] };
      await rejectsCode("unsupported", openContext(options), "timestamp-query");
    });

    it("says why there is no adapter or device, and works later", async () => {
      const refuse = () => Promise.reject(new DOMException("not today", "OperationError"));
      await rejectsCode("unsupported", openContext({ gpu: wrapGpu(() => null) }), /adapter/);
      await rejectsCode("unsupported", openContext({ gpu: wrapGpu(refuse) }), "not today");
      const noDevice = wrapGpu((adapter) => Object.assign(adapter, { requestDevice: refuse }));
      await rejectsCode("unsupported", openContext({ gpu: noDevice }), "not today");
      await expectWorking(await openContext());
    });

    it("refuses bad options", async () => {
      for (const options of [
        { poolBytes: -1 },
        { poolBytes: NaN },
        { maxBatch: 0 },
        { maxBatch: 1.5 },
        { allowReadback: "no" },
        { onLost: 1 },
        { device: {} },
        { gpu: {} },
        { requiredFeatures: "timestamp-query" },
      ]) {
        await rejectsCode("invalid-argument", openContext(options), Object.keys(options)[0]);
      }
    });

    it("leaves the global object as it found it", async () => {
      const { before, after } = await host.isolated(async (load) => {
        const snapshot = () => [
          ...["Window", "WorkerGlobalScope", "navigator"].filter((name) => name in globalThis),
          ...Object.getOwnPropertyNames(globalThis.navigator ?? {}),
        ];
        const before = snapshot();
        await (await load()).WebGpuContext.create();
        return { before, after: snapshot() };
      });
      expect(after).to.deep.equal(before);
    });
  });

  describe("that is shared", () => {
    async function shared() {
      const gpu = await WebGpuContext.shared();
      afterTest(() => gpu.dispose());
      return gpu;
    }

    it("is one object for concurrent and later callers", async () => {
      const [first, second] = await Promise.all([shared(), shared()]);
      expect(second).to.equal(first);
      expect(await shared()).to.equal(first);
      await expectWorking(first);
    });

    for (const [event, end] of [
      ["disposal", (gpu) => gpu.dispose()],
      ["loss", (gpu) => loseDevice(gpu.device)],
    ]) {
      it(`is replaced, once, after ${event}`, async () => {
        const old = await shared();
        await end(old);
        const [first, second] = await Promise.all([shared(), shared()]);
        expect(first).not.to.equal(old);
        expect(second).to.equal(first);
        await expectWorking(first);
      });
    }
  });

  describe("on an adopted device", () => {
    it("leaves the device alive and unmodified", async () => {
      const device = await openDevice({ requiredFeatures: ["timestamp-query"] });
      const snapshot = () => [device, device.queue].map(Object.getOwnPropertyDescriptors);
      const before = snapshot();
      const gpu = await openContext({ device });
      expect(gpu.device).to.equal(device);
      await exercise(gpu);
      expect(snapshot()).to.deep.equal(before);
      gpu.dispose();
      expect(snapshot()).to.deep.equal(before);
      const buffer = device.createBuffer({ size: 4, usage: Usage.COPY_SRC | Usage.COPY_DST });
      device.queue.writeBuffer(buffer, 0, u32(5));
      expect(await readRaw(device, buffer)).to.deep.equal([5]);
    });

    it("keeps the methods that the owner has put on the device", async () => {
      const { gpu, device } = await openAdopted();
      const before = { ...device };
      await exercise(gpu);
      expect(before).to.have.property("createBuffer");
      expect({ ...device }).to.deep.equal(before);
    });

    it("keeps its own errors out of the owner's error scope", async () => {
      const { gpu, spy, device } = await openAdopted();
      device.pushErrorScope("validation");
      await rejectsCode("shader", gpu.kernel(INCREMENT.replace("+=", "+= nothing +")));
      inject(spy, Fault.submitDropped);
      const read = gpu.buffer(4).read();
      expect(spy.scopes).to.have.length(1);
      await rejectsCode("validation", read);
      expect(await device.popErrorScope()).to.equal(null);
    });

    it("neither takes nor suffers from the owner's errors", async () => {
      const { gpu, spy, device } = await openAdopted();
      host.expectedErrors.add(device);
      const uncaptured = new Promise((resolve) => device.addEventListener("uncapturederror", resolve));
      const blunder = () => device.createBuffer({ size: 4, usage: 0 });
      const increment = await incrementer(gpu);
      const data = gpu.buffer(u32(1));
      const compiling = gpu.kernel(SCALE);

      device.pushErrorScope("validation");
      increment(data);
      blunder();
      const read = readU32(data);
      const verdict = device.popErrorScope();
      increment(data);
      blunder();

      expect(await verdict).to.be.instanceOf(host.classes.GPUValidationError);
      expect((await uncaptured).error).to.be.instanceOf(host.classes.GPUValidationError);
      expect([await read, await readU32(data)]).to.deep.equal([[2], [3]]);
      await Promise.all([compiling, gpu.sync()]);
      expect(spy.scopes).to.deep.equal([]);
    });

    it("works beside a second context on that device, and after it", async () => {
      const device = await openDevice();
      const [first, second] = [await openContext({ device }), await openContext({ device })];
      await Promise.all([expectWorking(first), expectWorking(second)]);
      first.dispose();
      await expectWorking(second);
    });

    it("fails clearly when the device is already lost", async () => {
      const [known, fresh] = [await openDevice(), await openDevice()];
      await loseDevice(known);
      await rejectsCode("device-lost", openContext({ device: known }), /lost/);
      fresh.destroy();
      await rejectsCode("device-lost", openContext({ device: fresh }), /lost/);
    });
  });

  describe("being disposed", () => {
    for (const [whose, open, destroys] of [
      ["its own", () => openSpied(), 1],
      ["an adopted", () => openAdopted({}, { requiredFeatures: ["timestamp-query"] }), 0],
    ]) {
      it(`destroys everything that it made on ${whose} device, once`, async () => {
        const { gpu, spy } = await open();
        await exercise(gpu);
        const pending = rejectsCode("disposed", gpu.buffer(4).read());
        gpu.dispose();
        gpu[Symbol.dispose]();
        await pending;
        await turn();
        expect(spy.created.map(({ kind }) => kind)).to.include("querySet");
        expect(spy.created.filter(({ destroyed }) => destroyed !== 1)).to.deep.equal([]);
        expect(spy.deviceDestroyed).to.equal(destroys);
      });
    }

    it("submits what is pending first", async () => {
      const { gpu, device } = await openAdopted();
      const increment = await incrementer(gpu);
      const raw = device.createBuffer({ size: 4, usage: Usage.STORAGE | Usage.COPY_SRC });
      increment(gpu.importBuffer(raw), 7);
      gpu.dispose();
      expect(await readRaw(device, raw)).to.deep.equal([7]);
    });

    it("rejects what is pending without the GPU's answer, and reports no loss", async () => {
      const losses = [];
      const { gpu, spy } = await openSpied({ onLost: (info) => losses.push(info) });
      const increment = await incrementer(gpu);
      const [data, target] = [gpu.buffer(u32(1)), u32(0)];
      const sequence = gpu.record(() => increment(data));
      const gate = new Gate(spy);
      sequence.submit();
      const pending = [
        data.readInto(target),
        sequence.wait(),
        gpu.profile(() => increment(data)),
        gpu.sync(),
        gpu.kernel(SCALE),
      ];
      gpu.dispose();
      await Promise.all(pending.map((promise) => rejectsCode("disposed", promise)));
      gate.open();
      await spy.device.lost;
      await turn();
      expect([losses, [...target]]).to.deep.equal([[], [0]]);
    });

    it("refuses every later call, on itself and on what it made", async () => {
      const gpu = await openContext();
      const [buffer, kernel] = [gpu.buffer(4), await gpu.kernel(INCREMENT)];
      const [bound, sequence] = [kernel.bind({ data: buffer, amount: 1 }), gpu.record(() => {})];
      const { memory } = gpu;
      gpu.dispose();
      for (const call of [
        () => gpu.buffer(4),
        () => gpu.flushCommands(),
        () => gpu.record(() => {}),
        () => memory.alloc(4),
        () => buffer.read(),
        () => buffer.write(u32(1)),
        () => kernel.run({ data: buffer, amount: 1 }, 1),
        () => bound.run(1),
        () => sequence.submit(),
      ]) {
        throwsCode("disposed", call);
      }
      const promises = [gpu.sync(), gpu.kernel(SCALE), gpu.recover(), gpu.profile(() => {})];
      await Promise.all(promises.map((promise) => rejectsCode("disposed", promise)));
      for (const object of [buffer, kernel, bound, sequence]) object.dispose();
    });

    it("leaves other contexts working, 20 times over", async () => {
      const survivor = await openContext();
      const kept = survivor.buffer(u32(3));
      for (let round = 0; round < 20; round++) {
        const gpu = await openContext();
        await expectWorking(gpu);
        gpu.dispose();
      }
      expect(await readU32(kept)).to.deep.equal([3]);
    });
  });
});
