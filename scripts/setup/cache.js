// The per-user folder for tools that the machine lacks, and installs into it from conda-forge.
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join } from "node:path";
import { runAside, which } from "../process.js";

export const cache = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "sluice");

const conda = join(cache, "conda");
export const condaBin = join(conda, "bin");

/**
 * Puts a folder on PATH for this process and its children.
 * @param {string} folder
 * @param {"first" | "last"} place
 */
export function addToPath(folder, place) {
  const others = (process.env.PATH ?? "").split(delimiter).filter((other) => other !== folder);
  process.env.PATH = (place === "first" ? [folder, ...others] : [...others, folder]).join(delimiter);
}

/**
 * Installs conda-forge packages into the cache, if the machine has a client for them.
 * @param {string[]} packages
 * @param {string} [prefix] for packages whose libraries should stay apart from the tools'
 */
export async function installFromConda(packages, prefix = conda) {
  const client = which("micromamba", "mamba", "conda");
  if (!client) return;
  const verb = existsSync(join(prefix, "conda-meta")) ? "install" : "create";
  await tryToRun(client, [
    verb,
    "-y",
    "-q",
    "-p",
    prefix,
    "--override-channels",
    "-c",
    "conda-forge",
    ...packages,
  ]);
}

/**
 * Runs an installer whose failure is not the end: the caller looks at what is there afterwards.
 * @type {typeof runAside}
 */
export async function tryToRun(command, args, options) {
  await runAside(command, args, options).catch((/** @type {Error} */ error) => console.error(error.message));
}
