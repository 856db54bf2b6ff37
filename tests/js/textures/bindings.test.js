// Kernels bind every kind of texture and sampler, and refuse at the call what WebGPU would drop the batch for.

import { expect } from "chai";
import { expectBytes, f32, pattern, range, u32, u8 } from "../support/bytes.js";
import { openAdopted, openContext, statsSince } from "../support/contexts.js";
import { rejectsCode, throwsCode } from "../support/errors.js";
import { host } from "../support/host.js";
import { filled, INVERT, inverted, prober, shader, TextureUsage } from "./support.js";

const reds = (floats) => floats.filter((_, at) => at % 4 === 0);

function expectNear(actual, expected) {
  expect(actual).to.have.length(expected.length);
  expected.forEach((value, at) => expect(actual[at], `${actual}`).to.be.closeTo(value, 0.01));
}

describe("a texture binding", () => {
  let gpu, device;

  // With no optional feature, float32 cannot be filtered.
  beforeEach(async () => {
    ({ gpu, device } = await openAdopted());
  });

  /** Clears a raw texture by a render pass. */
  function cleared(descriptor, attachments) {
    const texture = device.createTexture({
      size: [2, 2],
      usage: TextureUsage.RENDER | TextureUsage.SAMPLED,
      ...descriptor,
    });
    const encoder = device.createCommandEncoder();
    encoder.beginRenderPass({ colorAttachments: [], ...attachments(texture.createView()) }).end();
    device.queue.submit([encoder.finish()]);
    return texture;
  }

  it("samples with each filter and address mode, and with a raw sampler", async () => {
    const at = (x) => `textureSampleLevel(src, how, vec2f(${x}, 0.5), 0)`;
    const probe = await prober(gpu, ["src: texture_2d<f32>", "how: sampler"], at(0.375), at(1.25), at(-0.75));
    const src = filled(gpu, [2, 1], "r8unorm", u8(0, 255));
    for (const [how, expected] of [
      [{}, [0, 1, 0]],
      [{ filter: "linear" }, [0.25, 1, 0]],
      [{ address: "repeat" }, [0, 0, 0]],
      [{ filter: "linear", address: "mirror-repeat" }, [0.25, 1, 1]],
      [device.createSampler({ magFilter: "linear", addressModeU: "repeat" }), [0.25, 0, 0]],
    ]) {
      expectNear(reds(await probe({ src, how })), expected);
    }
  });

  it("samples a format that cannot be filtered by the nearest texel, beside one that is filtered", async () => {
    const kernel = await gpu.kernel(
      `override scale = 1.0;
       fn tap(t: texture_2d<f32>, s: sampler) -> f32 { return textureSampleLevel(t, s, vec2f(0.375), 0).x; }
       ${shader(
         [
           "a: texture_2d<f32>",
           "b: texture_2d<f32>",
           "first: sampler",
           "second: sampler",
           "<storage, read_write> out: vec2f",
         ],
         "out = scale * vec2f(tap(a, first), textureSampleLevel(b, second, vec2f(0.375), 0).x);",
       )}`,
      { constants: { scale: 2 } },
    );
    const [bytes, floats] = [
      filled(gpu, [2, 1], "r8unorm", u8(0, 255)),
      filled(gpu, [2, 1], "r32float", f32(5, 9)),
    ];
    const [linear, out, since] = [{ filter: "linear" }, gpu.buffer(8), statsSince(gpu)];
    for (const [bindings, expected] of range(2).flatMap(() => [
      [{ a: bytes, first: linear, b: floats, second: {} }, [0.5, 10]],
      [{ a: floats, first: {}, b: bytes, second: linear }, [10, 0.5]],
      [{ a: bytes, first: linear, b: bytes, second: {} }, [0.5, 0]],
    ])) {
      kernel.run({ ...bindings, out }, 1);
      expectNear(await out.read(Float32Array), expected);
    }
    expect(since().pipelinesCreated).to.equal(2);
    const blend = () => kernel.run({ a: bytes, first: {}, b: floats, second: linear, out }, 1);
    throwsCode("invalid-argument", blend, '"b"', '"second"', "cannot filter");
  });

  it("cannot filter with any sampler of a function that is also given such a format", async () => {
    const variables = ["a: texture_2d<f32>", "b: texture_2d<f32>", "first: sampler", "second: sampler"];
    const kernel = await gpu.kernel(
      `fn tap(t: texture_2d<f32>, s: sampler) { _ = textureSampleLevel(t, s, vec2f(), 0); }
       ${shader(variables, "tap(a, first); tap(b, second);")}`,
    );
    const [a, b] = ["r8unorm", "r32float"].map((format) => gpu.texture({ size: [1, 1], format }));
    throwsCode(
      "invalid-argument",
      () => kernel.run({ a, b, first: { filter: "linear" }, second: {} }, 1),
      '"b"',
      '"first"',
    );
    kernel.run({ a, b, first: {}, second: {} }, 1);
    await gpu.sync();
  });

  it("filters float32 on a device of the context's own that can", async function () {
    const gpu = await openContext();
    if (!(await host.gpu.requestAdapter()).features.has("float32-filterable")) this.skip();
    const probe = await prober(
      gpu,
      ["src: texture_2d<f32>", "how: sampler"],
      "textureSampleLevel(src, how, vec2f(0.375), 0)",
    );
    expectNear(
      reds(await probe({ src: filled(gpu, [2, 1], "r32float", f32(5, 9)), how: { filter: "linear" } })),
      [6],
    );
  });

  it("loads and samples every dimension", async () => {
    const probe = await prober(
      gpu,
      [
        "line: texture_1d<i32>",
        "layers: texture_2d_array<u32>",
        "volume: texture_3d<f32>",
        "cube: texture_cube<f32>",
        "cubes: texture_cube_array<f32>",
        "one: texture_2d<u32>",
        "how: sampler",
      ],
      "textureLoad(line, 2, 0)",
      "textureLoad(layers, vec2u(1, 0), 2, 0)",
      "textureLoad(volume, vec3u(0, 1, 1), 0)",
      "255 * textureSampleLevel(cube, how, vec3f(0, -1, 0), 0)",
      "255 * textureSampleLevel(cubes, how, vec3f(0, 0, 1), 1, 0)",
      "textureLoad(one, vec2u(1, 0), 0)",
    );
    const layers = filled(gpu, [2, 1, 3], "r8uint", u8(...range(6)), { dimension: "2d-array" });
    const bindings = {
      line: filled(gpu, [3], "r32sint", Int32Array.of(1, 2, -3)),
      layers,
      volume: filled(gpu, [2, 2, 2], "r32float", f32(...range(8))),
      cube: filled(gpu, [1, 1, 6], "r8unorm", u8(...range(6)), { dimension: "cube" }),
      cubes: filled(gpu, [1, 1, 12], "r8unorm", u8(...range(12)), { dimension: "cube-array" }),
      one: { texture: layers, layer: 1 },
      how: {},
    };
    expectNear(reds(await probe(bindings)), [-3, 5, 6, 3, 10, 3]);
    for (const wrong of [
      { one: layers },
      { cube: bindings.cubes },
      { volume: bindings.cube },
      { cubes: bindings.volume },
    ]) {
      throwsCode(
        "invalid-argument",
        () => probe({ ...bindings, ...wrong }),
        `"${Object.keys(wrong)}"`,
        "dimension",
      );
    }
  });

  it("stores to every dimension, and reads what it writes", async () => {
    const kernel = await gpu.kernel(
      shader(
        [
          "line: texture_storage_1d<r32uint, write>",
          "layers: texture_storage_2d_array<r32uint, read_write>",
          "volume: texture_storage_3d<r32uint, write>",
          "given: texture_storage_2d<r32uint, read>",
        ],
        `let value = textureLoad(given, vec2u());
         textureStore(line, 1, value);
         textureStore(layers, vec2u(), 1, textureLoad(layers, vec2u(), 1) + value);
         textureStore(volume, vec3u(0, 0, 1), value);`,
      ),
    );
    const [line, volume] = [[2], [1, 1, 2]].map((size) => gpu.texture({ size, format: "r32uint" }));
    const layers = filled(gpu, [1, 1, 2], "r32uint", u32(1, 2), { dimension: "2d" });
    kernel.run({ line, layers, volume, given: filled(gpu, [1, 1], "r32uint", u32(7)) }, 1);
    expect(await Promise.all([line, layers, volume].map((texture) => texture.read()))).to.deep.equal([
      u32(0, 7),
      u32(1, 9),
      u32(0, 7),
    ]);
  });

  it("loads, samples and compares depth, and loads stencil and single samples", async () => {
    const probe = await prober(
      gpu,
      [
        "depth: texture_depth_2d",
        "plain: texture_2d<f32>",
        "stencil: texture_2d<u32>",
        "many: texture_multisampled_2d<f32>",
        "near: sampler",
        "shadow: sampler_comparison",
      ],
      "textureLoad(depth, vec2u(), 0)",
      "textureSampleLevel(depth, near, vec2f(0.5), 0)",
      "textureSampleCompareLevel(depth, shadow, vec2f(0.5), 0.2)",
      "textureSampleCompareLevel(depth, shadow, vec2f(0.5), 0.3)",
      "textureLoad(plain, vec2u(), 0)",
      "textureLoad(stencil, vec2u(), 0)",
      "textureLoad(many, vec2u(), 3)",
    );
    const both = cleared({ format: "depth24plus-stencil8" }, (view) => ({
      depthStencilAttachment: {
        view,
        depthLoadOp: "clear",
        depthStoreOp: "store",
        depthClearValue: 0.25,
        stencilLoadOp: "clear",
        stencilStoreOp: "store",
        stencilClearValue: 9,
      },
    }));
    const many = cleared({ format: "rgba8unorm", sampleCount: 4 }, (view) => ({
      colorAttachments: [{ view, loadOp: "clear", storeOp: "store", clearValue: [0.6, 0, 0, 1] }],
    }));
    const plain = filled(gpu, [1, 1], "depth16unorm", Uint16Array.of(0x8000));
    const bindings = {
      depth: both,
      plain,
      stencil: both,
      many,
      near: {},
      shadow: { filter: "linear", compare: "less" },
    };
    expectNear(reds(await probe(bindings)), [0.25, 0.25, 1, 0, 0.5, 9, 0.6]);
    for (const [wrong, word] of [
      [{ near: { filter: "linear" } }, "cannot filter"],
      [{ near: { compare: "less" } }, "compare"],
      [{ shadow: {} }, "compare"],
      [{ plain: many }, "4 samples"],
      [{ depth: many }, "rgba8unorm"],
    ]) {
      throwsCode("invalid-argument", () => probe({ ...bindings, ...wrong }), word);
    }
  });

  it("makes a mip level from the one above, and then samples them all", async () => {
    const halve = await gpu.kernel(
      shader(
        ["src: texture_2d<f32>", "how: sampler", "dst: texture_storage_2d<rgba8unorm, write>"],
        "textureStore(dst, id.xy, textureSampleLevel(src, how, (vec2f(id.xy) + 0.5) / vec2f(textureDimensions(dst)), 0));",
      ),
    );
    const probe = await prober(
      gpu,
      ["src: texture_2d<f32>"],
      "f32(textureNumLevels(src))",
      "255 * textureLoad(src, vec2u(), 2)",
    );
    const data = Uint8Array.from(range(64), (at) => 8 * (at >> 2));
    const [texture, how] = [
      filled(gpu, [4, 4], "rgba8unorm", data, { mipLevelCount: 3 }),
      { filter: "linear" },
    ];
    for (const mipLevel of [1, 2]) {
      halve.run({ src: { texture, mipLevel: mipLevel - 1 }, how, dst: { texture, mipLevel } }, [
        4 >> mipLevel,
        4 >> mipLevel,
      ]);
    }
    expectNear(reds(await probe({ src: texture })), [3, 60]);
    throwsCode(
      "invalid-argument",
      () => halve.run({ src: texture, how, dst: { texture, mipLevel: 2 } }, 1),
      "alias",
    );
    throwsCode("out-of-range", () => probe({ src: { texture, mipLevel: 3 } }), '"src"', "mipLevel");
  });

  it("refuses the wrong thing at the call, also of a bound kernel, and pending work survives", async () => {
    const [invert, data] = [await gpu.kernel(INVERT), pattern(16)];
    const sample = await prober(
      gpu,
      ["src: texture_2d<f32>", "how: sampler"],
      "textureSampleLevel(src, how, vec2f(), 0)",
    );
    const made = (format, context = gpu) => context.texture({ size: [2, 2], format });
    const [src, dst, gone] = [
      filled(gpu, [2, 2], "rgba8unorm", data),
      made("rgba8unorm"),
      made("rgba8unorm"),
    ];
    const foreign = made("rgba8unorm", await openContext());
    gone.dispose();
    invert.run({ src, dst }, [2, 2]);
    for (const [code, wrong, ...words] of [
      ["invalid-argument", { dst: made("rgba16float") }, '"dst"', "rgba8unorm", "rgba16float"],
      ["invalid-argument", { src: made("r32uint") }, '"src"', "r32uint"],
      ["invalid-argument", { src: dst }, '"src" and "dst" alias'],
      ["invalid-argument", { src: gpu.buffer(16) }, '"src"', "DeviceTexture"],
      ["invalid-argument", { src: 1 }, '"src"', "texture_2d"],
      ["invalid-argument", { src: null }, '"src"', "null"],
      ["invalid-argument", { src: { filter: "linear" } }, '"src"', "DeviceTexture"],
      ["invalid-argument", { src: { texture: src, level: 0 } }, '"level"'],
      ["invalid-argument", { src: made("r8unorm").gpuTexture.createView() }, "GPUTextureView", "mipLevel"],
      ["invalid-argument", { src: foreign }, "another context"],
      ["invalid-argument", { src: undefined }, "missing"],
      ["disposed", { src: gone }, '"src"'],
    ]) {
      throwsCode(code, () => invert.run({ src, dst, ...wrong }, [2, 2]), ...words);
      throwsCode(code, () => invert.run({ src, dst, ...wrong }, 0), ...words);
      throwsCode(code, () => invert.bind({ src, dst, ...wrong }).run([2, 2]), ...words);
    }
    for (const [how, word] of [
      [{ filter: "cubic" }, "nearest linear"],
      [{ magFilter: "linear" }, "magFilter"],
      [{ address: 1 }, "address"],
      [src, "GPUSampler"],
      ["linear", "GPUSampler"],
    ]) {
      throwsCode("invalid-argument", () => sample({ src, how }), '"how"', word);
    }
    throwsCode(
      "invalid-argument",
      () => sample.kernel.run({ src, how: {}, out: src }, 1),
      '"out"',
      "DeviceBuffer",
    );
    throwsCode("invalid-argument", () => invert.pack("src", 1), "texture_2d");
    expectBytes(await dst.read(), inverted(data));
    await gpu.sync();
  });

  it("stores pairs of 32 bits on any core device", async () => {
    const kernel = await gpu.kernel(
      shader(["dst: texture_storage_2d<rg32uint, write>"], "textureStore(dst, id.xy, vec4u(1, 2, 3, 4));"),
    );
    const dst = gpu.texture({ size: [1, 1], format: "rg32uint" });
    kernel.run({ dst }, 1);
    expect(await dst.read()).to.deep.equal(u32(1, 2));
  });

  it("names the limit when a shader has too many", async () => {
    const names = range(device.limits.maxStorageTexturesPerShaderStage + 1).map((at) => `t${at}`);
    const source = shader(
      names.map((name) => `${name}: texture_storage_2d<r32uint, write>`),
      names.map((name) => `_ = ${name};`).join(""),
    );
    await rejectsCode("limit", gpu.kernel(source), "maxStorageTexturesPerShaderStage");
  });

  it("is unsupported if it has a storage format or an access that the device lacks", async () => {
    for (const type of ["r8unorm, write", "rgba8unorm, read_write"]) {
      const source = shader([`dst: texture_storage_2d<${type}>`], "_ = dst;");
      await rejectsCode("unsupported", gpu.kernel(source), "storage texture");
    }
  });

  it("is bound only as it was made, in compatibility mode", async function () {
    const device = await (await host.gpu.requestAdapter({ featureLevel: "compatibility" })).requestDevice();
    if (device.features.has("core-features-and-limits") || host.name === "deno") this.skip();
    const gpu = await openContext({ device });
    const probe = await prober(gpu, ["src: texture_2d_array<u32>"], "textureLoad(src, vec2u(), 0, 0)");
    const made = (dimension) => filled(gpu, [1, 1], "r8uint", u8(4), { dimension });
    expect(reds(await probe({ src: made("2d-array") }))).to.deep.equal([4]);
    throwsCode("unsupported", () => probe({ src: made("2d") }), "compatibility");
    const store = await gpu.kernel(shader(["dst: texture_storage_2d<r32uint, write>"], "_ = dst;"));
    const texture = gpu.texture({ size: [1, 1, 2], format: "r32uint", dimension: "2d-array" });
    throwsCode("unsupported", () => store.run({ dst: { texture, layer: 1 } }, 1), "compatibility");
    const loads = "textureLoad(a, vec2u(), 0) + textureLoad(b, vec2u(), 0)";
    const both = await prober(gpu, ["a: texture_2d<u32>", "b: texture_2d<u32>"], loads);
    const levels = filled(gpu, [2, 1], "r8uint", u8(3, 0), { mipLevelCount: 2 });
    const [top, next] = [0, 1].map((mipLevel) => ({ texture: levels, mipLevel }));
    throwsCode("unsupported", () => both({ a: top, b: next }), "compatibility");
    expect(reds(await both({ a: top, b: top }))).to.deep.equal([6]);
    for (const options of [{ size: [1, 1, 12], dimension: "cube-array" }, { format: "bgra8unorm-srgb" }])
      throwsCode(
        "unsupported",
        () => gpu.texture({ size: [1, 1], format: "r8unorm", ...options }),
        "compatibility",
      );
    for (const format of ["rg32float", "r8snorm", "bgra8unorm"]) gpu.texture({ size: [1, 1], format });
    await gpu.sync();
    device.destroy();
  });
});
