// Installs the npm dependencies on a fresh clone, or when one has been added since the last install.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { root, runAside } from "../process.js";

export async function setUpNpm() {
  /** @type {Record<"dependencies" | "devDependencies", Record<string, string>>} */
  const { dependencies, devDependencies } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
  const names = Object.keys({ ...dependencies, ...devDependencies });
  if (names.every((name) => existsSync(join(root, "node_modules", name)))) return;
  // npm hands its own flags down to scripts, and `npm pack --dry-run` still needs a real install.
  await runAside("npm", ["ci", "--include=dev", "--dry-run=false"]);
}
