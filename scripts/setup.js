// `npm run setup`: installs every tool, and prints the PATH line for running them by hand.
import { main } from "./process.js";
import { setUpNpm } from "./setup/npm.js";
import { setUpRust } from "./setup/rust.js";
import { setUpBrowser } from "./setup/system.js";

await main(async () => {
  await setUpNpm();
  await setUpRust({ linters: true });
  await setUpBrowser();
  console.log(`export PATH='${process.env.PATH?.replaceAll("'", "'\\''")}'`);
});
