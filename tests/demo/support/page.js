// What tests do on any page of the demo: read its notices and its canvas, lose its device, take its picture.
import { join } from "node:path";

export const notice = (page, text) => page.locator("#notices").getByText(text);

export const press = (page, name) => page.getByRole("button", { name, exact: true }).click();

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
