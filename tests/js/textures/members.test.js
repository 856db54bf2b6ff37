// Textures take part in all that buffers do: the batch, the pool, scopes, sequences, profiles and failures.

import { expect } from "chai";
import { expectBytes, pattern, range } from "../support/bytes.js";
import { openContext, openSpied, statsSince } from "../support/contexts.js";
import { rejectsCode, throwsCode } from "../support/errors.js";
import { Fault, inject, loseDevice } from "../support/faults.js";
import { TextureUsage, filled, INVERT, inverted, shader } from "./support.js";

const BLUR = shader(
  [
    "src: texture_2d<f32>",
    "how: sampler",
    "dst: texture_storage_2d<rgba8unorm, write>",
    "<uniform> along: vec2f",
  ],
  `let size = vec2f(textureDimensions(dst));
   if (any(vec2f(id.xy) >= size)) { return; }
   var sum = vec4f();
   for (var tap = -2.0; tap <= 2; tap += 1) {
     sum += textureSampleLevel(src, how, (vec2f(id.xy) + 0.5 + 1.5 * tap * along) / size, 0) * (3 - abs(tap)) / 9;
   }
   textureStore(dst, id.xy, sum);`,
  "8, 8",
);

/** The same two passes with nothing of Sluice's. */
async function plainBlur(device, size, data) {
  const { SAMPLED, STORAGE, COPY_SRC, COPY_DST } = TextureUsage;
  const usage = SAMPLED | STORAGE | COPY_SRC | COPY_DST;
  const textures = range(3).map(() => device.createTexture({ size, format: "rgba8unorm", usage }));
  const bytesPerRow = Math.ceil(size[0] / 64) * 256;
  device.queue.writeTexture({ texture: textures[0] }, data, { bytesPerRow: 4 * size[0] }, size);
  const module = device.createShaderModule({ code: BLUR });
  const pipeline = device.createComputePipeline({ layout: "auto", compute: { module } });
  const how = device.createSampler({
    magFilter: "linear",
    minFilter: "linear",
    addressModeU: "repeat",
    addressModeV: "repeat",
  });
  const encoder = device.createCommandEncoder();
  for (const axis of [0, 1]) {
    const buffer = device.createBuffer({ size: 8, usage: 0x48 });
    device.queue.writeBuffer(buffer, 0, Float32Array.of(1 - axis, axis));
    const resources = [textures[axis].createView(), how, textures[axis + 1].createView(), { buffer }];
    const entries = resources.map((resource, binding) => ({ binding, resource }));
    const pass = encoder.beginComputePass();
    pass.setPipeline(pipeline);
    pass.setBindGroup(0, device.createBindGroup({ layout: pipeline.getBindGroupLayout(0), entries }));
    pass.dispatchWorkgroups(...size.map((side) => Math.ceil(side / 8)));
    pass.end();
  }
  const buffer = device.createBuffer({ size: bytesPerRow * size[1], usage: 0x9 });
  encoder.copyTextureToBuffer({ texture: textures[2] }, { buffer, bytesPerRow }, size);
  device.queue.submit([encoder.finish()]);
  await buffer.mapAsync(1);
  return new Uint8Array(buffer.getMappedRange()).filter((_, at) => at % bytesPerRow < 4 * size[0]);
}

describe("textures in the runtime", () => {
  let gpu, spy, invert;

  beforeEach(async () => {
    ({ gpu, spy } = await openSpied());
    invert = await gpu.kernel(INVERT, { label: "invert" });
  });

  const blank = (size = [2, 2]) => gpu.texture({ size, format: "rgba8unorm" });
  const holding = (data) => filled(gpu, [2, 2], "rgba8unorm", data);

  function inverse(src) {
    const dst = blank(src.size);
    invert.run({ src, dst }, src.size);
    return dst;
  }

  it("give plain WebGPU's bytes for a separable blur, in one pass of one submit", async () => {
    const [size, how] = [[67, 45], { filter: "linear", address: "repeat" }];
    const [blur, data] = [await gpu.kernel(BLUR), pattern(4 * 67 * 45)];
    const [src, between, dst, since] = [
      filled(gpu, size, "rgba8unorm", data),
      blank(size),
      blank(size),
      statsSince(gpu),
    ];
    blur.run({ src, how, dst: between, along: [1, 0] }, size);
    blur.run({ src: between, how, dst, along: [0, 1] }, size);
    const blurred = await dst.read();
    expect(since()).to.include({ submits: 1, passes: 1, dispatches: 2 });
    expectBytes(blurred, await plainBlur(gpu.device, size, data));
    expect(blurred.filter((byte, at) => byte === data[at]).length).to.be.below(data.length / 20);
  });

  it("keep program order, with small writes in the same submit", async () => {
    const [src, since] = [blank(), statsSince(gpu)];
    const results = range(3).map((salt) => (src.write(pattern(16, salt)), inverse(src)));
    gpu.flushCommands();
    expect(since().submits).to.equal(1);
    for (const [salt, result] of results.entries())
      expectBytes(await result.read(), inverted(pattern(16, salt)));
  });

  it("make nothing in a steady loop of scopes, and leave nothing", async () => {
    const [blur, src] = [await gpu.kernel(BLUR), holding(pattern(16))];
    const raw = gpu.device.createSampler();
    const frame = () =>
      gpu.scope(() => {
        const dst = blank();
        blur.run({ src: inverse(src), how: { filter: "linear" }, dst, along: [0, 0] }, [2, 2]);
        blur.run({ src, how: raw, dst: blank(), along: [0, 0] }, [2, 2]);
        return dst.read();
      });
    await frame();
    const since = statsSince(gpu);
    for (let turn = 0; turn < 5; turn++) expectBytes(await frame(), inverted(pattern(16)));
    expect(since()).to.include({
      submits: 5,
      texturesCreated: 0,
      buffersCreated: 0,
      bindGroupsCreated: 0,
      liveBytes: 0,
    });
    expect(gpu.stats()).to.include({ liveBytes: 16, texturesCreated: 4 });
    const [returned, kept] = gpu.scope(() => [blank(), String(gpu.keep(blank()))]);
    expect([`${returned}`, gpu.stats().liveBytes]).to.deep.equal([kept, 48]);
    gpu.dispose();
    expect(spy.alive("texture")).to.deep.equal([]);
  });

  it("stay under the pool's cap through a thousand sizes", async () => {
    const { gpu, spy } = await openSpied({ poolBytes: 4096 });
    for (const width of range(1000)) gpu.texture({ size: [width + 1, 1], format: "r8unorm" }).dispose();
    await gpu.sync();
    expect(spy.alive("texture")).to.have.length(4);
    expect(gpu.stats()).to.include({ liveBytes: 0, pooledBytes: 997 + 998 + 999 + 1000 });
  });

  it("are replayed, kept alive and zeroed by a sequence", async () => {
    const src = holding(pattern(16));
    const sequence = gpu.record(() => {
      const [fresh, constant] = [blank(), holding(pattern(16, 5))];
      const before = gpu.tensor(fresh).realize();
      invert.run({ src, dst: fresh }, [2, 2]);
      return { before, fresh, constant: inverse(constant), after: gpu.tensor(fresh) };
    });
    const { before, fresh, constant, after } = sequence.result;
    for (const salt of [1, 2]) {
      src.write(pattern(16, salt));
      if (salt === 2) src.dispose();
      holding(pattern(16, 9));
      sequence.submit();
      expectBytes(await before.data(), new Uint8Array(16));
      expectBytes(await fresh.read(), inverted(pattern(16, salt)));
      expectBytes(await after.data(), inverted(pattern(16, salt)));
      expectBytes(await constant.read(), inverted(pattern(16, 5)));
    }
    gpu.record(() => {
      throwsCode("invalid-state", () => fresh.read(), "recorded");
      throwsCode("invalid-state", () => fresh.write({ data: pattern(16), width: 2, height: 2 }), "recorded");
    });
  });

  it("are not changed by prepare(), and show in profiles", async () => {
    const [src, dst] = [holding(pattern(16)), holding(pattern(16, 1))];
    await gpu.prepare(() => {
      src.write(pattern(16, 2));
      invert.run({ src, dst }, [2, 2]);
    });
    expectBytes(await dst.read(), pattern(16, 1));
    const { available, entries } = await gpu.profile(() => invert.run({ src, dst }, [2, 2]));
    if (available) expect(entries.map(({ label, calls }) => [label, calls])).to.deep.equal([["invert", 1]]);
    expectBytes(await dst.read(), inverted(pattern(16)));
  });

  it("are not read when reads are refused", async () => {
    const gpu = await openContext({ allowReadback: false });
    for (const format of ["r8unorm", "r16float"]) {
      throwsCode("invalid-state", () => gpu.texture({ size: [1, 1], format }).read(), "allowReadback");
    }
  });

  it("pass a failure on to textures and tensors, until they are written whole", async () => {
    const [src, untouched] = [holding(pattern(16)), holding(pattern(16, 1))];
    inject(spy, Fault.submitDropped);
    const spoiled = inverse(src);
    gpu.flushCommands();
    const [further, tensor] = [inverse(spoiled), gpu.tensor(spoiled)];
    for (const read of [spoiled.read(), further.read(), tensor.data(), gpu.sync()])
      await rejectsCode("validation", read);
    expectBytes(await untouched.read(), pattern(16, 1));
    spoiled.write(pattern(16, 2));
    expectBytes(await spoiled.read(), pattern(16, 2));
  });

  it("pass a failure on when they are bound raw, until it has been reported", async () => {
    const usage = TextureUsage.SAMPLED | TextureUsage.STORAGE;
    const raw = gpu.device.createTexture({ size: [2, 2], format: "rgba8unorm", usage });
    const src = holding(pattern(16));
    function inverseOfRaw() {
      const dst = blank();
      invert.run({ src: raw, dst }, [2, 2]);
      return dst;
    }
    inject(spy, Fault.submitDropped);
    invert.run({ src, dst: raw }, [2, 2]);
    gpu.flushCommands();
    const beforeVerdict = inverseOfRaw();
    for (let turn = 0; turn < 3; turn++) await src.read();
    for (const read of [inverseOfRaw().read(), beforeVerdict.read(), gpu.sync()])
      await rejectsCode("validation", read);
    await src.read();
    invert.run({ src, dst: raw }, [2, 2]);
    expectBytes(await inverseOfRaw().read(), pattern(16));
  });

  it("die with their device, while their kernels go on", async () => {
    const old = holding(pattern(16));
    await loseDevice(gpu.device);
    await rejectsCode("device-lost", old.read());
    throwsCode("device-lost", blank);
    await gpu.recover();
    throwsCode("device-lost", () => inverse(old));
    expectBytes(await inverse(holding(pattern(16))).read(), inverted(pattern(16)));
  });
});
