// Makes sure of the system packages that tests and packs need: installs Debian's as root, or says what to install.
import { findChromium } from "../browser.js";
import { ask, runAside, ScriptError, which } from "../process.js";

/** For each Debian package, whether the machine has what it provides. */
const present = {
  chromium: () => findChromium() !== undefined,
  "chromium-driver": () => which("chromedriver") !== undefined,
  // Dawn for Node reaches every Linux adapter, SwiftShader included, through the Vulkan loader.
  libvulkan1: () =>
    process.platform !== "linux" ||
    (ask(which("ldconfig") ?? "/sbin/ldconfig", ["-p"])?.includes("libvulkan.so.1") ?? true),
  "xz-utils": () => which("xz") !== undefined,
};

/** @param {(keyof typeof present)[]} packages */
export async function setUpSystem(packages) {
  const missing = packages.filter((name) => !present[name]());
  if (missing.length === 0) return;
  if (process.getuid?.() !== 0 || !which("apt-get")) {
    throw new ScriptError(
      `Missing: ${missing.join(", ")}. On Debian, run:\n  sudo apt-get install ${missing.join(" ")}\n` +
        "Elsewhere, install their equivalents. Set CHROME_BIN if Chrome or Chromium is not on PATH.",
    );
  }
  const env = { ...process.env, DEBIAN_FRONTEND: "noninteractive" };
  await runAside("apt-get", ["update", "-qq"], { env });
  await runAside("apt-get", ["install", "-y", "-qq", "--no-install-recommends", ...missing], { env });
}

export function setUpBrowser() {
  return setUpSystem(["chromium", "chromium-driver", "libvulkan1"]);
}
