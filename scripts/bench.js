// `npm run bench`: builds the package and the benchmark, and runs it here. `-- --help` lists the arguments.
import { copyFileSync } from "node:fs";
import { basename, join } from "node:path";
import { pathToFileURL } from "node:url";
import { bundleForNode } from "./bench-bundle.js";
import { findChromium } from "./browser.js";
import { buildFolder } from "./outputs.js";
import { buildPackage } from "./package.js";
import { main } from "./process.js";
import { addToPath } from "./setup/cache.js";
import { llamaBin, setUpLlama } from "./setup/llama.js";
import { setUpNumpy } from "./setup/pyodide.js";
import { softwareVulkanEnv } from "./vulkan.js";

const folder = join(buildFolder, "bench");

await main(async () => {
  await buildPackage();
  await bundleForNode(folder, { withPage: true });
  const numpy = await setUpNumpy();
  copyFileSync(numpy, join(folder, basename(numpy)));
  if (process.argv.some((word) => ["llm", "native"].includes(word))) await setUpLlama();
  addToPath(llamaBin, "last");
  /** @type {typeof import("../bench/main.js")} */
  const { runBenchmarks } = await import(pathToFileURL(join(folder, "main.js")).href);
  await runBenchmarks({ env: softwareVulkanEnv(), hasChromium: findChromium() !== undefined });
});
