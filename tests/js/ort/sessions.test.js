// `sluice-gpu/ort`: ONNX Runtime Web's interface, with tensors on the host and on the GPU.

import { expect } from "chai";
import * as other from "onnxruntime-common";
import { WebGpuContext } from "sluice-gpu";
import * as ort from "sluice-gpu/ort";
import { backend, env, InferenceSession, Tensor } from "sluice-gpu/ort";
import {
  BOOL,
  DOUBLE,
  external,
  FLOAT,
  FLOAT16,
  INT32,
  INT64,
  INT8,
  model,
  node,
  UINT8,
} from "../onnx/files.js";
import { afterTest } from "../support/cleanup.js";
import { openDevice, readRaw, statsSince } from "../support/contexts.js";
import { rejectsCode } from "../support/errors.js";
import { host, Usage } from "../support/host.js";

const ON_GPU = { preferredOutputLocation: "gpu-buffer" };

/** y is x + x, and z is x twice over. */
const doubling = (type = FLOAT) =>
  model({
    nodes: [node("Add", "x x", "y"), node("Concat", "x x", "z", { axis: 0 })],
    inputs: { x: [type, ["n"]] },
    outputs: { y: [type, ["n"]], z: type },
  });

async function open(file, options, Session = InferenceSession) {
  const session = await Session.create(file, options);
  afterTest(() => session.release());
  return session;
}

/** Padded, as ONNX Runtime's manual has it. */
function bufferOf(device, data) {
  const usage = Usage.STORAGE | Usage.COPY_DST | Usage.COPY_SRC;
  const buffer = device.createBuffer({ size: 16 * Math.ceil(data.byteLength / 16), usage });
  device.queue.writeBuffer(buffer, 0, data);
  return buffer;
}

describe("the interface of ONNX Runtime", () => {
  it("keeps its released names, as exports and on the default one", () => {
    const names = ["backend", "env", "InferenceSession", "registerBackend", "Tensor"];
    for (const name of names) expect(ort.default[name], name).to.equal(ort[name]).and.to.not.equal(undefined);
  });

  let gpu;

  before(async () => (gpu = await WebGpuContext.shared({ gpu: host.gpu })));
  after(() => gpu.dispose());

  it("describes a model, gives the outputs that are asked for, and frees everything", async () => {
    const since = statsSince(gpu);
    const session = await open(doubling(), {
      executionProviders: ["wasm"],
      freeDimensionOverrides: { n: 2 },
    });
    expect([session.inputNames, session.outputNames]).to.deep.equal([["x"], ["y", "z"]]);
    expect(session.inputMetadata).to.deep.equal([{ name: "x", isTensor: true, type: "float32", shape: [2] }]);
    const results = await session.run({ x: new Tensor("float32", [1, 2]) }, ["z"]);
    expect(results).to.have.all.keys("z");
    expect(results.z)
      .to.be.instanceOf(Tensor)
      .and.deep.include({ dims: [4], data: Float32Array.of(1, 2, 1, 2) });
    await session.release();
    expect(since()).to.include({ liveBytes: 0, downloadedBytes: 16 });
    await rejectsCode("disposed", session.run({ x: new Tensor("float32", [1]) }));
  });

  it("takes and gives each type in its own kind of array", async () => {
    for (const [code, type, data] of [
      [INT64, "int64", BigInt64Array.of(-(2n ** 31n), 5n)],
      [DOUBLE, "float64", Float64Array.of(0.5, -3)],
      [FLOAT16, "float16", Uint16Array.of(0x3c00, 0xc000, 0x3800)],
      [BOOL, "bool", Uint8Array.of(1, 0, 1)],
      [UINT8, "uint8", Uint8Array.of(200, 0, 7)],
      [INT8, "int8", Int8Array.of(-128, 3, 7)],
      [5, "int16", Int16Array.of(-300, 3)],
      [FLOAT, "float32", new Float32Array(0)],
    ]) {
      const nodes = [node("Concat", "x x", "y", { axis: 0 })];
      const session = await open(model({ nodes, inputs: { x: code }, outputs: { y: code } }));
      const x = new Tensor(type, data);
      const { y } = await session.run({ x });
      expect([y.type, y.data.constructor, [...y.data]]).to.deep.equal([
        type,
        x.data.constructor,
        [...x.data, ...x.data],
      ]);
    }
  });

  it("keeps an output on the GPU from one run to the next, with no read and no new buffer", async () => {
    const [session, all] = [await open(doubling(), ON_GPU), statsSince(gpu)];
    let [x, since] = [new Tensor("float32", [1, 2])];
    for (let step = 0; step < 8; step++) {
      if (step === 5) since = statsSince(gpu);
      const { y } = await session.run({ x }, ["y"]);
      x.dispose();
      x = y;
    }
    expect(since()).to.include({ downloadedBytes: 0, uploadedBytes: 0, buffersCreated: 0 });
    expect(x.location).to.equal("gpu-buffer");
    expect([...(await x.getData(true))]).to.deep.equal([256, 512]);
    await session.release();
    expect(all().liveBytes).to.equal(0);
  });

  it("reads the user's buffers, and fills those that are made ahead", async () => {
    const [session, device] = [await open(doubling()), await env.webgpu.device];
    const onGpu = (data) =>
      Tensor.fromGpuBuffer(bufferOf(device, data), { dataType: "float32", dims: [data.length] });
    const [x, y, z] = [
      onGpu(Float32Array.of(1, 2, 3)),
      onGpu(new Float32Array(3)),
      new Tensor(new Float32Array(6)),
    ];
    const results = await session.run({ x }, { y, z });
    expect([results.y === y, results.z === z, [...z.data]]).to.deep.equal([true, true, [1, 2, 3, 1, 2, 3]]);
    expect(await readRaw(device, y.gpuBuffer)).to.deep.equal([
      ...new Uint32Array(Float32Array.of(2, 4, 6, 0).buffer),
    ]);
    device.queue.writeBuffer(x.gpuBuffer, 0, Float32Array.of(5));
    expect([...(await session.run({ x })).y.data]).to.deep.equal([10, 4, 6]);
    await rejectsCode("invalid-argument", session.run({ x }, { y: z }), "float32 [3]", "float32 [6]");
    const long = Tensor.fromGpuBuffer(x.gpuBuffer, { dataType: "float32", dims: [5] });
    await rejectsCode("invalid-argument", session.run({ x: long }), '"x" needs 20 bytes');
  });

  it("takes a result's buffer again as another type or size", async () => {
    const floats = await open(doubling(), ON_GPU);
    const [ints, device] = [
      await open(doubling(INT32), { preferredOutputLocation: null }),
      await env.webgpu.device,
    ];
    const { y } = await floats.run({ x: new Tensor("float32", [1, 2]) }, ["y"]);
    const as = (dataType, length) => Tensor.fromGpuBuffer(y.gpuBuffer, { dataType, dims: [length] });
    await ints.run({ x: new Tensor("int32", [5, 6]) }, { y: as("int32", 2) });
    expect(await readRaw(device, y.gpuBuffer, 8)).to.deep.equal([10, 12]);
    expect([...(await ints.run({ x: as("int32", 1) })).y.data]).to.deep.equal([20]);
    await floats.run({ x: new Tensor("float32", [3, 4]) }, { y });
    await floats.run({ x: new Tensor("float32", [9]) }, { y: as("float32", 1) });
    expect([...(await y.getData())]).to.deep.equal([18, 8]);
  });

  it("lays int64 out in two words in a buffer, and refuses one that does not fit", async () => {
    const [session, device] = [await open(doubling(INT64), ON_GPU), await env.webgpu.device];
    const onGpu = (...values) =>
      Tensor.fromGpuBuffer(bufferOf(device, BigInt64Array.from(values)), { dataType: "int64", dims: [2] });
    const { y } = await session.run({ x: onGpu(-1n, 3n) }, ["y"]);
    expect(await readRaw(device, y.gpuBuffer, 16)).to.deep.equal([2 ** 32 - 2, 2 ** 32 - 1, 6, 0]);
    device.queue.writeBuffer(y.gpuBuffer, 8, BigInt64Array.of(10n));
    expect([...(await (await session.run({ x: y })).y.getData())]).to.deep.equal([-4n, 20n]);
    expect([...(await y.getData())]).to.deep.equal([-2n, 10n]);
    await rejectsCode("out-of-range", session.run({ x: onGpu(1n, 2n ** 32n) }), '"x"');
    await rejectsCode("out-of-range", session.run({ x: new Tensor("int64", [2n ** 31n]) }), '"x"');
  });

  it("takes external data by its path", async () => {
    const constants = [external("w", [2], { location: "w.bin" })];
    const file = model({ nodes: [node("Add", "x w", "y")], inputs: { x: FLOAT }, constants });
    const session = await open(file, {
      externalData: [{ path: "./w.bin", data: Float32Array.of(10, 20).buffer }],
    });
    expect([...(await session.run({ x: new Tensor("float32", [1, 2]) })).y.data]).to.deep.equal([11, 22]);
  });

  it("runs on a device of the user's", async () => {
    const device = await openDevice();
    const x = Tensor.fromGpuBuffer(bufferOf(device, Float32Array.of(1, 2)), {
      dataType: "float32",
      dims: [2],
    });
    const sessions = [await open(doubling(), { executionProviders: [{ name: "webgpu", device }] })];
    env.webgpu.device = device;
    afterTest(() => (env.webgpu.device = undefined));
    sessions.push(await open(doubling()));
    for (const session of sessions) expect([...(await session.run({ x })).y.data]).to.deep.equal([2, 4]);
  });

  it("is a back end of another copy of ONNX Runtime, whose own tensors it gives", async () => {
    other.registerBackend("sluice", backend, 1);
    const options = { executionProviders: ["sluice"], preferredOutputLocation: { y: "gpu-buffer" } };
    const session = await open(doubling(), options, other.InferenceSession);
    const first = await session.run({ x: new other.Tensor("float32", [1, 2]) });
    const { y, z } = await session.run({ x: first.y });
    expect([y instanceof other.Tensor, y.location, z instanceof other.Tensor]).to.deep.equal([
      true,
      "gpu-buffer",
      true,
    ]);
    expect([...(await y.getData()), ...z.data]).to.deep.equal([4, 8, 2, 4, 2, 4]);
  });

  it("refuses what it cannot do, and a wrong feed, and leaves nothing", async () => {
    const since = statsSince(gpu);
    await rejectsCode("unsupported", open(doubling(), { enableProfiling: true }), "gpu.profile");
    await rejectsCode("unsupported", open(doubling(), { preferredOutputLocation: "ml-tensor" }), "ml-tensor");
    await rejectsCode("unsupported", open(doubling(DOUBLE), ON_GPU), '"y" is float64');
    const [session, x] = [await open(doubling(INT64)), new Tensor("int64", [1n])];
    await rejectsCode("invalid-argument", session.run({ x: new Tensor("int32", [1]) }), "int64", "int32");
    await rejectsCode("invalid-argument", session.run({ x: new Tensor("int64", [1n], [1, 1]) }), '"x"');
    await rejectsCode("invalid-argument", session.run({ x, surplus: x }), "surplus");
    await session.release();
    expect(since().liveBytes).to.equal(0);
  });
});
