// `npm test`: sets up, builds, and runs every test suite, or those named as arguments.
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

await main(async () => {
  const suites = chooseSteps({
    host: () => run("cargo", ["test", "--workspace"]),
    wasm: () => run("wasm-pack", ["test", "--headless", "--chrome"]),
    chromium: () => run("node", ["tests/js/run.js", "chromium"]),
    firefox: () => run("node", ["tests/js/run.js", "firefox"]),
    node: () => run("node", ["tests/js/run.js", "node"]),
    features: () =>
      run("node", ["tests/js/run.js", "node", "--adapter", "lavapipe", "--grep", "optional features"]),
    demo: () => mocha("demo"),
    manual: () => mocha("manual"),
  });
  await buildPackage();
  await setUpBrowser();
  await runSteps(suites);
});
