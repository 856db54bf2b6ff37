// gpu.prepare, and kernels that compile side by side.

import { expect } from "chai";
import { range, readU32, u32 } from "../support/bytes.js";
import { openContext, openSpied, readRaw, statsSince } from "../support/contexts.js";
import { rejectsCode, throwsCode } from "../support/errors.js";
import { Gate } from "../support/gates.js";
import { Usage } from "../support/host.js";
import { expectWorking, incrementer } from "../support/kernels.js";
import { watch } from "../support/promises.js";

const counting = (gpu, shape) =>
  gpu.tensor(
    range(shape.reduce((a, b) => a * b)).map((i) => i % 5),
    { shape },
  );

describe("gpu.prepare", () => {
  const BODIES = {
    "a product with an epilogue": ({ x, w }) => x.matmul(w).relu(),
    "several results": ({ x, w }) => {
      const h = x.matmul(w).neg();
      return [h.softmax(), { doubled: x.mul(2) }];
    },
    "random numbers with no seed": ({ gpu, x }) => gpu.rand(x.shape).add(x),
    "a write over what is still to be read": ({ x }) => {
      const old = x.transpose();
      x.assign(x.add(1));
      return old.sum(0);
    },
    "an upload, a fill and a copy of odd bytes": ({ gpu, bytes }) => {
      bytes.fill(7);
      gpu.buffer(u32(1, 2)).copyTo(bytes, { from: 1, to: 2, size: 3 });
      return gpu.tensor([1, 2]).exp();
    },
  };
  const tensorsIn = (value) => (value.realize ? [value] : Object.values(value).flatMap(tensorsIn));

  for (const [name, run] of Object.entries(BODIES)) {
    it(`compiles all of ${name}, in or out of a scope, and runs nothing`, async () => {
      const { gpu, spy } = await openSpied();
      const given = { gpu, x: counting(gpu, [4, 8]), w: counting(gpu, [8, 4]), bytes: gpu.buffer(u32(5, 6)) };
      const contents = () => Promise.all([given.x.array(), readU32(given.bytes)]);
      const [before, body] = [await contents(), () => run(given)];
      const since = statsSince(gpu);
      await gpu.prepare(body);
      const { pipelinesCreated, ...others } = since();
      expect(Object.entries(others).filter(([, rise]) => rise !== 0)).to.deep.equal([]);
      expect(spy.count("createComputePipelineAsync")).to.equal(pipelinesCreated).and.be.above(0);
      expect(await contents()).to.deep.equal(before);

      for (const call of [() => gpu.scope(body), body])
        await Promise.all(tensorsIn(call()).map((tensor) => tensor.data()));
      expect([since().pipelinesCreated, spy.count("createComputePipeline")]).to.deep.equal([
        pipelinesCreated,
        0,
      ]);
    });
  }

  it("compiles a result that the body drops, and no step on the way to it", async () => {
    const gpu = await openContext();
    const [x, since] = [gpu.tensor([1, 4]), statsSince(gpu)];
    await gpu.prepare(() => void x.sqrt().neg().add(1));
    expect(since().pipelinesCreated).to.equal(1);
    expect(await x.sqrt().neg().add(1).array()).to.deep.equal([0, -1]);
    expect(since().pipelinesCreated).to.equal(1);
  });

  it("starts every kernel before any is done, and holds up no other work", async () => {
    const { gpu, spy } = await openSpied();
    const [x, gate] = [gpu.tensor([1, 2]), new Gate(spy, ["createComputePipelineAsync"])];
    const preparing = gpu.prepare(() => [x.exp(), x.sum(), x.softmax()]);
    const state = watch(preparing);
    expect(gate.held).to.have.length(3);
    expect(await x.array()).to.deep.equal([1, 2]);
    await gate.quiet();
    expect(state.settled).to.equal(false);
    gate.open();
    await preparing;
  });

  it("leaves alone what users' kernels, writes and put-off tensors would change", async () => {
    const gpu = await openContext();
    const step = await incrementer(gpu);
    gpu.buffer(u32(9, 9)).dispose();
    const [zeros, data, x] = [gpu.buffer(8), gpu.buffer(u32(1, 2)), gpu.tensor([1, 2])];
    const lazy = x.mul(3);
    step(data);
    await gpu.prepare(() => {
      step(data);
      zeros.write(u32(3, 3));
      x.write([7, 7]);
      lazy.assign(lazy.add(x));
    });
    step(data);
    const all = [readU32(zeros), readU32(data), x.array(), lazy.array()];
    expect((await Promise.all(all)).flat()).to.deep.equal([0, 0, 3, 4, 1, 2, 3, 6]);
  });

  it("frees all that the body makes, even what it keeps", async () => {
    const gpu = await openContext();
    let made;
    await gpu.prepare(() => (made = [gpu.keep(gpu.ones([2])), gpu.buffer(4)]));
    throwsCode("disposed", () => made[0].neg());
    throwsCode("disposed", () => made[1].fill(1));
  });

  it("refuses a read, a wait, a body that is not synchronous and bad options, and goes on working", async () => {
    const gpu = await openContext();
    const x = gpu.tensor([1, 2]);
    const calls = [() => x.data(), () => void x.buffer.read(), () => gpu.record(() => {})];
    calls.push(
      ...["sync", "prepare"].map(
        (name) => () => void gpu[name](...(name === "sync" ? [] : [() => {}])).catch(() => {}),
      ),
    );
    for (const body of calls) await rejectsCode("invalid-state", gpu.prepare(body), "body of prepare()");
    const late = async () => (await null, x.assign(0));
    for (const body of [late, () => Promise.resolve()])
      await rejectsCode("invalid-argument", gpu.prepare(body), "synchronous");
    await rejectsCode("invalid-argument", gpu.prepare(3), "body");
    await rejectsCode(
      "invalid-argument",
      gpu.prepare(() => {}, { tune: 1 }),
      "tune",
    );
    await rejectsCode(
      "invalid-argument",
      gpu.prepare(() => {}, { tuned: true }),
      "tuned",
    );
    expect(await x.array()).to.deep.equal([1, 2]);
    await expectWorking(gpu);
  });

  it("rejects with what the body throws, and leaves the context as it was", async () => {
    const gpu = await openContext();
    const [x, since, thrown] = [counting(gpu, [8, 8]), statsSince(gpu), new Error("mine")];
    const body = () => {
      x.assign(x.matmul(x));
      throw thrown;
    };
    expect(await gpu.prepare(body, { tune: true }).catch((error) => error)).to.equal(thrown);
    expect(since()).to.include({ liveBytes: 0, submits: 0 });
    expect(await x.sum().item()).to.equal(126);
  });

  it("rejects for a kernel that the browser refuses, and when the context is disposed", async () => {
    const { gpu, spy } = await openSpied();
    const x = gpu.tensor([1, 2]);
    const unhook = spy.hook("createShaderModule", (proceed) => proceed({ code: "no WGSL" }));
    await rejectsCode(
      "validation",
      gpu.prepare(() => x.sum()),
      'kernel "sum"',
    );
    unhook();
    new Gate(spy, ["createComputePipelineAsync"]);
    const preparing = gpu.prepare(() => x.exp());
    gpu.dispose();
    await rejectsCode("disposed", preparing);
  });
});

describe("gpu.prepare, when its body takes a raw object", () => {
  it("gives a buffer its zeros first, and keeps a raw write to it", async () => {
    const gpu = await openContext();
    gpu.buffer(u32(7, 7, 7, 7)).dispose();
    const buffer = gpu.buffer(16);
    let raw;
    await gpu.prepare(() => void (raw = buffer.gpuBuffer));
    gpu.device.queue.writeBuffer(raw, 4, u32(5));
    expect(await readU32(buffer)).to.deep.equal([0, 5, 0, 0]);
  });

  it("does the same for a texture, and goes on working after one that the body made", async () => {
    const gpu = await openContext();
    const make = () => gpu.texture({ size: [2, 1], format: "r32uint" });
    const used = make();
    used.write(u32(7, 7));
    used.dispose();
    const texture = make();
    let raw;
    await gpu.prepare(() => void (raw = [texture.gpuTexture, make().gpuTexture][0]));
    gpu.device.queue.writeTexture({ texture: raw }, u32(5), {}, [1, 1]);
    expect([...(await texture.read())]).to.deep.equal([5, 0]);
    await gpu.sync();
  });
});

describe("new tensor kernels in eager code", () => {
  it("compile side by side while the batch waits, which still keeps to maxBatch", async () => {
    const { gpu, spy } = await openSpied({ maxBatch: 2 });
    const [x, gate] = [gpu.tensor([1, 4]), new Gate(spy, ["createComputePipelineAsync"])];
    const read = x.sqrt().realize().neg().realize().sum().item();
    await gate.quiet();
    expect([gate.held.length, spy.count("submit")]).to.deep.equal([3, 0]);
    gate.open();
    expect(await read).to.equal(-3);
    expect([spy.count("submit"), spy.count("createComputePipeline")]).to.deep.equal([2, 0]);
  });

  it("do not hold back work on a buffer that the user can reach", async () => {
    const { gpu, spy } = await openSpied();
    const step = await incrementer(gpu);
    const raw = gpu.device.createBuffer({ size: 4, usage: Usage.STORAGE | Usage.COPY_SRC });
    new Gate(spy, ["createComputePipelineAsync"]);
    gpu.tensor([1, 4]).sqrt().realize();
    step(gpu.importBuffer(raw));
    await new Promise((resolve) => setTimeout(resolve));
    expect(await readRaw(gpu.device, raw)).to.deep.equal([1]);
  });
});
