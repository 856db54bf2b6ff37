// Labels: on WebGPU's objects, in profiles and in errors.

import { expect } from "chai";
import { u32 } from "../support/bytes.js";
import { openContext, openSpied, statsSince } from "../support/contexts.js";
import { rejectsCode, throwsCode } from "../support/errors.js";
import { incrementer, SCALE } from "../support/kernels.js";

describe("WebGPU", () => {
  it("has the label of each module and pipeline, also on a new device", async () => {
    const labels = [];
    const watch = (spy) => {
      for (const name of ["createShaderModule", "createComputePipeline", "createComputePipelineAsync"])
        spy.hook(name, (proceed, [{ label }]) => (labels.push(label), proceed()));
    };
    const { gpu, spy, spies } = await openSpied();
    watch(spy);
    const step = await incrementer(gpu, { label: "step" });
    (await gpu.kernel(SCALE)).dispose();
    gpu.tensor([1, 2]).softmax().realize();
    gpu.record(() => gpu.tensor([1, 2]).sum());
    expect(labels.splice(0)).to.deep.equal(
      ["step", "main", "softmax", "sum"].flatMap((name) => [name, name]),
    );

    await gpu.sync();
    spies.push = watch;
    await gpu.recover();
    step(gpu.buffer(4));
    expect(labels.filter((label) => label !== "sluice probe")).to.deep.equal(["step", "step"]);
  });

  it("has a buffer's label for as long as that buffer has the memory", async () => {
    const { gpu, spy } = await openSpied();
    const labelled = () => spy.created.map(({ object }) => object.label).filter(Boolean);
    const first = gpu.buffer(4096, { label: "first" });
    expect(labelled()).to.deep.equal(["first"]);
    first.dispose();
    expect(labelled()).to.deep.equal([]);
    const since = statsSince(gpu);
    gpu.buffer(4096, { label: "second" });
    expect([labelled(), since().buffersCreated]).to.deep.equal([["second"], 0]);
  });
});

describe("gpu.label", () => {
  let gpu, step, data;
  const labelsOf = async (body) =>
    (await gpu.profile(body)).toChromeTrace().traceEvents.map(({ name }) => name);

  beforeEach(async () => {
    gpu = await openContext();
    [step, data] = [await incrementer(gpu, { label: "step" }), gpu.buffer(u32(0))];
  });

  it("goes before the labels in a profile, nested, and only for its body", async () => {
    const labels = await labelsOf(() => {
      step(data);
      gpu.label("outer", () => {
        step(data);
        gpu.label("inner", () => step(data));
        step(data);
      });
      step(data);
    });
    expect(labels).to.deep.equal(["step", "outer: step", "outer: inner: step", "outer: step", "step"]);
  });

  it("covers the put-off work that its body returns, with the shapes that tell products apart", async () => {
    const [x, up, down] = [
      [4, 8],
      [8, 16],
      [16, 8],
    ].map((shape) => gpu.ones(shape).realize());
    let y;
    const labels = await labelsOf(() => {
      const { h } = gpu.label("up", () => ({ h: x.matmul(up).relu() }));
      y = h.matmul(down).softmax().realize();
    });
    expect(labels).to.deep.equal(["up: matmul [4, 8] [8, 16]", "matmul [4, 16] [16, 8]", "softmax [4, 8]"]);
    expect([...(await y.data())]).to.deep.equal(Array(32).fill(1 / 8));
  });

  it("leaves fusion alone outside a profile", async () => {
    const [x, since] = [gpu.tensor([1, 2]), statsSince(gpu)];
    expect(
      await gpu
        .label("a", () => x.neg())
        .abs()
        .array(),
    ).to.deep.equal([1, 2]);
    expect(since().dispatches).to.equal(1);
  });

  it("is recorded, and goes before a replay too", async () => {
    const x = gpu.tensor([1, 2]);
    const sequence = gpu.label("model", () => gpu.record(() => gpu.label("head", () => x.exp())));
    const labels = await labelsOf(() => {
      sequence.submit();
      for (const name of ["again", "model"]) gpu.label(name, () => sequence.submit());
    });
    const recorded = "model: head: elementwise [2]";
    expect(labels).to.deep.equal([recorded, `again: ${recorded}`, recorded]);
  });

  it("goes before an error's message, and ends with the error", async () => {
    const fail = () => step({ byteLength: 4 });
    const error = throwsCode("invalid-argument", () => gpu.label("a", () => gpu.label("b", fail)));
    expect(error.message).to.equal(`a: b: ${throwsCode("invalid-argument", fail, /^kernel "step"/).message}`);
    expect(await labelsOf(() => step(data))).to.deep.equal(["step"]);
  });

  it("takes a name and a synchronous body, which may return a read", async () => {
    throwsCode("invalid-argument", () => gpu.label(3, () => {}), "name");
    throwsCode("invalid-argument", () => gpu.label("a"), "body");
    throwsCode("invalid-argument", () => gpu.label("a", async () => {}), "synchronous");
    expect(await gpu.label("a", () => gpu.tensor(3).item())).to.equal(3);
    await rejectsCode("shader", gpu.kernel("no WGSL"), /^(?!a: )/);
  });
});
