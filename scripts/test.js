// `npm test`: sets up, builds, and runs every test suite, or those named as arguments.
import { availableParallelism } from "node:os";
import { softwareVulkanEnv } from "./browser.js";
import { buildPackage } from "./package.js";
import { main, npmBin, run } from "./process.js";
import { setUpBrowser } from "./setup/system.js";
import { chooseSteps, runSteps } from "./steps.js";

/** @param {string} folder */
const mocha = (folder) =>
  run(npmBin("mocha"), ["--no-config", "--timeout", "180000", `tests/${folder}/*.test.js`], {
    env: softwareVulkanEnv(),
  });

/** A suite keeps about one core busy, compiling shaders. */
const LANES = 2;

await main(async () => {
  // The longest come first.
  const suites = chooseSteps({
    node: () => run("node", ["tests/js/run.js", "node"]),
    firefox: () => run("node", ["tests/js/run.js", "firefox"]),
    chromium: () => run("node", ["tests/js/run.js", "chromium"]),
    demo: () => mocha("demo"),
    features: () =>
      run("node", ["tests/js/run.js", "node", "--adapter", "lavapipe", "--grep", "optional features"]),
    host: () => run("cargo", ["test", "--workspace"]),
    manual: () => mocha("manual"),
    wasm: () => run("wasm-pack", ["test", "--headless", "--chrome"]),
  });
  await buildPackage();
  await setUpBrowser();
  await runSteps(suites, Math.min(availableParallelism(), LANES));
});
