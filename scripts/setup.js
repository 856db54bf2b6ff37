// `npm run setup`: installs the tools that build, lint and test, and prints the PATH line for running them by hand.
// What only one test or benchmark needs comes on first use.
import { delimiter } from "node:path";
import { main } from "./process.js";
import { lavapipeEnv } from "./setup/lavapipe.js";
import { setUpNpm } from "./setup/npm.js";
import { setUpPythonLinters } from "./setup/python.js";
import { setUpRust } from "./setup/rust.js";
import { setUpChromium, setUpFirefox } from "./setup/system.js";

await main(async () => {
  await setUpNpm();
  await setUpRust({ linters: true });
  await setUpPythonLinters();
  await setUpChromium();
  await setUpFirefox();
  if (process.platform === "linux") await lavapipeEnv();
  // npm adds its own folders for the length of a script.
  const folders = (process.env.PATH ?? "")
    .split(delimiter)
    .filter((folder) => !folder.includes("node_modules"));
  console.log(`export PATH='${folders.join(delimiter).replaceAll("'", "'\\''")}'`);
});
