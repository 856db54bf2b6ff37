// Every kind of image source gives its whole picture, upright, in sRGB with straight alpha.

import { expect } from "chai";
import { range } from "../../support/bytes.js";
import { afterTest } from "../../support/cleanup.js";
import { openContext } from "../../support/contexts.js";
import { host } from "../../support/host.js";
import { expectTensor } from "../support/compare.js";
import { imageWith, jpegOf, pngOf, swappedLinearProfile, urlOf } from "../support/images.js";

/** The quarters of the picture, in reading order. */
const COLOURS = [
  [255, 0, 0],
  [0, 255, 0],
  [0, 0, 255],
  [200, 100, 50],
];
const [RED, GREEN, BLUE, BROWN] = COLOURS;

function quarters(width, height, alpha = 255) {
  const colourAt = (i) => COLOURS[Number(i % width >= width / 2) + 2 * Number(i / width >= height / 2)];
  return Uint8ClampedArray.from(range(width * height).flatMap((i) => [...colourAt(i), alpha]));
}

function canvasWith(data, settings) {
  const canvas = new OffscreenCanvas(data.width, data.height);
  canvas.getContext("2d", settings).putImageData(data, 0, 0);
  return canvas;
}

const plainCanvas = () => canvasWith(new ImageData(quarters(32, 16), 32));

function svgUrl(attributes) {
  const rects = COLOURS.map(
    (rgb, i) =>
      `<rect x="${(i % 2) * 50}%" y="${(i >> 1) * 50}%" width="50%" height="50%" fill="rgb(${rgb})"/>`,
  );
  const text = `<svg xmlns="http://www.w3.org/2000/svg" ${attributes}>${rects.join("")}</svg>`;
  return urlOf(new Blob([text], { type: "image/svg+xml" }));
}

function frameOf(source, settings) {
  const frame = new VideoFrame(source, { timestamp: 0, ...settings });
  afterTest(() => frame.close());
  return frame;
}

// sRGB's curve, which Display P3 shares, and the matrix from the one's linear light to the other's.
const encoded = (light) =>
  255 * (light <= 0.0031308 ? 12.92 * Math.max(light, 0) : 1.055 * Math.min(light, 1) ** (1 / 2.4) - 0.055);
const decoded = (level) => (level <= 10 ? level / 255 / 12.92 : ((level / 255 + 0.055) / 1.055) ** 2.4);
const P3_TO_SRGB = [
  [1.2249, -0.2249, 0],
  [-0.0421, 1.0421, 0],
  [-0.0196, -0.0786, 1.0983],
];
const fromP3 = (rgb) =>
  P3_TO_SRGB.map((row) => encoded(row.reduce((sum, k, i) => sum + k * decoded(rgb[i]), 0)));

describe("tensor pictures", () => {
  let gpu;

  beforeEach(async () => {
    gpu = await openContext();
  });

  /** Looks at the four corners, both ways up. `slack` is for lossy files and for conversions. */
  async function expectPicture(source, [width, height], colours, { alpha = 255, slack = 0 } = {}) {
    for (const flipY of [false, true]) {
      const tensor = gpu.fromPixels(source, { flipY });
      expect(tensor.shape).to.deep.equal([height, width, 4]);
      const rows = await tensor.array();
      const corners = (flipY ? [-1, 0] : [0, -1]).flatMap((y) => [rows.at(y)[0], rows.at(y).at(-1)]);
      const expected = colours.flatMap((rgb) => [...rgb, alpha]);
      corners
        .flat()
        .forEach((level, i) => expect(level, corners.join(" ")).to.be.closeTo(expected[i], slack));
    }
  }

  it("an image with a srcset gives every pixel of its file, with alpha exact", async () => {
    const pixels = quarters(4, 2, 10);
    const url = urlOf(await pngOf(pixels, 4));
    for (const density of ["1x", "2x", "0.5x", "1.5x", "4w"]) {
      const image = await imageWith({ sizes: "7px", srcset: `${url} ${density}` });
      await expectTensor(gpu.fromPixels(image), "uint8", [2, 4, 4], pixels, density);
    }
  });

  it("a JPEG is turned as EXIF says, and whole at any density", async () => {
    for (const [orientation, size, colours] of [
      [1, [32, 16], COLOURS],
      [2, [32, 16], [GREEN, RED, BROWN, BLUE]],
      [3, [32, 16], [BROWN, BLUE, GREEN, RED]],
      [6, [16, 32], [BLUE, RED, BROWN, GREEN]],
    ]) {
      const file = await jpegOf(plainCanvas(), { orientation });
      const image = await imageWith({ src: urlOf(file) });
      const dense = await imageWith({ srcset: `${urlOf(file)} 2x` });
      for (const source of [image, dense, await createImageBitmap(image), frameOf(image)]) {
        await expectPicture(source, size, colours, { slack: 2 });
      }
    }
    const dense = await imageWith({ src: urlOf(await jpegOf(plainCanvas(), { density: 2 })) });
    expect(dense.naturalWidth).to.equal(16);
    await expectPicture(dense, [32, 16], COLOURS, { slack: 2 });
  });

  it("an SVG fills its own size, or else its natural one", async () => {
    const sized = svgUrl('width="40" height="20"');
    for (const properties of [{ src: sized }, { srcset: `${sized} 2x` }]) {
      await expectPicture(await imageWith(properties), [40, 20], COLOURS);
    }
    for (const attributes of [
      'viewBox="0 0 4 2"',
      'viewBox="0 0 6 1"',
      'viewBox="0 0 1 3"',
      'width="40"',
      "",
    ]) {
      const image = await imageWith({ src: svgUrl(attributes), width: 9, height: 9 });
      await expectPicture(image, [image.naturalWidth, image.naturalHeight], COLOURS);
    }
  });

  it("an ICC profile is applied", async () => {
    const file = await pngOf(quarters(4, 2), 4, swappedLinearProfile());
    const colours = COLOURS.map(([red, green, blue]) =>
      [green, red, blue].map((level) => encoded(level / 255)),
    );
    for (const source of [await imageWith({ src: urlOf(file) }), await createImageBitmap(file)]) {
      await expectPicture(source, [4, 2], colours, { slack: 1.5 });
    }
  });

  it("Display P3 becomes sRGB, whichever way it comes", async function () {
    if (host.name === "firefox") this.skip(); // It has no such colour space.
    const P3 = { colorSpace: "display-p3" };
    const data = new ImageData(quarters(4, 2), 4, 2, P3);
    const floats = Float16Array.from(data.data, (level) => level / 255);
    const canvas = canvasWith(data, P3);
    for (const source of [
      data,
      new ImageData(floats, 4, 2, { ...P3, pixelFormat: "rgba-float16" }),
      canvas,
      await createImageBitmap(data),
      frameOf(canvas),
      await imageWith({ src: urlOf(await canvas.convertToBlob()) }),
    ]) {
      await expectPicture(source, [4, 2], COLOURS.map(fromP3), { slack: 1.5 });
    }
  });

  it("alpha is straight, however the source stores it", async () => {
    const data = new ImageData(quarters(4, 2, 128), 4);
    const canvas = canvasWith(data);
    const bitmaps = ["premultiply", "none"].map((premultiplyAlpha) =>
      createImageBitmap(data, { premultiplyAlpha }),
    );
    for (const source of [canvas, frameOf(canvas), ...(await Promise.all(bitmaps))]) {
      await expectPicture(source, [4, 2], COLOURS, { alpha: 128, slack: 1 });
    }
  });

  it("a frame is cropped, stretched and turned as it is shown", async () => {
    const frame = (settings) =>
      frameOf(quarters(32, 16), { format: "RGBX", codedWidth: 32, codedHeight: 16, ...settings });
    await expectPicture(frame({ displayWidth: 64, displayHeight: 16 }), [64, 16], COLOURS);
    await expectPicture(frame({ displayWidth: 8, displayHeight: 4 }), [8, 4], COLOURS);
    const visibleRect = { x: 16, y: 0, width: 16, height: 16 };
    await expectPicture(frame({ visibleRect }), [16, 16], [GREEN, GREEN, BROWN, BROWN]);
    // Firefox's frames cannot be turned.
    if (host.name !== "firefox")
      await expectPicture(frame({ rotation: 90 }), [16, 32], [BLUE, RED, BROWN, GREEN]);
  });

  it("a frame of YUV goes by its own matrix and range", async () => {
    const planes = Uint8Array.from(range(24), (i) => (i < 16 ? 126 : i < 20 ? 100 : 160));
    const colorSpace = { matrix: "bt709", primaries: "bt709", transfer: "iec61966-2-1", fullRange: false };
    const [y, u, v] = [(126 - 16) / 219, (100 - 128) / 224, (160 - 128) / 224];
    const rgb = [y + 1.5748 * v, y - 0.1873 * u - 0.4681 * v, y + 1.8556 * u].map((level) => 255 * level);
    const frame = frameOf(planes, { format: "I420", codedWidth: 4, codedHeight: 4, colorSpace });
    // Firefox is three levels off in blue. The wrong matrix is six off in red, and the wrong range more.
    await expectPicture(frame, [4, 4], [rgb, rgb, rgb, rgb], { slack: 4 });
  });

  it("a playing video gives its frame, at its own size", async () => {
    const canvas = Object.assign(document.createElement("canvas"), { width: 32, height: 16 });
    const [pen, picture] = [canvas.getContext("2d"), plainCanvas()];
    const video = Object.assign(document.createElement("video"), {
      muted: true,
      width: 9,
      srcObject: canvas.captureStream(),
    });
    pen.drawImage(picture, 0, 0);
    const timer = setInterval(() => pen.drawImage(picture, 0, 0), 20);
    afterTest(() => (clearInterval(timer), video.pause()));
    await video.play();
    // Chromium carries a stream as YUV.
    await expectPicture(video, [32, 16], COLOURS, { slack: 2 });
  });
});
