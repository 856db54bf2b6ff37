// Buffers are drawn to canvases in program order, and never read back.

import { expect } from "chai";
import { expectBytes, pattern, readU32, u32, u8 } from "../support/bytes.js";
import { afterTest, shadow } from "../support/cleanup.js";
import { openContext, openSpied } from "../support/contexts.js";
import { rejectsCode, throwsCode } from "../support/errors.js";
import { Fault, inject, loseDevice } from "../support/faults.js";
import { Gate } from "../support/gates.js";
import { host } from "../support/host.js";
import { incrementer } from "../support/kernels.js";
import { watch } from "../support/promises.js";

const RED = [255, 0, 0, 255];
const GREEN = [0, 255, 0, 255];
const BLUE = [0, 0, 255, 255];
const NOTHING = [0, 0, 0, 0];

const canvasOf = (width, height) => Object.assign(document.createElement("canvas"), { width, height });

/** Firefox raises a validation error whenever a side of a configured canvas is set and it cannot be drawn on. */
function resize({ device }, canvas, size) {
  device.pushErrorScope("validation");
  Object.assign(canvas, size);
  device.popErrorScope();
}

function pixelsOf(canvas, background) {
  const { width, height } = canvas;
  const context = new OffscreenCanvas(width, height).getContext("2d", { willReadFrequently: true });
  if (background) {
    context.fillStyle = background;
    context.fillRect(0, 0, width, height);
  }
  context.drawImage(canvas, 0, 0);
  return context.getImageData(0, 0, width, height).data;
}

const opaque = (width, height) => pattern(4 * width * height).map((v, i) => (i % 4 === 3 ? 255 : v));

function expectAbout(pixels, expected) {
  expect(pixels).to.have.length(expected.length);
  expected.forEach((value, i) => expect(pixels[i], `byte ${i}`).to.be.closeTo(value, 1));
}

describe("a canvas", () => {
  let gpu, spy;

  beforeEach(async () => {
    ({ gpu, spy } = await openSpied());
  });

  const image = (...pixels) => gpu.buffer(u8(...pixels.flat()));

  for (const [kind, make] of [
    ["an element", canvasOf],
    ["offscreen", (width, height) => new OffscreenCanvas(width, height)],
  ]) {
    it(`shows exact pixels at any width when it is ${kind}`, () => {
      for (const [width, height] of [
        [1, 1],
        [3, 2],
        [64, 3],
        [65, 3],
        [2, 257],
      ]) {
        const canvas = make(width, height);
        gpu.bindCanvas(canvas);
        gpu.drawImageFromBuffer(gpu.buffer(opaque(width, height)), height, width);
        expectBytes(pixelsOf(canvas), opaque(width, height), `${width} by ${height}`);
      }
    });
  }

  for (const format of ["bgra8unorm", "rgba8unorm"]) {
    it(`keeps red red and grey grey where ${format} is preferred`, async () => {
      shadow(host.gpu, "getPreferredCanvasFormat", () => format);
      const gpu = await openContext();
      const [canvas, pixels] = [canvasOf(2, 1), u8(...RED, 128, 128, 128, 255)];
      gpu.bindCanvas(canvas).drawImageFromBuffer(gpu.buffer(pixels), 1, 2);
      expectBytes(pixelsOf(canvas), pixels);
    });
  }

  it("blends straight alpha over what is behind it", () => {
    const canvas = canvasOf(1, 1);
    gpu.bindCanvas(canvas).drawImageFromBuffer(image([255, 0, 0, 128]), 1, 1);
    expectAbout(pixelsOf(canvas, "white"), [255, 127, 127, 255]);
    expectAbout(pixelsOf(canvas, "black"), [128, 0, 0, 255]);
  });

  it("magnifies by the nearest pixel", () => {
    const canvas = canvasOf(4, 2);
    gpu.bindCanvas(canvas).drawImageFromBuffer(image(RED, BLUE), 1, 2);
    expectBytes(pixelsOf(canvas), u8(...[RED, RED, BLUE, BLUE, RED, RED, BLUE, BLUE].flat()));
  });

  it("minifies by averaging, where invisible pixels add no colour", () => {
    const canvas = canvasOf(1, 1);
    const target = gpu.bindCanvas(canvas);
    target.drawImageFromBuffer(image(RED, GREEN, BLUE, BLUE), 2, 2);
    expectAbout(pixelsOf(canvas), [64, 64, 128, 255]);
    target.drawImageFromBuffer(image(RED, [0, 255, 0, 0]), 1, 2);
    expectAbout(pixelsOf(canvas, "black"), [128, 0, 0, 255]);
  });

  it("shows the buffer as it is at the draw, after pending work and before later work", async () => {
    const increment = await incrementer(gpu);
    const canvas = canvasOf(1, 1);
    const pixel = image([0, 0, 0, 255]);
    gpu.bindCanvas(canvas);
    increment(pixel, 0xff00);
    gpu.drawImageFromBuffer(pixel, 1, 1);
    pixel.write(u8(...RED));
    pixel.dispose();
    image(BLUE);
    gpu.flushCommands();
    expectBytes(pixelsOf(canvas), u8(...GREEN));
  });

  it("shows zeros, not pooled bytes, for a new buffer", () => {
    const canvas = canvasOf(1, 1);
    image(RED).dispose();
    gpu.bindCanvas(canvas).drawImageFromBuffer(gpu.buffer(4), 1, 1);
    expectBytes(pixelsOf(canvas), u8(...NOTHING));
  });

  it("is one of several, where the context's own calls go to the last one bound", () => {
    const canvases = [canvasOf(1, 1), canvasOf(1, 1)];
    const [first] = canvases.map((canvas) => gpu.bindCanvas(canvas));
    const shown = () => canvases.map((canvas) => [...pixelsOf(canvas)]);
    first.drawImageFromBuffer(image(RED), 1, 1);
    gpu.drawImageFromBuffer(image(BLUE), 1, 1);
    expect(shown()).to.deep.equal([RED, BLUE]);
    gpu.clearCanvas();
    expect(shown()).to.deep.equal([RED, NOTHING]);
    first.clear();
    gpu.bindCanvas(canvases[0]);
    gpu.drawImageFromBuffer(image(GREEN), 1, 1);
    expect(shown()).to.deep.equal([GREEN, NOTHING]);
  });

  it("spares pending work while it has no pixels, and draws once it is resized", async () => {
    const increment = await incrementer(gpu);
    const [canvas, counter] = [canvasOf(0, 0), gpu.buffer(4)];
    const [target, picture] = [gpu.bindCanvas(canvas), gpu.buffer(opaque(3, 2))];
    increment(counter);
    target.drawImageFromBuffer(picture, 2, 3);
    target.clear();
    expect(await readU32(counter)).to.deep.equal([1]);
    resize(gpu, canvas, { width: 3, height: 2 });
    target.drawImageFromBuffer(picture, 2, 3);
    expectBytes(pixelsOf(canvas), opaque(3, 2));
    await gpu.sync();
  });

  it("keeps its size, and creates nothing, over 100 draws at a pixel ratio of 2", async () => {
    expect(devicePixelRatio).to.equal(2);
    const canvas = document.body.appendChild(canvasOf(5, 4));
    afterTest(() => canvas.remove());
    const [target, picture] = [gpu.bindCanvas(canvas), gpu.buffer(opaque(3, 2))];
    target.drawImageFromBuffer(picture, 2, 3);
    spy.reset();
    for (let round = 0; round < 100; round++) target.drawImageFromBuffer(picture, 2, 3);
    expect([canvas.width, canvas.height, canvas.clientWidth]).to.deep.equal([5, 4, 5]);
    for (const name of ["createBuffer", "createTexture", "createRenderPipeline"]) {
      expect(spy.count(name), name).to.equal(0);
    }
    await gpu.sync();
  });

  it("is drawn and cleared with no wait and no readback", async () => {
    const { gpu, spy } = await openSpied({ allowReadback: false });
    const increment = await incrementer(gpu);
    const [canvas, pixel] = [canvasOf(1, 1), gpu.buffer(u8(0, 0, 0, 255))];
    gpu.bindCanvas(canvas);
    increment(pixel, 0xff);
    gpu.clearCanvas();
    expect([spy.count("submit"), spy.count("dispatchWorkgroups")]).to.deep.equal([2, 1]);
    gpu.drawImageFromBuffer(pixel, 1, 1);
    expectBytes(pixelsOf(canvas), u8(...RED));
    await new Gate(spy, []).quiet();
    expect(spy.called()).not.to.include.oneOf(["mapAsync", "onSubmittedWorkDone"]);
  });

  for (const [name, work] of [
    ["draw", (pixel) => gpu.drawImageFromBuffer(pixel, 1, 1)],
    ["clear", () => gpu.clearCanvas()],
  ]) {
    it(`makes sync wait for the queue when a ${name} follows the last read`, async () => {
      const pixel = image(RED);
      gpu.bindCanvas(canvasOf(1, 1));
      const gate = new Gate(spy, ["onSubmittedWorkDone"]);
      const read = pixel.read();
      work(pixel);
      const synced = gpu.sync();
      const state = watch(synced);
      await read;
      await gate.quiet();
      expect(state.settled).to.equal(false);
      gate.open();
      await synced;
    });
  }

  it("refuses sizes that are not sizes, or that the buffer does not hold", () => {
    const [target, picture] = [gpu.bindCanvas(canvasOf(2, 2)), image(RED, RED)];
    for (const bad of [-1, 1.5, NaN, undefined]) {
      throwsCode("invalid-argument", () => target.drawImageFromBuffer(picture, bad, 1));
      throwsCode("invalid-argument", () => target.drawImageFromBuffer(picture, 1, bad));
    }
    throwsCode("invalid-argument", () => target.drawImageFromBuffer(u8(...RED), 1, 1));
    throwsCode("out-of-range", () => target.drawImageFromBuffer(picture, 1, 3));
    throwsCode(["out-of-range", "limit"], () => target.drawImageFromBuffer(picture, 2 ** 16, 2 ** 16));
  });

  it("is refused when it is wider than a texture can be, and pending work survives", async () => {
    const increment = await incrementer(gpu);
    const most = gpu.device.limits.maxTextureDimension2D;
    const [canvas, pixel] = [canvasOf(1, 1), gpu.buffer(u32(1))];
    const target = gpu.bindCanvas(canvas);
    resize(gpu, canvas, { width: most + 1 });
    increment(pixel);
    throwsCode("limit", () => target.drawImageFromBuffer(pixel, 1, 1), most);
    expect(await readU32(pixel)).to.deep.equal([2]);
  });

  it("is refused when it is not a canvas, or has another kind of context", () => {
    for (const value of [undefined, {}, document.body]) {
      throwsCode("invalid-argument", () => gpu.bindCanvas(value));
    }
    const canvas = canvasOf(1, 1);
    canvas.getContext("2d");
    throwsCode(["invalid-argument", "invalid-state"], () => gpu.bindCanvas(canvas), /context/);
  });

  it("cannot be drawn before it is bound, inside a recording or after disposal", () => {
    const pixel = image(RED);
    throwsCode("invalid-state", () => gpu.drawImageFromBuffer(pixel, 1, 1), "bindCanvas");
    throwsCode("invalid-state", () => gpu.clearCanvas());
    const target = gpu.bindCanvas(canvasOf(1, 1));
    gpu.record(() => {
      throwsCode("invalid-state", () => target.drawImageFromBuffer(pixel, 1, 1));
      throwsCode("invalid-state", () => target.clear());
    });
    target.dispose();
    target[Symbol.dispose]();
    throwsCode("disposed", () => target.drawImageFromBuffer(pixel, 1, 1));
  });

  it("tells a loop that only draws of a failure, once", async () => {
    const increment = await incrementer(gpu);
    const [canvas, pixel] = [canvasOf(1, 1), image(RED)];
    const target = gpu.bindCanvas(canvas);
    inject(spy, Fault.submitDropped);
    increment(pixel);
    target.drawImageFromBuffer(pixel, 1, 1);
    await new Gate(spy, []).quiet();
    throwsCode("validation", () => target.drawImageFromBuffer(pixel, 1, 1));
    pixel.write(u8(...GREEN));
    target.drawImageFromBuffer(pixel, 1, 1);
    expectBytes(pixelsOf(canvas), u8(...GREEN));
  });

  for (const name of ["finishThrows", "submitThrows", "submitDropped"]) {
    it(`reports it when ${name} strikes a draw, and draws again`, async () => {
      const [canvas, pixel] = [canvasOf(1, 1), image(RED)];
      const target = gpu.bindCanvas(canvas);
      await gpu.sync();
      inject(spy, Fault[name]);
      const drawAndSync = async () => {
        target.drawImageFromBuffer(pixel, 1, 1);
        await gpu.sync();
      };
      await rejectsCode("validation", drawAndSync());
      target.drawImageFromBuffer(pixel, 1, 1);
      expectBytes(pixelsOf(canvas), u8(...RED));
      expect(spy.scopes).to.deep.equal([]);
    });
  }

  it("goes on working after recover()", async () => {
    const canvases = [canvasOf(1, 1), canvasOf(1, 1)];
    const [first] = canvases.map((canvas) => gpu.bindCanvas(canvas));
    first.drawImageFromBuffer(image(RED), 1, 1);
    await loseDevice(gpu.device);
    throwsCode("device-lost", () => first.clear());
    await gpu.recover();
    first.drawImageFromBuffer(image(GREEN), 1, 1);
    gpu.drawImageFromBuffer(image(BLUE), 1, 1);
    expect(canvases.map((canvas) => [...pixelsOf(canvas)])).to.deep.equal([GREEN, BLUE]);
    await gpu.sync();
  });
});
