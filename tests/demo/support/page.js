// What tests do on any page of the demo: read its notices and its canvas, lose its device, take its picture.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";

export const notice = (page, text) => page.locator(".notice").getByText(text);

export const press = (page, name) => page.getByRole("button", { name, exact: true }).click();

export const started = (page) => page.locator("body[data-state]").waitFor();

export async function reload(page) {
  await page.reload();
  await started(page);
}

/** Goes to a page by the menu. */
export async function follow(page, name) {
  await Promise.all([page.waitForEvent("load"), page.getByRole("link", { name }).click()]);
  await started(page);
}

/** Presses a button, and gives the file that the page then saves. */
export async function saved(page, button) {
  const [download] = await Promise.all([page.waitForEvent("download"), press(page, button)]);
  return { name: download.suggestedFilename(), bytes: readFileSync(await download.path()) };
}

/** The name of what has the focus: its label, or else its text. */
export const focused = (page) =>
  page.evaluate(({ activeElement: it } = document) => it.ariaLabel ?? (it.labels?.[0] ?? it).textContent);

/** Each of the locators is whole in the window, as it is scrolled now. */
export async function assertInView(page, ...locators) {
  for (const locator of locators) {
    const { y, height } = await locator.boundingBox();
    assert.ok(
      y >= -1 && y + height <= page.viewportSize().height + 1,
      `${locator} is at ${y} to ${y + height}`,
    );
  }
}

export async function loseDevice(page) {
  await page.evaluate(() => globalThis.latestDevice.destroy());
  await notice(page, "carried on with a new one").waitFor();
}

/** Does nothing unless SLUICE_SHOTS names a folder. */
export async function screenshot(page, name) {
  const folder = process.env.SLUICE_SHOTS;
  if (folder) await page.screenshot({ path: join(folder, `${name}.png`), fullPage: true });
}

/** The pixels of an image file's bytes, over white. */
export function decode(page, bytes) {
  return page.evaluate(async (bytes) => {
    const bitmap = await createImageBitmap(new Blob([bytes]));
    const { width, height } = bitmap;
    const surface = new OffscreenCanvas(width, height).getContext("2d", { willReadFrequently: true });
    surface.fillStyle = "white";
    surface.fillRect(0, 0, width, height);
    surface.drawImage(bitmap, 0, 0);
    return { width, height, data: new Uint8Array(surface.getImageData(0, 0, width, height).data) };
  }, new Uint8Array(bytes));
}

/** What the canvas shows, once no frame is on its way. */
export async function readCanvas(page) {
  const url = await page.locator('canvas:not([aria-busy="true"])').evaluate((canvas) => canvas.toDataURL());
  return decode(page, Buffer.from(url.split(",")[1], "base64"));
}
