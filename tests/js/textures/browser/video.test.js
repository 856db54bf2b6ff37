// Video goes through kernels to canvases, and canvases have formats, colour spaces and filters.

import { expect } from "chai";
import { expectBytes, f32, pattern, range, u8 } from "../../support/bytes.js";
import { afterTest, shadow } from "../../support/cleanup.js";
import { openSpied, statsSince } from "../../support/contexts.js";
import { throwsCode } from "../../support/errors.js";
import { host } from "../../support/host.js";
import { filled, inverted, shader } from "../support.js";

const INVERT_FRAME = shader(
  ["frame: texture_external", "dst: texture_storage_2d<rgba8unorm, write>"],
  "textureStore(dst, id.xy, vec4f(1 - textureLoad(frame, id.xy).rgb, 1));",
);

const SIZE = [4, 2];
const opaque = (salt) => pattern(32, salt).map((byte, at) => (at % 4 === 3 ? 255 : byte));
const canvasOf = (width, height) => Object.assign(document.createElement("canvas"), { width, height });

function painted(pixels, canvas = canvasOf(...SIZE), colorSpace = "srgb") {
  const image = new ImageData(Uint8ClampedArray.from(pixels), canvas.width, canvas.height, { colorSpace });
  canvas.getContext("2d", { colorSpace }).putImageData(image, 0, 0);
  return canvas;
}

function pixelsOf(canvas, colorSpace = "srgb") {
  const { width, height } = canvas;
  const context = new OffscreenCanvas(width, height).getContext("2d", {
    colorSpace,
    willReadFrequently: true,
  });
  context.drawImage(canvas, 0, 0);
  return context.getImageData(0, 0, width, height).data;
}

function expectAbout(pixels, expected, slack = 1) {
  expect(pixels).to.have.length(expected.length);
  expected.forEach((value, at) => expect(pixels[at], `byte ${at} of ${pixels}`).to.be.closeTo(value, slack));
}

describe("video through a kernel", () => {
  let gpu, spy, kernel, dst;

  beforeEach(async function () {
    // It does not compile texture_external.
    if (host.name === "firefox") this.skip();
    ({ gpu, spy } = await openSpied());
    kernel = await gpu.kernel(INVERT_FRAME);
    dst = gpu.texture({ size: SIZE, format: "rgba8unorm" });
  });

  it("reaches a canvas in one submit a frame, with nothing made, though each frame is closed at once", async () => {
    const canvas = canvasOf(...SIZE);
    const [target, copies] = [gpu.bindCanvas(canvas), []];
    const { copyExternalImageToTexture: copy } = gpu.device.queue;
    shadow(
      gpu.device.queue,
      "copyExternalImageToTexture",
      (...given) => (copies.push(given), copy.apply(gpu.device.queue, given)),
    );
    let since;
    for (const turn of range(6)) {
      if (turn === 1) since = statsSince(gpu);
      const frame = new VideoFrame(painted(opaque(turn)), { timestamp: turn });
      kernel.run({ frame, dst }, SIZE);
      frame.close();
      target.draw(dst);
      expectAbout(pixelsOf(canvas), inverted(opaque(turn)));
    }
    expect(since()).to.include({ submits: 5, texturesCreated: 0, buffersCreated: 0, downloadedBytes: 0 });
    expect([copies.length, spy.count("createTexture")]).to.deep.equal([0, 1]);
    await gpu.sync();
  });

  it("closes its own frames at the submit", () => {
    const [made, Frame, frame] = [[], VideoFrame, new VideoFrame(painted(opaque()), { timestamp: 0 })];
    afterTest(() => frame.close());
    shadow(
      globalThis,
      "VideoFrame",
      new Proxy(Frame, { construct: (_, given) => (made[made.length] = new Frame(...given)) }),
    );
    const bound = kernel.bind({ frame, dst });
    for (let turn = 0; turn < 3; turn++) bound.run(SIZE);
    gpu.flushCommands();
    expect(made.map(({ codedWidth }) => codedWidth)).to.deep.equal([0, 0, 0]);
    expect(frame.codedWidth).to.equal(4);
  });

  it("takes the frame that a playing video shows at each run of a bound kernel", async () => {
    const source = canvasOf(16, 16);
    const pen = source.getContext("2d");
    const video = Object.assign(document.createElement("video"), {
      muted: true,
      srcObject: source.captureStream(),
    });
    const bound = kernel.bind({ frame: video, dst });
    throwsCode("invalid-state", () => bound.run(SIZE), "not ready");
    const painter = setInterval(() => pen.fillRect(0, 0, 16, 16), 10);
    afterTest(() => clearInterval(painter));
    await video.play();
    for (const level of [40, 200]) {
      pen.fillStyle = `rgb(${level} ${level} ${level})`;
      do {
        await new Promise((resolve) => setTimeout(resolve, 20));
        bound.run(SIZE);
      } while (Math.abs((await dst.read())[0] - (255 - level)) > 3);
    }
  });

  it("takes a canvas, ImageData, a texture and a raw external texture too", async () => {
    const frame = new VideoFrame(painted(opaque(3)), { timestamp: 0 });
    afterTest(() => frame.close());
    const sources = [
      painted(opaque(0)),
      new ImageData(Uint8ClampedArray.from(opaque(1)), 4),
      filled(gpu, SIZE, "rgba8unorm", opaque(2)),
    ];
    sources.push(gpu.device.importExternalTexture({ source: frame }));
    for (const [salt, frame] of sources.entries()) {
      kernel.run({ frame, dst }, SIZE);
      expectAbout(await dst.read(), inverted(opaque(salt)));
    }
  });

  it("sees the colours of a translucent image as they are", async () => {
    const pixels = range(8).flatMap(() => [200, 100, 50, 128]);
    const image = Object.assign(new Image(), { src: painted(pixels).toDataURL() });
    await image.decode();
    for (const frame of [painted(pixels), image, await createImageBitmap(image)]) {
      kernel.run({ frame, dst }, SIZE);
      expectAbout((await dst.read()).slice(0, 3), [55, 155, 205], 2);
    }
  });

  it("refuses a frame that is wider than a texture can be, and keeps the batch", async () => {
    const canvas = canvasOf(gpu.device.limits.maxTextureDimension2D + 2, 2);
    canvas.getContext("2d");
    const frame = new VideoFrame(canvas, { timestamp: 0 });
    afterTest(() => frame.close());
    for (const source of [canvas, frame])
      throwsCode("limit", () => kernel.run({ frame: source, dst }, SIZE), "maxTextureDimension2D");
    await gpu.sync();
  });

  it("refuses a closed frame, what is no picture, and a recording", async () => {
    const frame = new VideoFrame(painted(opaque()), { timestamp: 0 });
    gpu.record(() => throwsCode("invalid-state", () => kernel.run({ frame, dst }, SIZE), "recorded"));
    await gpu.prepare(() => kernel.run({ frame, dst }, SIZE));
    frame.close();
    throwsCode("invalid-state", () => kernel.run({ frame, dst }, SIZE), '"frame"', "closed");
    throwsCode("invalid-argument", () => kernel.run({ frame: {}, dst }, SIZE), '"frame"', "VideoFrame");
    expectBytes(await dst.read(), new Uint8Array(32));
    await gpu.sync();
  });
});

describe("images and canvases as textures", () => {
  let gpu;

  beforeEach(async () => {
    ({ gpu } = await openSpied());
  });

  function drawn(image, [width, height], options, colorSpace) {
    const canvas = canvasOf(width, height);
    gpu.bindCanvas(canvas, options).draw(image);
    return [...pixelsOf(canvas, colorSpace)];
  }

  const isRefused = (options) =>
    host.name === "firefox" &&
    throwsCode("unsupported", () => gpu.bindCanvas(canvasOf(1, 1), options), ...Object.values(options));

  const greys = (...levels) => levels.flatMap((level) => [level, level, level, 255]);

  it("writes an image to a layer, flipped or converted, and to a tensor, with nothing made in a loop", async () => {
    const [pixels, canvas] = [opaque(), painted(opaque())];
    const layers = gpu.texture({ size: [...SIZE, 2], format: "rgba8unorm", dimension: "2d" });
    layers.write(canvas, { layer: 1, flipY: true });
    expectBytes(await layers.read(), u8(...new Uint8Array(32), ...pixels.slice(16), ...pixels.slice(0, 16)));
    expectAbout(
      (await filled(gpu, SIZE, "rgba16float", canvas).read()).map((value) => 255 * value),
      pixels,
    );
    throwsCode("invalid-argument", () => layers.write(canvas), "one 2d layer");
    throwsCode("invalid-argument", () => filled(gpu, SIZE, "rgba8uint", canvas), "rgba8uint");
    throwsCode(
      "invalid-argument",
      () => gpu.fromPixels(canvas, { into: gpu.zeros([3, 2, 4, 4]) }),
      "[2, 4, 4]",
    );

    const into = gpu.zeros([2, 4, 4], "uint8");
    let since;
    for (const salt of range(4)) {
      if (salt === 2) since = statsSince(gpu);
      expect(gpu.fromPixels(painted(opaque(salt), canvas), { into })).to.equal(into);
      expectBytes(await into.data(), opaque(salt));
    }
    expect(since()).to.include({ texturesCreated: 0, buffersCreated: 0, liveBytes: 0 });
  });

  it("draws each kind of format as it is meant", () => {
    const color = [200, 100, 2, 255];
    for (const [format, data, expected] of [
      ["rgba8unorm-srgb", u8(...color), color],
      ["bgra8unorm", u8(2, 100, 200, 255), color],
      ["rgba32float", f32(...color.map((byte) => byte / 255)), color],
      ["r8unorm", u8(77), greys(77)],
      ["depth16unorm", Uint16Array.of(77 * 257), greys(77)],
    ]) {
      expect(drawn(filled(gpu, [1, 1], format, data), [1, 1]), format).to.deep.equal(expected);
    }
    const [target, counts] = [
      gpu.bindCanvas(canvasOf(1, 1)),
      gpu.texture({ size: [1, 1], format: "r32uint" }),
    ];
    throwsCode("invalid-argument", () => target.draw(counts), "r32uint");
    throwsCode("invalid-argument", () => target.draw(counts, { range: [0, 9] }), "gpu.tensor(texture)");
  });

  it("scales smoothly when asked, whatever it draws", () => {
    const images = [filled(gpu, [2, 1], "r8unorm", u8(0, 200)), gpu.tensor([[0, 200]], { dtype: "uint8" })];
    for (const image of images) {
      expect(drawn(image, [4, 1])).to.deep.equal(greys(0, 0, 200, 200));
      expectAbout(drawn(image, [4, 1], { filter: "linear" }), greys(0, 50, 150, 200));
    }
  });

  it("keeps values above 1 on a float canvas, from a texture and from a tensor", async () => {
    if (isRefused({ format: "rgba16float" })) return;
    const [canvas, values] = [canvasOf(1, 1), [2.5, 0.123, -0.25, 1]];
    const [target, context] = [
      gpu.bindCanvas(canvas, { format: "rgba16float" }),
      canvas.getContext("webgpu"),
    ];
    expect(context.getConfiguration().toneMapping.mode).to.equal("extended");
    context.configure({ ...context.getConfiguration(), usage: 0x11 });
    for (const image of [filled(gpu, [1, 1], "rgba32float", f32(...values)), gpu.tensor([[values]])]) {
      target.draw(image);
      expectAbout(await gpu.importTexture(context.getCurrentTexture()).read(), values, 1e-3);
    }
  });

  it("carries Display P3 from an image to a canvas", () => {
    if (isRefused({ colorSpace: "display-p3" })) return;
    const [green, texture] = [[0, 255, 0, 255], gpu.texture({ size: [1, 1], format: "rgba8unorm" })];
    texture.write(painted(green, canvasOf(1, 1), "display-p3"), { colorSpace: "display-p3" });
    expectAbout(drawn(texture, [1, 1], { colorSpace: "display-p3" }, "display-p3"), green);
    expectAbout(drawn(texture, [1, 1], {}, "display-p3"), [117, 251, 76, 255], 2);
  });

  it("takes new options when it is bound again, and refuses unknown ones", () => {
    const [canvas, image] = [canvasOf(4, 1), filled(gpu, [2, 1], "r8unorm", u8(0, 200))];
    gpu.bindCanvas(canvas);
    gpu.bindCanvas(canvas, { filter: "linear", format: "rgba8unorm" }).draw(image);
    expectAbout(pixelsOf(canvas), greys(0, 50, 150, 200));
    for (const options of [
      { format: "r8unorm" },
      { colorSpace: "rec2020" },
      { filter: true },
      { alphaMode: "opaque" },
    ]) {
      throwsCode("invalid-argument", () => gpu.bindCanvas(canvas, options), Object.keys(options)[0]);
    }
  });
});
