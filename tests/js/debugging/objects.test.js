// What all the public classes share: their text, working behind a Proxy, their stacks and their arguments.

import { expect } from "chai";
import * as main from "sluice-gpu";
import { installPython, TensorBridge } from "sluice-gpu/python";
import { createTvmContext, initWebGPU } from "sluice-gpu/tvm";
import { readU32, u32 } from "../support/bytes.js";
import { afterTest } from "../support/cleanup.js";
import { openContext, openDevice, statsSince } from "../support/contexts.js";
import { rejectsCode, throwsCode } from "../support/errors.js";
import { host } from "../support/host.js";
import { INCREMENT } from "../support/kernels.js";

const { WebGpuContext } = main;
const newMemory = () => new WebAssembly.Memory({ initial: 1 });

async function openTvm() {
  const context = await createTvmContext({ memory: newMemory() }, await openDevice());
  afterTest(() => context.dispose());
  return context;
}

describe("an object's text", () => {
  it("says what it is with no GPU work, also once it is disposed", async () => {
    const gpu = await openContext();
    const kernel = await gpu.kernel(INCREMENT, { label: "step" });
    const attached = gpu.attachMemory(newMemory());
    const texts = new Map([
      [gpu.zeros([2, 3]).exp(), "Tensor float32 [2, 3]"],
      [gpu.tensor(true), "Tensor bool []"],
      [gpu.buffer(12), "DeviceBuffer 12 bytes"],
      [gpu.buffer(8, { label: "state" }), 'DeviceBuffer "state" 8 bytes'],
      [kernel.bind(), 'BoundKernel "step"'],
      [kernel, 'Kernel "step"'],
      [gpu.memory.callStack(), "CallStack in own memory"],
      [attached, "LinearMemory attached"],
    ]);
    const [sequence, since] = [gpu.record(() => {}), statsSince(gpu)];
    for (const [object, text] of texts) {
      expect(String(object)).to.equal(text);
      object.dispose();
      expect(`${object}`).to.equal(`${text} (disposed)`);
    }
    expect(since()).to.include({ dispatches: 0, submits: 0 });
    expect(String(sequence)).to.equal("Sequence idle");
    expect(String(new TensorBridge(gpu))).to.equal("TensorBridge holding 0");
    expect(String(await openTvm())).to.match(/^TvmContext on WebGpuContext/);
    expect(String(gpu)).to.match(/^WebGpuContext[^(]*$/);
    gpu.dispose();
    expect(String(gpu)).to.match(/^WebGpuContext.* \(disposed\)$/);
    expect(String(sequence)).to.equal("Sequence (disposed)");
  });

  it("is right for each of many shapes and dtypes", async () => {
    const gpu = await openContext();
    for (let round = 0; round < 2; round++)
      for (let side = 0; side < 70; side++)
        for (const dtype of ["int32", "uint8"])
          expect(String(gpu.zeros([side, 2], dtype))).to.equal(`Tensor ${dtype} [${side}, 2]`);
  });

  it("has its gist in the first own property, which is what a browser's console shows", async () => {
    const gpu = await openContext();
    expect(Object.values(gpu.zeros([2, 3]))[0]).to.equal("float32 [2, 3]");
    expect(Object.values(gpu.buffer(4, { label: "a" }))[0]).to.equal('"a" 4 bytes');
  });
});

/** As a reactive framework's: each object that is reached through it is wrapped too, once. */
const proxies = new WeakMap();
function deep(value) {
  if (typeof value !== "object" || value === null) return value;
  if (!proxies.has(value))
    proxies.set(value, new Proxy(value, { get: (...reach) => deep(Reflect.get(...reach)) }));
  return proxies.get(value);
}

for (const [kind, wrap] of Object.entries({ plain: (value) => new Proxy(value, {}), deep })) {
  describe(`behind a ${kind} Proxy`, () => {
    it("a context and its tensors work", async () => {
      const gpu = wrap(await openContext());
      const raw = gpu.tensor([1, 2]);
      const x = wrap(raw);
      expect(await x.add(x).array()).to.deep.equal([2, 4]);
      expect(await gpu.concat(wrap([x, raw])).array()).to.deep.equal([1, 2, 1, 2]);
      expect(await gpu.scope(() => wrap(x.neg())).array()).to.deep.equal([-1, -2]);
      expect(x.buffer.byteLength).to.equal(8);
      expect([String(x), gpu.memory.alloc(4) > 0]).to.deep.equal(["Tensor float32 [2]", true]);
      x.dispose();
      throwsCode("disposed", () => raw.neg());
    });

    it("kernels, buffers and sequences work", async () => {
      const gpu = await openContext();
      const [kernel, data] = [wrap(await gpu.kernel(INCREMENT)), wrap(gpu.buffer(u32(0)))];
      kernel.run({ data, amount: 1 }, 1);
      const bound = wrap(kernel.bind({ data }));
      bound.set("amount", 10);
      wrap(gpu.record(() => bound.run(1))).submit();
      expect(await readU32(data)).to.deep.equal([11]);
    });

    it("a bridge and a TVM context work", async () => {
      const [bridge, tvm] = [wrap(new TensorBridge(wrap(await openContext()))), wrap(await openTvm())];
      expect([...(await bridge.read(bridge.relu(bridge.allocate([-1, 2]))))]).to.deep.equal([0, 2]);
      tvm.getDeviceAPI("deviceAllocDataSpace")(4);
      await tvm.sync();
      expect(tvm.runtimeStatsText()).to.include("peak-memory=1 MB");
    });
  });
}

describe("an error's stack", () => {
  const frames = ({ stack }) => stack.split("\n").filter((line) => /^\s+at |@/.test(line));
  const caught = (call) => throwsCode(["invalid-argument", "disposed"], call);

  it("has the method, and then the frames that called it", async () => {
    const gpu = await openContext();
    const [x, gone] = [gpu.zeros([2]), gpu.zeros([2])];
    gone.dispose();
    let here;
    const mark = () => void (here = frames(new Error()).slice(1));
    for (const call of [
      () => (mark(), x.reshape([3])),
      () => (mark(), gone.shape),
      () => (mark(), gpu.buffer(-1)),
    ]) {
      for (const run of [call, () => gpu.scope(call)])
        expect(frames(caught(run)).slice(2, 4))
          .to.deep.equal(here.slice(1, 3))
          .and.have.length(2);
    }
  });

  it("is left alone if the error is the user's", async () => {
    const gpu = await openContext();
    const error = new main.SluiceError("invalid-argument", "mine");
    const { stack } = error;
    const thrower = () => {
      throw error;
    };
    expect(caught(() => gpu.scope(thrower)).stack).to.equal(stack);
  });

  // Firefox keeps the callers of an async function only while its debugger is open.
  if (host.name !== "firefox") {
    it("has the function that awaits a rejection", async () => {
      const gpu = await openContext();
      async function compiles() {
        await gpu.kernel("no WGSL");
      }
      expect(frames(await rejectsCode("shader", compiles()))[1]).to.include("compiles");
    });
  }
});

describe("a surplus argument", () => {
  it("is refused before anything is done", async () => {
    const gpu = await openContext();
    const buffer = gpu.buffer(u32(1, 2));
    throwsCode(
      "invalid-argument",
      () => buffer.fill(0, "float32", 4, 4),
      "DeviceBuffer.fill",
      "4 arg",
      "most 2",
    );
    throwsCode("invalid-argument", () => buffer.write(u32(7, 8), 0, undefined, 1), "4 arguments");
    throwsCode("invalid-argument", () => gpu.bindCanvas({}, {}, 1), "at most 2");
    throwsCode("invalid-argument", () => new TensorBridge(gpu, {}), "at most 1");
    expect(await readU32(buffer)).to.deep.equal([1, 2]);
  });

  it("is a rejection where every failure is", async () => {
    const gpu = await openContext();
    for (const call of [
      () => WebGpuContext.create({}, 1),
      () => gpu.kernel(INCREMENT, {}, "main"),
      () => gpu.loadSafetensors("a", {}, 1),
      () => gpu.profile(() => {}, 1),
      () => gpu.recover({}, 1),
      () => installPython({}, gpu, 1),
      () => createTvmContext({}, gpu.device, 1),
      () => initWebGPU({}, gpu.device, 1),
    ])
      await rejectsCode("invalid-argument", call(), "takes at most");
  });

  it("is refused where other libraries take it as a setting", async () => {
    const x = (await openContext()).tensor([1.234]);
    for (const name of ["round", "softplus", "hardSigmoid"])
      throwsCode("invalid-argument", () => x[name](2), name);
  });

  it("is ignored if it is undefined, or if the method takes none", async () => {
    const gpu = await openContext();
    const buffer = gpu.buffer(4, undefined, undefined);
    buffer.fill(3, "uint32", undefined);
    gpu.flushCommands({ type: "click" });
    await gpu.sync(1, 2);
    expect(await readU32(buffer)).to.deep.equal([3]);
    [buffer].forEach(buffer.dispose, buffer);
    throwsCode("disposed", () => buffer.read());
  });
});

describe("the options of the shared context", () => {
  it("are those of the call that makes it, and are checked in every call", async () => {
    await rejectsCode("invalid-argument", WebGpuContext.shared({ pool: 0 }), '"pool"');
    const gpu = await WebGpuContext.shared({ gpu: host.gpu, allowReadback: false });
    afterTest(() => gpu.dispose());
    expect(await WebGpuContext.shared({ allowReadback: true })).to.equal(gpu);
    throwsCode("invalid-state", () => gpu.buffer(4).read());
    await rejectsCode("invalid-argument", WebGpuContext.shared({ pool: 0 }), '"pool"');
    await rejectsCode("invalid-argument", WebGpuContext.shared({}, {}), "at most 1");
    expect(await WebGpuContext.shared()).to.equal(gpu);
  });

  it("may say where the wasm is", async () => {
    const message = await host.isolated(async (load) => {
      const { WebGpuContext } = await load();
      return WebGpuContext.shared({ wasm: new Uint8Array(8) }).then(String, (error) => error.message);
    });
    expect(message).to.include("wasm could not be loaded");
  });
});

describe("a raw GPUBuffer", () => {
  it("is refused with the way to use it", async () => {
    const gpu = await openContext();
    const [kernel, data] = [await gpu.kernel(INCREMENT), gpu.buffer(16)];
    const raw = gpu.buffer(16).gpuBuffer;
    for (const call of [
      () => kernel.run({ data: raw, amount: 1 }, 1),
      () => kernel.run({ data: { buffer: raw, size: 4 }, amount: 1 }, 1),
      () => kernel.run({ data, amount: raw }, 1),
      () => kernel.bind().set("data", raw),
      () => kernel.dispatch({ data, amount: 1 }, { indirect: raw }),
      () => data.copyTo(raw),
      () => gpu.tensor(raw),
    ])
      throwsCode("invalid-argument", call, "raw GPUBuffer", "gpu.importBuffer(");
  });
});
