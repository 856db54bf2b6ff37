// Installs the npm dependencies on a fresh clone, or when one has been added since the last install.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { root, runAside } from "../process.js";

/** Set for an install that a script has started, which goes on to build in its own way. */
export const SKIP_PREPARE = "SLUICE_SKIP_PREPARE";

export async function setUpNpm() {
  /** @type {Record<"dependencies" | "devDependencies", Record<string, string>>} */
  const { dependencies, devDependencies } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
  const names = Object.keys({ ...dependencies, ...devDependencies });
  if (names.every((name) => existsSync(join(root, "node_modules", name)))) return;
  // npm hands its own flags down to scripts, and `npm pack --dry-run` still needs a real install.
  await runAside("npm", ["ci", "--include=dev", "--dry-run=false"], {
    env: { ...process.env, [SKIP_PREPARE]: "1" },
  });
}
