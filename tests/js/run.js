// Runs the JS suite of the built package in a browser, Node or Deno, or bundles it for another machine.

import { spawnSync } from "node:child_process";
import { existsSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { inBrowser } from "./harness/browser.js";
import { bundleForBrowser, bundleForNode, bundleWithBrowser, NODE_PARTS, root } from "./harness/bundle.js";
import { softwareVulkanEnv } from "../../scripts/vulkan.js";
import { lavapipeEnv } from "../../scripts/setup/lavapipe.js";

const USAGE = `usage: node tests/js/run.js chromium|firefox|node|deno [--grep PATTERN]
       node tests/js/run.js chromium|node --adapter gpu [--grep PATTERN]
       node tests/js/run.js node --adapter lavapipe [--grep PATTERN]
       node tests/js/run.js node --part own|shared [--grep PATTERN]
       node tests/js/run.js bundle OUTFILE [--grep PATTERN | --browser]
With --limits default, or SLUICE_LIMITS=default, adapters offer no more than WebGPU's default limits.`;

const browser = (name) => async (grep, adapter) =>
  inBrowser(name, { root, scripts: await bundleForBrowser(), grep, adapter });

/** Firefox with lavapipe runs out of memory mappings over the whole suite, so each part gets a new one. */
const FIREFOX_PARTS = ["^tensor [a-l]", "^tensor [m-z]", "^(?!tensor [a-z])"];

async function inFirefox(grep) {
  let passed = true;
  for (const part of grep ? [grep] : FIREFOX_PARTS) passed = (await browser("firefox")(part)) && passed;
  return passed;
}

async function inRuntime(grep, program, args, env) {
  // Inside the package, where its public name resolves to the build.
  const file = join(root, "build", `suite-${process.pid}.mjs`);
  await bundleForNode(file, grep, values.part);
  const { status, signal } = spawnSync(program, [...args, file], { env, stdio: "inherit" });
  rmSync(file);
  if (signal) console.error(`The suite was killed by ${signal}.`);
  return status === 0;
}

const HOSTS = {
  chromium: browser("chromium"),
  firefox: inFirefox,
  node: async (grep, adapter) =>
    inRuntime(grep, process.execPath, ["--expose-gc", "--enable-source-maps"], {
      ...(adapter === "lavapipe" ? await lavapipeEnv() : softwareVulkanEnv()),
      SLUICE_ADAPTER: adapter,
    }),
  // Only in part: tests/full/install/runtimes.test.js says which.
  deno: (grep) => inRuntime(grep, "deno", ["run", "-A", "--unstable-webgpu", "--v8-flags=--expose-gc"]),
};

/** Besides each host's usual one. */
const ADAPTERS = { chromium: ["gpu"], node: ["gpu", "lavapipe"] };

const { values, positionals } = parseArgs({
  options: {
    grep: { type: "string" },
    adapter: { type: "string" },
    part: { type: "string" },
    limits: { type: "string" },
    browser: { type: "boolean" },
  },
  allowPositionals: true,
});
const [command, outfile] = positionals;
if (values.limits) process.env.SLUICE_LIMITS = values.limits;

if (command === "bundle" && outfile) {
  await (values.browser ? bundleWithBrowser(resolve(outfile)) : bundleForNode(resolve(outfile), values.grep));
} else if (
  Object.hasOwn(HOSTS, command) &&
  [undefined, ...(ADAPTERS[command] ?? [])].includes(values.adapter) &&
  [undefined, ...(command === "node" ? Object.keys(NODE_PARTS) : [])].includes(values.part)
) {
  if (!existsSync(join(root, "dist"))) {
    console.error("The package is not built. Run `npm run build` first.");
    process.exit(2);
  }
  const passed = await HOSTS[command](values.grep, values.adapter);
  process.exitCode = passed ? 0 : 1;
} else {
  console.error(USAGE);
  process.exitCode = 2;
}
