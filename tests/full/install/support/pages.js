// Visits a scratch app's page in Chromium, and checks what it printed.
import assert from "node:assert/strict";
import { openFolder, withChromium } from "../../../../scripts/browser.js";
import { COMPUTED, INFERRED } from "./app.js";

/** What app/page.js must give. Red rises to the right, and green downwards. */
const WORKED = {
  page: [COMPUTED, INFERRED],
  worker: [COMPUTED, INFERRED],
  pixels: [0, 0, 51, 255, 255, 0, 51, 255, 0, 255, 51, 255, 255, 255, 51, 255],
};

const PATIENCE_MS = 300_000;

/** The page at `url` prints the right result, and before that no warning and no error. */
async function expectPageWorks(page, url) {
  const printed = new Promise((resolve, reject) => {
    page.on("pageerror", reject).on("console", (message) => {
      if (["warning", "error"].includes(message.type())) reject(new Error(message.text()));
      else if (message.text().startsWith("{")) resolve(JSON.parse(message.text()));
    });
    setTimeout(() => reject(new Error(`${url} printed no result.`)), PATIENCE_MS).unref();
  });
  const [result] = await Promise.all([printed, page.goto(url, { timeout: PATIENCE_MS })]);
  assert.deepEqual(result, WORKED);
}

export function expectSiteWorks(url) {
  return withChromium(async (browser) => expectPageWorks(await browser.newPage(), url));
}

/** The same for a file in a folder that has no index.html. Then `inspect` may look at the page. */
export function expectFileWorks(folder, file, { initScript, inspect } = {}) {
  return withChromium(async (browser) => {
    const page = await openFolder(browser, folder, { initScript });
    await expectPageWorks(page, new URL(file, page.url()).href);
    await inspect?.(page);
  });
}
