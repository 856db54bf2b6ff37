// Works the photo lab's page as a visitor would, and reads back what it shows.
import assert from "node:assert/strict";
import { readCanvas } from "./page.js";

/** A PNG file whose pixel at x, y is `colour(x, y)`. */
export async function makePng(page, name, width, height, colour) {
  const bytes = Array.from({ length: width * height }, (_, i) => [
    ...colour(i % width, Math.floor(i / width)),
    255,
  ]);
  const picture = { width, height, data: Uint8Array.from(bytes.flat()) };
  const url = await page.evaluate(({ width, height, data }) => {
    const canvas = Object.assign(document.createElement("canvas"), { width, height });
    canvas.getContext("2d").putImageData(new ImageData(Uint8ClampedArray.from(data), width), 0, 0);
    return canvas.toDataURL();
  }, picture);
  return { picture, file: { name, mimeType: "image/png", buffer: Buffer.from(url.split(",")[1], "base64") } };
}

/** The PNG at another width, with its columns repeated or left out. */
export async function stretchPng(page, bytes, width) {
  const url = await page.evaluate(
    async ([bytes, width]) => {
      const bitmap = await createImageBitmap(new Blob([bytes]));
      const canvas = Object.assign(document.createElement("canvas"), { width, height: bitmap.height });
      const surface = canvas.getContext("2d", { willReadFrequently: true });
      surface.imageSmoothingEnabled = false;
      surface.drawImage(bitmap, 0, 0, width, bitmap.height);
      return canvas.toDataURL();
    },
    [new Uint8Array(bytes), width],
  );
  return Buffer.from(url.split(",")[1], "base64");
}

export async function settle(page) {
  await page.locator('#picture[aria-busy="false"]').waitFor();
}

const LABELS = { blur: "Blur", edges: "Ink the edges", equalise: "Equalise" };

export async function setSliders(page, settings) {
  for (const [name, value] of Object.entries(settings))
    await page.getByLabel(LABELS[name]).fill(String(value));
  await settle(page);
}

export async function pick(page, file, name = "Pick a photo") {
  const chooser = page.waitForEvent("filechooser");
  await page.getByRole("button", { name }).press("Enter");
  await (await chooser).setFiles(file);
}

export async function drop(page, { name, mimeType, buffer }) {
  const dataTransfer = await page.evaluateHandle(
    ([bytes, name, type]) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([bytes], name, { type }));
      return transfer;
    },
    [new Uint8Array(buffer), name, mimeType],
  );
  await page.dispatchEvent("main", "drop", { dataTransfer });
}

export async function waitForCaption(page, text) {
  await page.locator("#caption", { hasText: text }).waitFor();
  await settle(page);
}

/** Exact, since the kernels work in integers. */
export async function assertShows(page, expected) {
  assertSame(await readCanvas(page), expected);
}

export function assertSame({ width, height, data }, expected) {
  assert.deepEqual([width, height], [expected.width, expected.height]);
  const wrong = data.findIndex((byte, i) => byte !== expected.data[i]);
  const at = `channel ${wrong % 4} at ${(wrong >> 2) % width}, ${Math.floor(wrong / 4 / width)}`;
  assert.equal(wrong, -1, `${at} is ${data[wrong]}, not ${expected.data[wrong]}`);
}
