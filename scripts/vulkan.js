// Gives Dawn in Node an adapter on a machine with no GPU.
import { existsSync, readdirSync, realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { findChromium } from "./browser.js";
import { ScriptError } from "./process.js";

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
