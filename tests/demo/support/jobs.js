// What tests do on the pages that load a model or run a long job.
import { press } from "./page.js";

/** Waits for `text` under the buttons of a job, and gives all that it says there. */
export function readout(page, text) {
  return page.locator(".readout", { hasText: text }).innerText();
}

/** `files` is a folder's path, or an object of files' bytes by name. */
export async function pick(page, button, files) {
  const [chooser] = await Promise.all([page.waitForEvent("filechooser"), press(page, button)]);
  const fileOf = ([name, bytes]) => ({ name, mimeType: "", buffer: Buffer.from(bytes) });
  await chooser.setFiles(typeof files === "string" ? files : Object.entries(files).map(fileOf));
}
