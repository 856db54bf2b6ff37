// Builds the static site once for all page tests, serves it below the root of a plain server, and visits it.
import assert from "node:assert/strict";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { launchChromium } from "../../../scripts/browser.js";
import { run } from "../../../scripts/process.js";
import { readFolder } from "./folders.js";
import { startHub } from "./hub.js";
import { started } from "./page.js";

const DESKTOP = { width: 1280, height: 860 };
export const PHONE = { width: 360, height: 740 };

let starting, server, browser;

async function start() {
  const folder = mkdtempSync(join(tmpdir(), "sluice-www-"));
  try {
    await run("npm", ["run", "--silent", "build:demo", "--", "--output-path", folder]);
    server = await startHub({ demo: readFolder(folder) });
  } finally {
    rmSync(folder, { recursive: true });
  }
  browser = await launchChromium({
    args: ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--use-fake-device-for-media-stream"],
  });
}

after(async () => {
  await browser?.close();
  server?.close();
});

/** Runs in the page, and keeps its latest device within reach. */
function watchDevices() {
  const { requestDevice } = GPUAdapter.prototype;
  GPUAdapter.prototype.requestDevice = async function (...args) {
    return (globalThis.latestDevice = await requestDevice.apply(this, args));
  };
}

/**
 * For a `describe`: gives `visit(file, options)`, whose pages close after each test. The test fails if one of them
 * threw, logged an error, or asked for anything outside the site. `otherHosts` allows requests, and their failures.
 */
export function useSite({ otherHosts = false } = {}) {
  const [pages, faults] = [[], []];
  before(() => (starting ??= start()));
  afterEach(async () => {
    const found = faults.slice();
    await Promise.all(pages.splice(0).map((page) => page.close()));
    faults.length = 0;
    assert.deepEqual(found, []);
  });

  return async function visit(file, { initScript, site = server.url("demo"), ...options } = {}) {
    const page = await browser.newPage({ viewport: DESKTOP, ...options });
    pages.push(page);
    page.setDefaultTimeout(90_000);
    page.on("pageerror", (error) => faults.push(error.message));
    if (!otherHosts) {
      page.on("console", (line) => line.type() === "error" && faults.push(line.text()));
      page.context().on("request", (request) => {
        const url = request.url();
        if (/^https?:/.test(url) && !url.startsWith(site)) faults.push(`asked for ${url}`);
      });
    }
    await page.addInitScript(watchDevices);
    if (initScript) await page.addInitScript(initScript);
    await page.goto(site + file);
    await started(page);
    return page;
  };
}
