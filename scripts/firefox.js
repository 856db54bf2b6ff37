// Starts headless Firefox with WebGPU.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { isProgram, ScriptError, which } from "./process.js";

const MAC_FIREFOX = "/Applications/Firefox.app/Contents/MacOS/firefox";

/** The path of Firefox, if there is one. FIREFOX_BIN comes first. */
export function findFirefox() {
  return process.env.FIREFOX_BIN || (which("firefox-esr", "firefox") ?? [MAC_FIREFOX].find(isProgram));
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
