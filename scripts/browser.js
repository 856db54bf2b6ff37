// Gives tests and benchmarks a WebGPU adapter on any machine: Chromium, its SwiftShader for Dawn in Node, and
// Firefox.
import { spawn } from "node:child_process";
import { once } from "node:events";
import {
  existsSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { isProgram, ScriptError, which } from "./process.js";

const MAC_CHROME = "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome";
const MAC_FIREFOX = "/Applications/Firefox.app/Contents/MacOS/firefox";

/** The headers that make a page cross-origin isolated, which gives it a fine clock and shared memory. */
export const ISOLATED = {
  "Cross-Origin-Opener-Policy": "same-origin",
  "Cross-Origin-Embedder-Policy": "require-corp",
};

/** The path of Chromium or Chrome, if there is one. CHROME_BIN comes first. */
export function findChromium() {
  return (
    process.env.CHROME_BIN ||
    (which("chromium", "chromium-browser", "google-chrome", "google-chrome-stable") ??
      [MAC_CHROME].find(isProgram))
  );
}

/** The path of Firefox, if there is one. FIREFOX_BIN comes first. */
export function findFirefox() {
  return process.env.FIREFOX_BIN || (which("firefox-esr", "firefox") ?? [MAC_FIREFOX].find(isProgram));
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
  const more = process.env.SLUICE_CHROMIUM_FLAGS?.split(" ") ?? [];
  // Imported late: set-up uses this file before the npm dependencies exist.
  const { chromium } = await import("playwright-core");
  return chromium.launch({ executablePath, env, args: [...flags, ...args, ...more] });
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

const FIREFOX_PREFS = {
  "dom.webgpu.enabled": true,
  "gfx.webgpu.ignore-blocklist": true,
  // With no names and no proxy, only loopback is in reach.
  "network.dns.disabled": true,
  "network.proxy.type": 0,
  "network.trr.mode": 5,
  "network.captive-portal-service.enabled": false,
  "network.connectivity-service.enabled": false,
  "datareporting.policy.dataSubmissionEnabled": false,
  // A welcome page would put ours in the background, where timers are throttled.
  "browser.aboutwelcome.enabled": false,
  "browser.preonboarding.enabled": false,
  "browser.startup.homepage_override.mstone": "ignore",
  "browser.shell.checkDefaultBrowser": false,
  "dom.max_script_run_time": 0,
};

/**
 * Starts headless Firefox at a URL, on a fresh profile. Playwright drives only its own build of Firefox, so the
 * page must report for itself. `ended` resolves to the last of what Firefox printed.
 * @param {string} url
 * @param {{ prefs?: Record<string, string | number | boolean> }} [options] more preferences
 */
export function launchFirefox(url, { prefs } = {}) {
  const program = findFirefox();
  if (!program) throw new ScriptError("No Firefox on PATH. Run `npm run setup`, or set FIREFOX_BIN.");
  const profile = mkdtempSync(join(tmpdir(), "sluice-firefox-"));
  const lines = Object.entries({ ...FIREFOX_PREFS, ...prefs }).map(
    ([name, value]) => `user_pref("${name}", ${JSON.stringify(value)});\n`,
  );
  writeFileSync(join(profile, "user.js"), lines.join(""));
  const firefox = spawn(program, ["--headless", "--no-remote", "--profile", profile, url], {
    // Firefox refuses a home folder that is another user's, as in some containers.
    env: { ...process.env, HOME: profile, XDG_RUNTIME_DIR: profile, MOZ_CRASHREPORTER_DISABLE: "1" },
    stdio: ["ignore", "ignore", "pipe"],
  });
  let printed = "";
  firefox.stderr.on("data", (text) => (printed = (printed + text).slice(-2000)));
  const ended = once(firefox, "close").then(() => printed, String);
  const close = async () => {
    firefox.kill("SIGKILL");
    await ended;
    rmSync(profile, { recursive: true, force: true, maxRetries: 5 });
  };
  return { ended, close };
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

/**
 * The environment for a Node process that uses Dawn: this process's, with Vulkan pointed at Chromium's
 * SwiftShader when the machine has no GPU and no driver has been chosen.
 * @returns {NodeJS.ProcessEnv}
 */
export function softwareVulkanEnv() {
  const { env } = process;
  if (env.VK_ICD_FILENAMES || env.VK_DRIVER_FILES || hasGpu()) return { ...env };
  const chromium = findChromium();
  // Distributions put a wrapper script on PATH, and the browser's own files in a library folder.
  const folders = [
    ...(chromium ? [dirname(realpathSync(chromium))] : []),
    "/usr/lib/chromium",
    "/usr/lib64/chromium-browser",
  ];
  const driver = folders.map((folder) => join(folder, "vk_swiftshader_icd.json")).find(existsSync);
  if (!driver) {
    throw new ScriptError(
      "This machine has no GPU, and Chromium's SwiftShader was not found. " +
        "Run `npm run setup`, or set VK_ICD_FILENAMES to a vk_swiftshader_icd.json.",
    );
  }
  return { ...env, VK_ICD_FILENAMES: driver };
}

function hasGpu() {
  if (process.platform !== "linux" || existsSync("/dev/nvidiactl")) return true;
  return existsSync("/dev/dri") && readdirSync("/dev/dri").some((name) => name.startsWith("renderD"));
}
