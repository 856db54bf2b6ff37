// `npm run bench`: builds the package and the benchmark, and runs it here. `-- --help` lists the arguments.
import { copyFileSync } from "node:fs";
import { basename, join } from "node:path";
import { pathToFileURL } from "node:url";
import { bundleForNode, bundleForPage } from "./bench-bundle.js";
import { findChromium, launchChromium, openFolder, softwareVulkanEnv } from "./browser.js";
import { buildFolder, buildPackage } from "./package.js";
import { main } from "./process.js";
import { setUpNumpy } from "./setup/pyodide.js";

const forNode = join(buildFolder, "bench");

/** @param {string} [from] the folder of another build of the package */
async function openPage(from) {
  const forPage = join(buildFolder, from ? "bench-page-other" : "bench-page");
  await bundleForPage(forPage, { from });
  const browser = await launchChromium();
  const page = await openFolder(browser, forPage);
  page.on("close", () => void browser.close());
  return page;
}

await main(async () => {
  await buildPackage();
  await bundleForNode(forNode);
  const numpy = await setUpNumpy();
  copyFileSync(numpy, join(forNode, basename(numpy)));
  /** @type {typeof import("../bench/main.js")} */
  const { runBenchmarks } = await import(pathToFileURL(join(forNode, "main.js")).href);
  await runBenchmarks({ env: softwareVulkanEnv(), openPage: findChromium() ? openPage : undefined });
});
