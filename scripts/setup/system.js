// Makes sure of the system packages that tests and packs need: installs Debian's as root, or says what to install.
import { existsSync, readdirSync } from "node:fs";
import { findChromium } from "../browser.js";
import { findFirefox } from "../firefox.js";
import { ask, runAside, ScriptError, which } from "../process.js";

const VULKAN_DRIVERS = "/usr/share/vulkan/icd.d";
export const HEADLESS_SHELL = "/usr/lib/chromium/chromium-headless-shell";
export const SYSTEM_FONT = "/usr/share/fonts/truetype/dejavu/DejaVuSans.ttf";

/** For each Debian package, whether the machine has what it provides. */
const present = {
  chromium: () => findChromium() !== undefined,
  "chromium-driver": () => which("chromedriver") !== undefined,
  "chromium-headless-shell": () => existsSync(HEADLESS_SHELL),
  "fonts-dejavu-core": () => existsSync(SYSTEM_FONT),
  "firefox-esr": () => findFirefox() !== undefined,
  // Dawn for Node reaches every Linux adapter, SwiftShader included, through the Vulkan loader.
  libvulkan1: () =>
    process.platform !== "linux" ||
    (ask(which("ldconfig") ?? "/sbin/ldconfig", ["-p"])?.includes("libvulkan.so.1") ?? true),
  // Lavapipe is the software adapter of Firefox and Deno, and the only one with shader-f16.
  "mesa-vulkan-drivers": () =>
    process.platform !== "linux" ||
    (existsSync(VULKAN_DRIVERS) && readdirSync(VULKAN_DRIVERS).some((name) => name.startsWith("lvp_icd"))),
  "xz-utils": () => which("xz") !== undefined,
};

/** @param {(keyof typeof present)[]} packages */
export async function setUpSystem(packages) {
  const missing = packages.filter((name) => !present[name]());
  if (missing.length === 0) return;
  if (process.getuid?.() !== 0 || !which("apt-get")) {
    throw new ScriptError(
      `Missing: ${missing.join(", ")}. On Debian, run:\n  sudo apt-get install ${missing.join(" ")}\n` +
        "Elsewhere, install their equivalents. Set CHROME_BIN or FIREFOX_BIN if a browser is not on PATH.",
    );
  }
  const env = { ...process.env, DEBIAN_FRONTEND: "noninteractive" };
  await runAside("apt-get", ["update", "-qq"], { env });
  await runAside("apt-get", ["install", "-y", "-qq", "--no-install-recommends", ...missing], { env });
}

export function setUpChromium() {
  return setUpSystem(["chromium", "chromium-driver", "libvulkan1"]);
}

export function setUpFirefox() {
  return setUpSystem(["firefox-esr", "libvulkan1", "mesa-vulkan-drivers"]);
}
