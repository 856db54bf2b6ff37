// Making textures, and moving texels to and from the host and tensors.

import { expect } from "chai";
import { DeviceTexture } from "sluice-gpu";
import { bytesOf, expectBytes, f32, pattern, range, u8 } from "../support/bytes.js";
import { openAdopted, openContext } from "../support/contexts.js";
import { throwsCode } from "../support/errors.js";
import { filled, INVERT, inverted, shader, TextureUsage } from "./support.js";

/** Each format with the class that it is read as, and the bytes of a texel. */
const FORMATS = [
  ["r8unorm", Uint8Array, 1],
  ["rg8snorm", Int8Array, 2],
  ["rgba8unorm", Uint8Array, 4],
  ["bgra8unorm-srgb", Uint8Array, 4],
  ["rgba8sint", Int8Array, 4],
  ["r16uint", Uint16Array, 2],
  ["rgba16sint", Int16Array, 8],
  ["r32uint", Uint32Array, 4],
  ["rg32sint", Int32Array, 8],
  ["rgba32float", Float32Array, 16],
  ["rgb10a2unorm", Uint32Array, 4],
  ["rgb9e5ufloat", Uint32Array, 4],
  ["depth16unorm", Uint16Array, 2],
];

/** No float among them is a NaN, and no byte is the second name of snorm's -1. */
const texels = (length, salt) => pattern(length, salt).map((byte) => byte % 127);

describe("a texture", () => {
  let gpu;

  beforeEach(async () => {
    gpu = await openContext();
  });

  it("gives exactly the bytes that a kernel stored", async () => {
    const paint = await gpu.kernel(
      shader(
        ["dst: texture_storage_2d<rgba8unorm, write>"],
        "textureStore(dst, id.xy, vec4f(vec4u(10 * id.x, 100 * id.y, 7, 255)) / 255);",
      ),
    );
    const dst = gpu.texture({ size: [3, 2], format: "rgba8unorm", label: "out" });
    paint.run({ dst }, dst.size);
    expect([...(await dst.read())]).to.deep.equal(
      [0, 100].flatMap((y) => [0, 10, 20].flatMap((x) => [x, y, 7, 255])),
    );
    expect(dst).to.be.instanceOf(DeviceTexture);
    expect([dst.size, dst.format, `${dst}`]).to.deep.equal([
      [3, 2],
      "rgba8unorm",
      'DeviceTexture "out" rgba8unorm [3, 2]',
    ]);
  });

  for (const [format, Type, bytes] of FORMATS) {
    it(`of ${format} reads back what was written, and is zeros again from the pool`, async () => {
      const shapes = [{ size: [3, 2] }, { size: [256, 2] }, { size: [65, 3, 2], dimension: "2d-array" }];
      if (format !== "depth16unorm") shapes.push({ size: [7] }, { size: [5, 3, 4] });
      for (const shape of shapes) {
        const data = texels(shape.size.reduce((all, side) => all * side, bytes));
        const texture = filled(gpu, shape.size, format, data, shape);
        const read = await texture.read();
        expect(read).to.be.instanceOf(Type);
        expectBytes(read, data, `${shape.size}`);
        texture.dispose();
        const made = gpu.stats().texturesCreated;
        expectBytes(
          await gpu.texture({ format, ...shape }).read(),
          new Uint8Array(data.length),
          `zeros of ${shape.size}`,
        );
        expect(gpu.stats().texturesCreated).to.equal(made);
      }
    });
  }

  it("of half floats takes their bits or float32, and gives float32", async () => {
    const texture = filled(gpu, [3, 1], "r16float", Uint16Array.of(0x3c00, 0xc000, 0x7bff));
    expect(await texture.read()).to.deep.equal(f32(1, -2, 65504));
    texture.write(f32(0.5, 1 + 2 ** -12, -3));
    expect(await texture.read()).to.deep.equal(f32(0.5, 1, -3));
  });

  it("takes no array of floats as the bytes of another type", () => {
    for (const [format, data] of [
      ["rgba8unorm", f32(0.5)],
      ["r32uint", f32(1)],
      ["rg32float", Float64Array.of(1)],
    ]) {
      const texture = gpu.texture({ size: [1, 1], format });
      throwsCode("invalid-argument", () => texture.write(data), format, data.constructor.name);
    }
  });

  it("keeps its mip levels and layers apart, and clears them all", async () => {
    for (const format of ["r8unorm", "r8snorm"]) {
      const options = { size: [5, 4, 2], format, dimension: "2d", mipLevelCount: 3 };
      const parts = range(6).map((at) => [
        { mipLevel: at >> 1, layer: at & 1 },
        texels([20, 4, 1][at >> 1], at),
      ]);
      const texture = gpu.texture(options);
      for (const [part, data] of parts) texture.write(data, part);
      for (const [part, data] of parts) expectBytes(await texture.read(part), data);
      expectBytes(await texture.read({ mipLevel: 1 }), u8(...parts[2][1], ...parts[3][1]));
      texture.dispose();
      const again = gpu.texture(options);
      for (const [part, data] of parts) expectBytes(await again.read(part), new Uint8Array(data.length));
    }
    expect(gpu.stats().texturesCreated).to.equal(2);
  });

  it("takes a view of shared memory, and pixels in the form of ImageData", async () => {
    const data = pattern(16);
    if (globalThis.SharedArrayBuffer) {
      const shared = new Uint8Array(new SharedArrayBuffer(24), 8);
      shared.set(data);
      expectBytes(await filled(gpu, [2, 2], "rgba8unorm", shared).read(), data);
    }
    const into = gpu.texture({ size: [2, 2], format: "rgba8unorm" });
    expect(gpu.fromPixels({ data, width: 2, height: 2 }, { into, flipY: true })).to.equal(into);
    expectBytes(await into.read(), u8(...data.slice(8), ...data.slice(0, 8)));
  });

  it("becomes a tensor and is written from one, with no read", async () => {
    for (const [size, format, dtype, shape] of [
      [[3, 2], "rgba8unorm", "uint8", [2, 3, 4]],
      [[64, 2], "r32float", "float32", [2, 64, 1]],
      [[3, 2, 2], "rg16float", "float16", [2, 2, 3, 2]],
      [[5, 1], "r8sint", "int8", [1, 5, 1]],
    ]) {
      const values = range(shape.reduce((all, side) => all * side));
      const source = gpu.tensor(values, { shape, dtype });
      const before = gpu.stats().downloadedBytes;
      const texture = filled(gpu, size, format, shape.at(-1) === 1 ? source.squeeze(-1) : source);
      const copy = gpu.tensor(texture);
      expect(gpu.stats().downloadedBytes).to.equal(before);
      expect([...(await texture.read())]).to.deep.equal(values);
      texture.write(gpu.zeros(shape, dtype));
      expect([copy.dtype, copy.shape, [...(await copy.data())]]).to.deep.equal([dtype, shape, values]);
    }
    const layer = filled(gpu, [2, 1, 1], "r32float", gpu.tensor([[[[1], [2]]]]), { dimension: "2d-array" });
    expect([...(await layer.read())]).to.deep.equal([1, 2]);
  });

  it("is shared with plain WebGPU both ways, and never destroys what is the caller's", async () => {
    const { gpu, spy, device } = await openAdopted();
    const [invert, data] = [await gpu.kernel(INVERT), pattern(16)];
    const usage = TextureUsage.SAMPLED | TextureUsage.COPY_DST;
    const raw = device.createTexture({ size: [2, 2], format: "rgba8unorm", usage });
    device.queue.writeTexture({ texture: raw }, data, { bytesPerRow: 8 }, [2, 2]);
    const [src, dst] = [gpu.importTexture(raw), gpu.texture({ size: [2, 2], format: "rgba8unorm" })];
    invert.run({ src, dst }, [2, 2]);

    const [encoder, exported] = [device.createCommandEncoder(), dst.gpuTexture];
    encoder.copyTextureToTexture({ texture: exported }, { texture: raw }, [2, 2]);
    device.queue.submit([encoder.finish()]);
    expectBytes(await dst.read(), inverted(data));
    invert.run({ src: raw, dst: exported }, [2, 2]);
    expectBytes(await gpu.importTexture(exported).read(), data);

    throwsCode("invalid-argument", () => src.read(), "COPY_SRC");
    throwsCode("invalid-argument", () => invert.run({ src: dst, dst: src }, 1), '"dst"', "STORAGE_BINDING");
    throwsCode("invalid-argument", () => invert.run({ src: exported, dst }, 1), "alias");
    gpu.dispose();
    expect([raw, exported].map((texture) => spy.recordOf(texture).destroyed)).to.deep.equal([0, 1]);
  });

  it("refuses what WebGPU would, and says why", async () => {
    const { maxTextureDimension2D: side, maxTextureDimension3D: depth } = gpu.device.limits;
    for (const [code, options, word] of [
      ["invalid-argument", { size: [0, 2] }, "1 or more"],
      ["invalid-argument", { size: [] }, "one to three"],
      ["invalid-argument", { size: [1, 1, 1, 1] }, "size"],
      ["invalid-argument", { size: [1.5, 2] }, "1.5"],
      ["invalid-argument", { size: undefined }, "size"],
      ["invalid-argument", { format: 'rgba8unorm"' }, "no format"],
      ["invalid-argument", { format: "bc1-rgba-unorm" }, "imported"],
      ["invalid-argument", { format: undefined }, "format"],
      ["invalid-argument", { usage: 4 }, "usage"],
      ["invalid-argument", { dimension: "4d" }, "cube-array"],
      ["invalid-argument", { dimension: "1d" }, "only a width"],
      ["invalid-argument", { dimension: "cube" }, "six"],
      ["invalid-argument", { size: [2, 2, 2], format: "depth32float" }, "flat"],
      ["invalid-argument", { mipLevelCount: 4 }, "mipLevelCount"],
      ["invalid-argument", { mipLevelCount: 0 }, "mipLevelCount"],
      ["limit", { size: [side + 1, 1] }, side],
      ["limit", { size: [1, 1, depth + 1] }, depth],
      ["limit", { size: [2 ** 40, 1] }, side],
    ]) {
      throwsCode(code, () => gpu.texture({ size: [4, 4], format: "r8unorm", ...options }), word);
    }
    throwsCode("invalid-argument", () => gpu.texture());
    throwsCode("invalid-argument", () => gpu.importTexture(gpu.buffer(4).gpuBuffer), "GPUTexture");

    const texture = filled(gpu, [2, 2], "r8unorm", u8(1, 2, 3, 4));
    throwsCode("invalid-argument", () => texture.write(pattern(16)), "4 bytes", "16");
    throwsCode("invalid-argument", () => texture.write([1, 2, 3, 4]), "Array");
    throwsCode("invalid-argument", () => texture.write(u8(1, 2, 3, 4), { flipY: true }), "images");
    throwsCode("invalid-argument", () => texture.write(gpu.zeros([2, 2])), "uint8", "float32");
    throwsCode("invalid-argument", () => texture.write(gpu.zeros([4], "uint8")), "[2, 2, 1]");
    throwsCode("invalid-argument", () => texture.write({ data: pattern(4), width: 1, height: 1 }), "1 × 1");
    throwsCode("invalid-argument", () => gpu.tensor(texture, { shape: [4] }), "shape");
    throwsCode("out-of-range", () => texture.read({ mipLevel: 1 }), "mipLevel");
    throwsCode("out-of-range", () => texture.write(u8(1, 2, 3, 4), { layer: 1 }), "layer");
    throwsCode(
      "out-of-range",
      () => gpu.texture({ size: [1, 1, 2], format: "r8unorm" }).read({ layer: 0 }),
      "layer",
    );
    const made = (format) => gpu.texture({ size: [1, 1], format });
    throwsCode("unsupported", () => made("depth24plus").read(), "depth24plus");
    throwsCode("unsupported", () => made("depth32float").write(f32(1)), "depth32float");
    throwsCode("unsupported", () => gpu.tensor(made("r16uint")), "r16uint");
    expect([...bytesOf(await texture.read())]).to.deep.equal([1, 2, 3, 4]);
    texture.dispose();
    throwsCode("disposed", () => texture.read());
    await gpu.sync();
  });
});
