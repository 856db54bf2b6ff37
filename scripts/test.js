// `npm test`: sets up, builds, and runs every test suite, or those named as arguments.
import { buildPackage } from "./package.js";
import { main, npmBin, run } from "./process.js";
import { setUpChromium } from "./setup/system.js";
import { chooseSteps, LANES, runSteps } from "./steps.js";
import { softwareVulkanEnv } from "./vulkan.js";

/** @param {string} folder */
const mocha = (folder) =>
  run(npmBin("mocha"), ["--no-config", "--timeout", "180000", `tests/${folder}/*.test.js`], {
    env: softwareVulkanEnv(),
  });

await main(async () => {
  // The longest come first.
  const suites = chooseSteps({
    demo: () => mocha("demo"),
    chromium: () => run("node", ["tests/js/run.js", "chromium"]),
    manual: () => mocha("manual"),
    node: () => run("node", ["tests/js/run.js", "node", "--part", "own"]),
    host: () => run("cargo", ["test", "--workspace"]),
    wasm: () => run("wasm-pack", ["test", "--headless", "--chrome"]),
  });
  await buildPackage();
  await setUpChromium();
  await runSteps(suites, LANES);
});
