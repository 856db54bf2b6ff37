// Writes image files with the features under test, and loads them as elements. It is for browsers.

import { u8 } from "../../support/bytes.js";
import { afterTest } from "../../support/cleanup.js";
import { joined, textBytes } from "./safetensors.js";

const bigEndian = (...words) => u8(...words.flatMap((word) => [word >> 24, word >> 16, word >> 8, word]));

const deflated = (bytes) =>
  new Response(new Blob([bytes]).stream().pipeThrough(new CompressionStream("deflate"))).arrayBuffer();

function chunk(name, ...parts) {
  const body = joined([textBytes(name), ...parts]);
  let sum = -1;
  for (const byte of body) {
    sum ^= byte;
    for (let bit = 0; bit < 8; bit++) sum = (sum >>> 1) ^ (sum & 1 ? 0xedb88320 : 0);
  }
  return joined([bigEndian(body.length - 4), body, bigEndian(~sum)]);
}

/** A PNG of straight RGBA, with an ICC profile if one is given. */
export async function pngOf(pixels, width, profile) {
  const height = pixels.length / 4 / width;
  const row = (_, y) => u8(0, ...pixels.slice(4 * width * y, 4 * width * (y + 1)));
  const parts = [
    u8(0x89, ...textBytes("PNG\r\n\x1a\n")),
    chunk("IHDR", bigEndian(width, height), u8(8, 6, 0, 0, 0)),
    profile ? chunk("iCCP", textBytes("test\0\0"), await deflated(profile)) : u8(),
    chunk("IDAT", await deflated(joined(Array.from({ length: height }, row)))),
    chunk("IEND"),
  ];
  return new Blob(parts, { type: "image/png" });
}

/** An ICC profile whose levels are linear light, and whose red is sRGB's green and the other way round. */
export function swappedLinearProfile() {
  const xyz = (...values) => joined([textBytes("XYZ "), bigEndian(0, ...values.map((v) => v * 65536))]);
  const [white, linear] = [xyz(0.9642, 1, 0.8249), joined([textBytes("curv"), bigEndian(0, 0)])];
  const tags = Object.entries({
    wtpt: white,
    gXYZ: xyz(0.43607, 0.22249, 0.01392),
    rXYZ: xyz(0.38515, 0.71687, 0.09708),
    bXYZ: xyz(0.14307, 0.06061, 0.7141),
    rTRC: linear,
    gTRC: linear,
    bTRC: linear,
  });
  let end = 132 + 12 * tags.length;
  const table = tags.flatMap(([name, { length }]) => [
    textBytes(name),
    bigEndian((end += length) - length, length),
  ]);
  const header = new Uint8Array(128);
  header.set(joined([bigEndian(end, 0, 0x02100000), textBytes("mntrRGB XYZ ")]));
  header.set(textBytes("acsp"), 36);
  header.set(white.subarray(8), 68);
  return joined([header, bigEndian(tags.length), ...table, ...tags.map(([, data]) => data)]);
}

/** A JPEG of the canvas, marked with an EXIF orientation, and as having `density` pixels to a CSS pixel. */
export async function jpegOf(canvas, { orientation = 1, density = 1 }) {
  const plain = new Uint8Array(
    await (await canvas.convertToBlob({ type: "image/jpeg", quality: 1 })).arrayBuffer(),
  );
  const [SHORT, LONG, RATIO] = [3, 4, 5];
  const tag = (name, type, value) => bigEndian((name << 16) | type, 1, type === SHORT ? value << 16 : value);
  const folder = (...tags) => joined([u8(0, tags.length), ...tags, bigEndian(0)]);
  // The resolution lies at byte 8, the folder with the shown size at 16, and the first folder at 46.
  const exif = joined([
    textBytes("Exif\0\0MM\0*"),
    bigEndian(46, 72 * density, 1),
    folder(tag(0xa002, SHORT, canvas.width / density), tag(0xa003, SHORT, canvas.height / density)),
    folder(
      tag(0x112, SHORT, orientation),
      tag(0x11a, RATIO, 8),
      tag(0x11b, RATIO, 8),
      tag(0x128, SHORT, 2),
      tag(0x8769, LONG, 16),
    ),
  ]);
  const file = joined([plain.subarray(0, 2), u8(0xff, 0xe1, 0, exif.length + 2), exif, plain.subarray(2)]);
  return new Blob([file], { type: "image/jpeg" });
}

export function urlOf(blob) {
  const url = URL.createObjectURL(blob);
  afterTest(() => URL.revokeObjectURL(url));
  return url;
}

/** A decoded `<img>` with these properties. */
export async function imageWith(properties) {
  const image = Object.assign(new Image(), properties);
  await image.decode();
  return image;
}
