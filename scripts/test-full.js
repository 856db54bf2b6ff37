// `npm run test:full`: the tests that need large downloads, and the slow suites. Arguments go to mocha,
// and leave out the latter.
import { compileExamples } from "./compile-examples.js";
import { buildPackage } from "./package.js";
import { main, npmBin, run } from "./process.js";
import { setUpChromium, setUpFirefox } from "./setup/system.js";
import { LANES, runSteps } from "./steps.js";
import { softwareVulkanEnv } from "./vulkan.js";

/** @param {string} grep */
const inNode = (grep) => run("node", ["tests/js/run.js", "node", "--part", "shared", "--grep", grep]);

await main(async () => {
  await buildPackage();
  await setUpChromium();
  await setUpFirefox();
  await compileExamples();
  const given = process.argv.slice(2);
  const args = ["--no-config", "--timeout", "1h", "tests/full/**/*.test.js", ...given];
  const suites = Object.entries({
    downloads: () => run(npmBin("mocha"), args, { env: softwareVulkanEnv() }),
    firefox: () => run("node", ["tests/js/run.js", "firefox"]),
    variants: () => inNode("^tensor"),
    shared: () => inNode("^(?!tensor)"),
    features: () =>
      run("node", ["tests/js/run.js", "node", "--adapter", "lavapipe", "--grep", "optional features"]),
  });
  await runSteps(given.length > 0 ? suites.slice(0, 1) : suites, LANES);
});
