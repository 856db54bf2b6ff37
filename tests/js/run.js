// Runs the JS suite of the built package in Chromium or Node, or bundles it for another machine.

import { spawnSync } from "node:child_process";
import { existsSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { bundleForBrowser, bundleForNode, root } from "./harness/bundle.js";
import { serve } from "./harness/server.js";
import { launchChromium, softwareVulkanEnv } from "../../scripts/browser.js";

const USAGE = `usage: node tests/js/run.js chromium|node [--grep PATTERN]
       node tests/js/run.js bundle OUTFILE [--grep PATTERN]`;

async function inChromium(grep) {
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => name.startsWith("SLUICE_")));
  const server = await serve(root, await bundleForBrowser());
  const browser = await launchChromium({ args: ["--js-flags=--expose-gc"] });
  try {
    const page = await browser.newPage({ deviceScaleFactor: 2 });
    await page.exposeFunction("printLine", (line) => console.log(line));
    await page.goto(server.url);
    return await page.evaluate(
      async ([url, options]) => (await import(url)).default(options),
      ["/suite.js", { grep, env }],
    );
  } finally {
    await browser.close();
    server.close();
  }
}

async function inNode(grep) {
  // Inside the package, where its public name resolves to the build.
  const file = join(root, "build", `suite-${process.pid}.mjs`);
  await bundleForNode(file, grep);
  const env = softwareVulkanEnv();
  const args = ["--expose-gc", "--enable-source-maps", file];
  const { status, signal } = spawnSync(process.execPath, args, { env, stdio: "inherit" });
  rmSync(file);
  if (signal) console.error(`The suite was killed by ${signal}.`);
  return status === 0;
}

const { values, positionals } = parseArgs({
  options: { grep: { type: "string" } },
  allowPositionals: true,
});
const [command, outfile] = positionals;

if (command === "bundle" && outfile) {
  await bundleForNode(resolve(outfile), values.grep);
} else if (command === "chromium" || command === "node") {
  if (!existsSync(join(root, "dist"))) {
    console.error("The package is not built. Run `npm run build` first.");
    process.exit(2);
  }
  const passed = await (command === "node" ? inNode : inChromium)(values.grep);
  process.exitCode = passed ? 0 : 1;
} else {
  console.error(USAGE);
  process.exitCode = 2;
}
