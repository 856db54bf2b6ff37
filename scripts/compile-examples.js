// Turns the examples' TypeScript into modules that Node 20 can run.
import { join } from "node:path";
import { buildFolder, filesAt } from "./outputs.js";
import { root } from "./process.js";

/** Each example lands in build/examples/ under its own name. Inside the package, "sluice-gpu" resolves to it. */
export async function compileExamples() {
  // Imported late: a fresh clone has no npm dependencies until the package is built.
  const { build } = await import("esbuild");
  const outdir = join(buildFolder, "examples");
  const entryPoints = filesAt("examples").filter((file) => file.endsWith(".ts"));
  await build({ absWorkingDir: root, entryPoints, outdir, format: "esm", target: "node20" });
  return outdir;
}
