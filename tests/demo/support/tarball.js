// Packs the package as it would be published.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { root } from "../../../scripts/process.js";

/** Writes the tarball into `folder`, and gives its path and those of the files in it. */
export function pack(folder) {
  const report = execFileSync("npm", ["pack", "--json", "--pack-destination", folder], { cwd: root });
  const [{ filename, files }] = Object.values(JSON.parse(report));
  return { path: join(folder, filename), files: files.map(({ path }) => path) };
}
