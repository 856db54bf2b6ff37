// Drives headless Chromium with WebGPU, through Playwright.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { isProgram, ScriptError, which } from "./process.js";
import { ISOLATED } from "./serve.js";

const MAC_CHROME = "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome";

/** The path of Chromium or Chrome, if there is one. CHROME_BIN comes first. */
export function findChromium() {
  return (
    process.env.CHROME_BIN ||
    (which("chromium", "chromium-browser", "google-chrome", "google-chrome-stable") ??
      [MAC_CHROME].find(isProgram))
  );
}

/** In place of those that choose SwiftShader. The last two name the adapter in full, and let a slow kernel end. */
const GPU_FLAGS = [
  "--enable-gpu",
  "--ignore-gpu-blocklist",
  "--enable-dawn-features=vulkan_enable_f16_on_nvidia",
  ...(process.platform === "linux" ? ["--use-angle=vulkan", "--disable-vulkan-surface"] : []),
  "--enable-webgpu-developer-features",
  "--disable-gpu-watchdog",
];

/**
 * Starts headless Chromium with WebGPU on SwiftShader, or else on the machine's GPU.
 * @param {{ args?: string[], onGpu?: boolean, env?: NodeJS.ProcessEnv }} [options] `args` are more flags.
 */
export async function launchChromium({ args = [], onGpu = false, env } = {}) {
  const executablePath = findChromium();
  if (!executablePath) throw new ScriptError("No Chromium on PATH. Run `npm run setup`, or set CHROME_BIN.");
  // The flags live in webdriver.json because `wasm-pack test` can read them from nowhere else.
  /** @type {{ "goog:chromeOptions": { args: string[] } }} */
  const webdriver = JSON.parse(readFileSync(new URL("../webdriver.json", import.meta.url), "utf8"));
  const usual = webdriver["goog:chromeOptions"].args;
  const flags = onGpu ? [...usual.filter((flag) => !flag.includes("swiftshader")), ...GPU_FLAGS] : usual;
  // Imported late: set-up uses this file before the npm dependencies exist.
  const { chromium } = await import("playwright-core");
  return chromium.launch({ executablePath, env, args: [...flags, ...args] });
}

/**
 * Gives `use` a Chromium, and closes it afterwards.
 * @template T
 * @param {(browser: import("playwright-core").Browser) => Promise<T>} use
 */
export async function withChromium(use) {
  const browser = await launchChromium();
  try {
    return await use(browser);
  } finally {
    await browser.close();
  }
}

/**
 * Opens a page whose origin serves a folder, at its index.html or else blank. Nothing touches the network: a
 * request to any other origin fails. The page is cross-origin isolated, which gives it a fine clock.
 * @param {import("playwright-core").Browser} browser
 * @param {string} folder
 * @param {{ initScript?: () => void } & import("playwright-core").BrowserContextOptions} [options]
 */
export async function openFolder(browser, folder, { initScript, ...options } = {}) {
  const origin = "http://localhost";
  const page = await browser.newPage(options);
  await page.route("**/*", (route) => {
    const url = new URL(route.request().url());
    if (url.origin !== origin) return route.abort();
    const path = join(folder, url.pathname === "/" ? "index.html" : url.pathname);
    if (existsSync(path)) return route.fulfill({ path, headers: ISOLATED });
    return route.fulfill({
      status: url.pathname === "/" ? 200 : 404,
      contentType: "text/html",
      body: "",
      headers: ISOLATED,
    });
  });
  if (initScript) await page.addInitScript(initScript);
  await page.goto(origin);
  return page;
}
