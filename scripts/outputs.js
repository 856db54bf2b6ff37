// Remakes an output folder only when its inputs have changed, by a stamp of their digest in build/.
import { createHash } from "node:crypto";
import * as fs from "node:fs";
import { basename, join } from "node:path";
import { root } from "./process.js";

export const buildFolder = join(root, "build");

/**
 * Makes an output folder aside and then swaps it in, so that a failed build leaves the last good one,
 * and a running test or server never sees half of one.
 * @param {string} output
 * @param {string} inputs
 * @param {(folder: string) => Promise<void>} make
 */
export async function rebuild(output, inputs, make) {
  if (isCurrent(output, inputs)) return;
  const next = join(buildFolder, `${basename(output)}-next`);
  fs.rmSync(next, { recursive: true, force: true });
  await make(next);
  fs.rmSync(join(root, output), { recursive: true, force: true });
  fs.renameSync(next, join(root, output));
  fs.writeFileSync(stampOf(output), `${inputs} ${digest([output])}`);
}

/**
 * @param {string} output
 * @param {string} inputs
 */
export function isCurrent(output, inputs) {
  if (!fs.existsSync(stampOf(output)) || !fs.existsSync(join(root, output))) return false;
  // The output is in the stamp too, because wasm-pack or tsc may have been run by hand since.
  return fs.readFileSync(stampOf(output), "utf8") === `${inputs} ${digest([output])}`;
}

/** @param {string} output */
function stampOf(output) {
  return join(buildFolder, `${basename(output)}.stamp`);
}

/** @param {string[]} paths files and folders, from the root */
export function digest(paths) {
  const hash = createHash("sha256");
  for (const file of paths.flatMap(filesAt))
    hash.update(`${file}\0`).update(fs.readFileSync(join(root, file)));
  return hash.digest("hex");
}

/**
 * Every file at or under a path from the root, in a fixed order.
 * @param {string} path
 * @returns {string[]}
 */
export function filesAt(path) {
  if (!fs.statSync(join(root, path)).isDirectory()) return [path];
  const names = fs.readdirSync(join(root, path)).sort();
  return names.flatMap((name) => filesAt(join(path, name)));
}
