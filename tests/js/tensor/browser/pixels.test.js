// Images become tensors and tensors are drawn, without passing through the CPU.

import { expect } from "chai";
import { expectBytes, pattern, u8 } from "../../support/bytes.js";
import { afterTest } from "../../support/cleanup.js";
import { openContext, statsSince } from "../../support/contexts.js";
import { throwsCode } from "../../support/errors.js";
import { expectTensor, expectValues } from "../support/compare.js";

const canvasOf = (width, height) => Object.assign(document.createElement("canvas"), { width, height });

const opaque = (width, height) => pattern(4 * width * height).map((v, i) => (i % 4 === 3 ? 255 : v));

const imageData = (pixels, width) => new ImageData(Uint8ClampedArray.from(pixels), width);

function painted(canvas, data) {
  canvas.getContext("2d").putImageData(data, 0, 0);
  return canvas;
}

const onCanvas = (data) => painted(canvasOf(data.width, data.height), data);

const SOURCES = {
  ImageData: (data) => data,
  "a canvas": onCanvas,
  "an offscreen canvas": (data) => painted(new OffscreenCanvas(data.width, data.height), data),
  "a bitmap": (data) => createImageBitmap(data),
  async "an image, at its own size and not the one shown"(data) {
    const image = Object.assign(new Image(9, 9), { src: onCanvas(data).toDataURL() });
    await image.decode();
    return image;
  },
  "a video frame"(data) {
    const frame = new VideoFrame(onCanvas(data), { timestamp: 0 });
    afterTest(() => frame.close());
    return frame;
  },
};

function pixelsOf(canvas) {
  const { width, height } = canvas;
  const context = new OffscreenCanvas(width, height).getContext("2d", { willReadFrequently: true });
  context.drawImage(canvas, 0, 0);
  return context.getImageData(0, 0, width, height).data;
}

describe("tensor pixels", () => {
  let gpu;

  beforeEach(async () => {
    gpu = await openContext();
  });

  function drawn(image, options) {
    const canvas = canvasOf(image.shape[1], image.shape[0]);
    gpu.bindCanvas(canvas).draw(image, options);
    return [...pixelsOf(canvas)];
  }

  const greys = (...levels) => levels.flatMap((level) => [level, level, level, 255]);

  for (const [name, make] of Object.entries(SOURCES)) {
    it(`fromPixels gives the exact rows of ${name}`, async () => {
      for (const [width, height] of [
        [3, 2],
        [64, 2],
        [65, 3],
      ]) {
        const pixels = opaque(width, height);
        await expectTensor(
          gpu.fromPixels(await make(imageData(pixels, width))),
          "uint8",
          [height, width, 4],
          pixels,
        );
      }
    });

    it(`fromPixels with flipY gives the rows of ${name} from the bottom`, async () => {
      const pixels = opaque(5, 3);
      const flipped = [2, 1, 0].flatMap((row) => [...pixels.subarray(20 * row, 20 * row + 20)]);
      await expectTensor(
        gpu.fromPixels(await make(imageData(pixels, 5)), { flipY: true }),
        "uint8",
        [3, 5, 4],
        flipped,
      );
    });
  }

  it("fromPixels keeps alpha straight", () =>
    expectValues(gpu.fromPixels(imageData([255, 0, 40, 128], 1)), [255, 0, 40, 128]));

  it("each call of fromPixels takes the picture as it is then", async () => {
    const canvas = canvasOf(1, 1);
    const frames = [10, 20, 30].map((level) => gpu.fromPixels(painted(canvas, imageData(greys(level), 1))));
    await expectValues(gpu.concat(frames), greys(10, 20, 30));
  });

  it("a recorded fromPixels keeps its picture, and a replay sees one that is assigned", async () => {
    const canvas = painted(canvasOf(1, 1), imageData(greys(10), 1));
    const frame = gpu.fromPixels(canvas);
    const sequence = gpu.record(() => gpu.concat([gpu.fromPixels(canvas), frame]));
    frame.assign(gpu.fromPixels(painted(canvas, imageData(greys(20), 1))));
    sequence.submit();
    await expectValues(sequence.result, greys(10, 20));
  });

  it("fromPixels refuses an option that it does not know, or of the wrong kind", () => {
    const data = imageData(greys(1), 1);
    throwsCode("invalid-argument", () => gpu.fromPixels(data, { flipX: true }), "flipX", "flipY");
    throwsCode("invalid-argument", () => gpu.fromPixels(data, { flipY: 1 }), "flipY");
    throwsCode("invalid-argument", () => gpu.fromPixels(data, 3), "flipY");
  });

  it("fromPixels refuses what has no picture", async () => {
    const closed = await createImageBitmap(imageData(greys(1), 1));
    closed.close();
    for (const source of [canvasOf(0, 0), new Image(), document.createElement("video"), closed, {}]) {
      throwsCode(["invalid-argument", "invalid-state"], () => gpu.fromPixels(source));
    }
    await gpu.sync();
    expect(gpu.stats().liveBytes).to.equal(0);
  });

  it("a picture goes from one canvas through ops to another, and no byte of it through the host", async () => {
    gpu = await openContext({ allowReadback: false });
    const pixels = opaque(128, 64);
    const since = statsSince(gpu);
    const turned = gpu
      .fromPixels(onCanvas(imageData(pixels, 128)))
      .transpose([1, 0, 2])
      .realize();
    expectBytes(u8(...drawn(turned.transpose([1, 0, 2]))), pixels);
    expect(since().downloadedBytes).to.equal(0);
    expect(since().uploadedBytes).to.be.below(pixels.length / 4);
  });

  it("floats are drawn from 0 to 1, bytes from 0 to 255, and both are clamped to a given range", () => {
    for (const dtype of ["float32", "float16"]) {
      expect(
        drawn(
          gpu.tensor(
            [
              [-1, 0, 0.2],
              [1, 2, 0.8],
            ],
            { dtype },
          ),
        ),
      ).to.deep.equal(greys(0, 0, 51, 255, 255, 204));
    }
    expect(drawn(gpu.tensor([[0, 128, 255]], { dtype: "uint8" }))).to.deep.equal(greys(0, 128, 255));
    expect(drawn(gpu.tensor([[-9, -3, 9]], { dtype: "int32" }), { range: [-5, 5] })).to.deep.equal(
      greys(0, 51, 255),
    );
  });

  it("three channels are opaque colour, and a fourth is alpha", () => {
    expect(
      drawn(
        gpu.tensor([
          [
            [1, 0, 0.2],
            [0, 1, 0],
          ],
        ]),
      ),
    ).to.deep.equal([255, 0, 51, 255, 0, 255, 0, 255]);
    expect(drawn(gpu.tensor([[[1, 0, 0, 0.2]]]))).to.deep.equal([255, 0, 0, 51]);
    const pixels = opaque(5, 3);
    expect(drawn(gpu.tensor(pixels, { shape: [3, 5, 4] }).slice([], [3, 5, 3]))).to.deep.equal([...pixels]);
  });

  it("viridis runs from purple through teal to yellow", () => {
    const published = [68, 1, 84, 255, 33, 145, 140, 255, 253, 231, 37, 255];
    // A shader holds a fit of the 256 published colours, which the eye cannot tell from them.
    drawn(gpu.tensor([[0, 0.5, 1]]), { colormap: "viridis" }).forEach((level, i) =>
      expect(level).to.be.closeTo(published[i], 5),
    );
  });

  it("draw refuses shapes and options that it cannot show", () => {
    const target = gpu.bindCanvas(canvasOf(2, 2));
    for (const shape of [[4], [2, 2, 2], [1, 2, 2, 3]]) {
      throwsCode("invalid-argument", () => target.draw(gpu.zeros(shape)), `[${shape.join(", ")}]`);
    }
    throwsCode("invalid-argument", () => target.draw(gpu.zeros([2, 2]), { colormap: "jet" }), "viridis");
    throwsCode("invalid-argument", () => target.draw(gpu.zeros([2, 2]), { range: [0] }), "range");
  });
});
