// The suite's entry point for Chromium in a pack, where the page's scripts are bundled already.

import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { inBrowser } from "./browser.js";

export async function main(scripts) {
  const { grep } = parseArgs({ options: { grep: { type: "string" } } }).values;
  const root = fileURLToPath(new URL(".", import.meta.resolve("sluice-gpu/package.json")));
  const passed = await inBrowser("chromium", { root, scripts, grep, adapter: process.env.SLUICE_ADAPTER });
  process.exitCode = passed ? 0 : 1;
}
