// `npm run test:full`: the tests that need large downloads, such as weights. Arguments go to mocha.
import { softwareVulkanEnv } from "./browser.js";
import { compileExamples } from "./compile-examples.js";
import { buildPackage } from "./package.js";
import { main, npmBin, run } from "./process.js";
import { setUpBrowser } from "./setup/system.js";

await main(async () => {
  await buildPackage();
  await setUpBrowser();
  await compileExamples();
  const args = ["--no-config", "--timeout", "1h", "tests/full/**/*.test.js", ...process.argv.slice(2)];
  await run(npmBin("mocha"), args, { env: softwareVulkanEnv() });
});
