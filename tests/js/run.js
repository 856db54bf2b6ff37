// Runs the JS suite of the built package in a browser, Node or Deno, or bundles it for another machine.

import { spawnSync } from "node:child_process";
import { existsSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { bundleForBrowser, bundleForNode, root } from "./harness/bundle.js";
import { serve } from "./harness/server.js";
import { deferred } from "./support/promises.js";
import { launchChromium, launchFirefox, softwareVulkanEnv } from "../../scripts/browser.js";
import { lavapipeEnv } from "../../scripts/setup/lavapipe.js";

const USAGE = `usage: node tests/js/run.js chromium|firefox|node|deno [--grep PATTERN]
       node tests/js/run.js node --adapter lavapipe [--grep PATTERN]
       node tests/js/run.js bundle OUTFILE [--grep PATTERN]`;

/** Longer than any test's own timeout, which cannot fire in a page that has crashed. */
const SILENCE_MS = 300_000;

/** Runs the suite in the page that `open(url)` starts. That gives `{ ended, close }`. */
async function inBrowser(name, grep, open) {
  const env = Object.fromEntries(Object.entries(process.env).filter(([key]) => key.startsWith("SLUICE_")));
  const { promise, resolve: finish } = deferred();
  const fail = (why) => finish({ passed: false, why });
  const silence = setTimeout(fail, SILENCE_MS * (env.SLUICE_TENSOR_SCALE ?? 1), "The page fell silent.");
  const server = await serve(root, await bundleForBrowser({ name, grep, env }), ({ line, passed }) => {
    silence.refresh();
    if (line === undefined) finish({ passed });
    else console.log(line);
  });
  const browser = await open(server.url);
  browser.ended.then((printed) => fail(`The browser ended early.\n${printed}`));
  const { passed, why } = await promise;
  if (why) console.error(why);
  clearTimeout(silence);
  await browser.close();
  server.close();
  return passed;
}

async function openChromium(url) {
  const browser = await launchChromium({ args: ["--js-flags=--expose-gc"] });
  const page = await browser.newPage({ deviceScaleFactor: 2 });
  const ended = new Promise((end) => page.on("crash", () => end("It crashed.")).on("close", () => end("")));
  await page.goto(url, { waitUntil: "commit" });
  return { ended, close: () => browser.close() };
}

function openFirefox(url) {
  const prefs = { "dom.testing.testutils.enabled": true, "layout.css.devPixelsPerPx": "2" };
  return launchFirefox(url, { prefs });
}

async function inRuntime(grep, program, args, env) {
  // Inside the package, where its public name resolves to the build.
  const file = join(root, "build", `suite-${process.pid}.mjs`);
  await bundleForNode(file, grep);
  const { status, signal } = spawnSync(program, [...args, file], { env, stdio: "inherit" });
  rmSync(file);
  if (signal) console.error(`The suite was killed by ${signal}.`);
  return status === 0;
}

const HOSTS = {
  chromium: (grep) => inBrowser("chromium", grep, openChromium),
  firefox: (grep) => inBrowser("firefox", grep, openFirefox),
  node: async (grep, adapter) =>
    inRuntime(grep, process.execPath, ["--expose-gc", "--enable-source-maps"], {
      ...(adapter === "lavapipe" ? await lavapipeEnv() : softwareVulkanEnv()),
      SLUICE_ADAPTER: adapter,
    }),
  // Only in part: tests/full/install/runtimes.test.js says which.
  deno: (grep) => inRuntime(grep, "deno", ["run", "-A", "--unstable-webgpu", "--v8-flags=--expose-gc"]),
};

/** Besides each host's usual one. */
const ADAPTERS = { node: ["lavapipe"] };

const { values, positionals } = parseArgs({
  options: { grep: { type: "string" }, adapter: { type: "string" } },
  allowPositionals: true,
});
const [command, outfile] = positionals;

if (command === "bundle" && outfile) {
  await bundleForNode(resolve(outfile), values.grep);
} else if (
  Object.hasOwn(HOSTS, command) &&
  [undefined, ...(ADAPTERS[command] ?? [])].includes(values.adapter)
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
