// `npm run embed`, `chat` and `train`: builds the package, and runs that command of examples/node/.
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { compileExamples } from "./compile-examples.js";
import { buildPackage } from "./package.js";
import { main } from "./process.js";
import { softwareVulkanEnv } from "./vulkan.js";

const [name, ...args] = process.argv.slice(2);

await main(async () => {
  await buildPackage();
  const program = join(await compileExamples(), "node", `${name}.js`);
  // npm moves to the package's root, but a path among the arguments is relative to where it was typed.
  const cwd = process.env.INIT_CWD;
  const { status } = spawnSync(process.execPath, [program, ...args], {
    cwd,
    env: softwareVulkanEnv(),
    stdio: "inherit",
  });
  process.exitCode = status ?? 1;
});
