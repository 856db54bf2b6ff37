// What a kernel knows of its types, the values that it takes for them, and counts of threads on the GPU.

import { expect } from "chai";
import { Color, Matrix3, Matrix4, Quaternion, Vector2, Vector3 } from "three";
import { mat3, mat4, vec3 } from "wgpu-matrix";
import { expectBytes, f32, range, readF32, readU32, u32 } from "../support/bytes.js";
import { openContext, openDevice, statsSince } from "../support/contexts.js";
import { rejectsCode, throwsCode } from "../support/errors.js";
import { host } from "../support/host.js";
import { INCREMENT, once } from "../support/kernels.js";

const SCENE = once(
  `struct Light { place: vec3f, kind: i32 }
   struct Scene { turn: mat3x3f, @align(32) lights: array<Light, 2> }
   struct Trail { count: atomic<u32>, points: array<vec3f> }
   @group(0) @binding(1) var<uniform> scene: Scene;
   @group(0) @binding(2) var<storage, read_write> trail: Trail;
   @group(0) @binding(3) var<uniform> view: mat4x4f;
   @group(0) @binding(4) var<uniform> quad: vec4u;
   @group(1) @binding(0) var sky: texture_depth_cube;
   @group(1) @binding(1) var image: texture_storage_3d<r32float, write>;
   @group(1) @binding(2) var how: sampler_comparison;`,
  "let p = scene.turn * scene.lights[1].place; out[0] = p.x; out[1] = p.y; out[2] = p.z;",
  "f32",
);

const LIGHTS = [
  { place: [0, 0, 0], kind: -1 },
  { place: [1, 10, 100], kind: 2 },
];

describe("a kernel's types", () => {
  let gpu, kernel;

  beforeEach(async () => {
    gpu = await openContext();
    kernel = await gpu.kernel(SCENE);
  });

  it("give members, offsets, sizes and strides", () => {
    const types = Object.fromEntries(kernel.bindings.map(({ name, type }) => [name, type]));
    const scalar = (name) => ({ kind: "scalar", name, size: 4, align: 4 });
    const vec3f = { kind: "vector", element: scalar("f32"), count: 3, stride: 4, size: 12, align: 16 };
    const struct = (name, size, align, ...members) => ({
      ...{ kind: "struct", name, size, align },
      members: members.map(([name, offset, type]) => ({ name, offset, type })),
    });
    const light = struct("Light", 16, 16, ["place", 0, vec3f], ["kind", 12, scalar("i32")]);
    const turn = { kind: "matrix", element: vec3f, count: 3, stride: 16, size: 48, align: 16 };
    const lights = { kind: "array", element: light, count: 2, stride: 16, size: 32, align: 16 };
    expect(types.scene).to.deep.equal(struct("Scene", 96, 32, ["turn", 0, turn], ["lights", 64, lights]));
    expect(types.trail.members[1].type).to.include({ kind: "array", count: undefined, stride: 16 });
    expect([types.sky, types.image, types.how]).to.deep.equal([
      { kind: "texture", name: "texture_depth_cube", dimension: "cube", sampleType: "depth" },
      {
        kind: "storage_texture",
        name: "texture_storage_3d",
        dimension: "3d",
        format: "r32float",
        access: "write-only",
      },
      { kind: "sampler", name: "sampler_comparison" },
    ]);
  });

  it("are unpacked as the kernel would see them", () => {
    const scene = { turn: [0, 3, 6].map((first) => [first, first + 1, first + 2]), lights: LIGHTS };
    expect(kernel.unpack("scene", kernel.pack("scene", scene))).to.deep.equal(scene);
    expect(kernel.unpack("scene.lights[1].place", f32(1, 2, 3).buffer)).to.deep.equal([1, 2, 3]);
    const trail = f32(0, 9, 9, 9, 1, 2, 3, 9, 4, 5, 6, 9, 7, 8);
    expect(kernel.unpack("trail", trail)).to.deep.equal({
      count: 0,
      points: [
        [1, 2, 3],
        [4, 5, 6],
      ],
    });
    throwsCode("invalid-argument", () => kernel.unpack("scene", new Uint8Array(95)), '"scene"', 96, 95);
    throwsCode("invalid-argument", () => kernel.unpack("scene", [1]), "typed array");
    throwsCode("invalid-argument", () => kernel.unpack("sky", f32(1)), "texture_depth_cube");
    throwsCode("limit", () => kernel.unpack("out", new Uint8Array(2 ** 24 + 4)), 2 ** 24);
  });

  it("take packed bytes for a uniform or a part of one, but no other array's bits", async () => {
    const [out, packed] = [gpu.buffer(12), kernel.pack("scene", { turn: range(9), lights: LIGHTS })];
    const parts = { turn: packed.subarray(0, 48), lights: [LIGHTS[0], packed.slice(80).buffer] };
    for (const scene of [packed, packed.buffer, new DataView(packed.buffer), parts]) {
      out.fill(0);
      kernel.run({ out, scene }, 1);
      expect(await readF32(out)).to.deep.equal([630, 741, 852]);
    }
    for (const scene of [packed.subarray(1), new Float32Array(packed.buffer), new ArrayBuffer(100)]) {
      throwsCode("invalid-argument", () => kernel.run({ out, scene }, 1), '"scene"');
    }
    expectBytes(kernel.pack("quad", Uint8Array.of(1, 2, 3, 4)), u32(1, 2, 3, 4));
    throwsCode("invalid-argument", () => kernel.pack("quad", f32(0.5, 0, 0, 0)), "0.5");
  });

  it("take vectors and matrices from three.js and wgpu-matrix", async () => {
    const out = gpu.buffer(12);
    const turn = new Matrix3().fromArray(range(9));
    const expected = new Vector3(1, 10, 100).applyMatrix3(turn).toArray();
    for (const [matrix, place] of [
      [turn, new Vector3(1, 10, 100)],
      [mat3.create(...range(9)), vec3.create(1, 10, 100)],
      [[new Vector3(0, 1, 2), new Color(3, 4, 5), [6, 7, 8]], { x: 1, y: 10, z: 100 }],
    ]) {
      out.fill(0);
      kernel.run({ out, scene: { turn: matrix, lights: [LIGHTS[0], { place, kind: 0 }] } }, 1);
      expect(await readF32(out)).to.deep.equal(expected);
    }
    expectBytes(kernel.pack("view", new Matrix4().makeTranslation(1, 2, 3)), mat4.translation([1, 2, 3]));
    expectBytes(kernel.pack("quad", new Quaternion(1, 2, 3, 4)), u32(1, 2, 3, 4));
    for (const wrong of [
      new Vector2(),
      new Matrix3(),
      { x: 1, y: 2, z: 3, v: 4 },
      { x: 1, y: 2, z: 3, w: 4, v: 5 },
    ]) {
      throwsCode("invalid-argument", () => kernel.pack("quad", wrong), "4 numbers");
    }
  });

  it("include an immediate", async () => {
    const kernel = await gpu.kernel(
      once("struct Step { a: u32, b: vec2u } var<immediate> step: Step;", "out[step.a] = step.b.y;"),
    );
    const out = gpu.buffer(8);
    for (const a of [0, 1]) kernel.run({ out, step: { a, b: [0, 5 + a] } }, 1);
    expect(await readU32(out)).to.deep.equal([5, 6]);
  });

  it("include untyped buffers, where the language has them", async function () {
    if (!host.gpu.wgslLanguageFeatures?.has("buffer_view")) this.skip();
    const kernel = await gpu.kernel(
      once(
        "@group(0) @binding(1) var<storage> raw: buffer; @group(0) @binding(2) var<uniform> fixed: buffer<8>;",
        "out[0] = bufferLength(&raw); out[1] = bufferView<vec2u>(&raw, 8).y; out[2] = *bufferView<u32>(&fixed, 4);",
      ),
    );
    const out = gpu.buffer(12);
    kernel.run({ out, raw: gpu.buffer(u32(1, 2, 3, 4, 5)), fixed: [6, 7] }, 1);
    expect(await readU32(out)).to.deep.equal([20, 4, 7]);
  });
});

describe("a count of threads on the GPU", () => {
  let gpu, kernel;

  beforeEach(async () => {
    gpu = await openContext();
    kernel = await gpu.kernel(INCREMENT);
  });

  const reached = async (data) => (await readU32(data)).filter(Boolean).length;

  it("runs whole workgroups that cover it, as it is at the call and at each replay", async () => {
    const counts = gpu.buffer(u32(...range(70).fill(1), 0, 64, 65));
    const since = statsSince(gpu);
    const buffers = [280, 284, 288].map((offset) => {
      const data = gpu.buffer(800);
      kernel.run({ data, amount: 1 }, { count: counts, offset });
      return data;
    });
    counts.fill(0);
    await gpu.sync();
    expect(since()).to.include({ downloadedBytes: 0 });
    expect(await Promise.all(buffers.map(reached))).to.deep.equal([0, 64, 128]);

    const [data, count] = [gpu.buffer(800), gpu.tensor(0, { dtype: "int32" })];
    const sequence = gpu.record(() => kernel.bind({ data, amount: 1 }).run({ count }));
    for (const threads of [1, 129]) {
      count.write(threads);
      sequence.submit();
      expect(await reached(data)).to.equal(threads + 63);
    }
  });

  it("fails the next sync, once, if the device cannot run so many", async () => {
    const gpu = await openContext({ device: await openDevice() });
    const kernel = await gpu.kernel(INCREMENT);
    const [data, tooMany] = [gpu.buffer(800), 64 * gpu.device.limits.maxComputeWorkgroupsPerDimension + 1];
    kernel.run({ data, amount: 1 }, { count: gpu.buffer(u32(tooMany)) });
    kernel.run({ data, amount: 1 }, { count: gpu.buffer(u32(1)) });
    await rejectsCode("limit", gpu.sync(), tooMany, "maxComputeWorkgroupsPerDimension");
    await gpu.sync();
    expect(await reached(data)).to.equal(64);
  });

  it("carries no failure on to a later sync or count", async () => {
    const counted = (data) => (kernel.run({ data, amount: 1 }, { count: gpu.buffer(u32(1)) }), data);
    const broken = counted(gpu.buffer(800));
    broken.gpuBuffer.destroy();
    kernel.run({ data: broken, amount: 1 }, 1);
    await rejectsCode("validation", gpu.sync());
    expect(await reached(counted(gpu.buffer(800)))).to.equal(64);
    await gpu.sync();
  });

  it("must be a word of a buffer or of an integer tensor", () => {
    const [bindings, count] = [{ data: gpu.buffer(4), amount: 1 }, gpu.buffer(8)];
    throwsCode("invalid-argument", () => kernel.run(bindings, { count: gpu.tensor(3) }), "float32");
    throwsCode("invalid-argument", () => kernel.run(bindings, { count: 3 }), "count");
    throwsCode("invalid-argument", () => kernel.run(bindings, { count, offset: 2 }), "multiple of 4");
    throwsCode("out-of-range", () => kernel.run(bindings, { count, offset: 8 }), "count");
    throwsCode("invalid-argument", () => kernel.run(bindings, { indirect: count }), "count");
  });
});
