// Finds and runs other programs for the project's scripts.
import { AsyncLocalStorage } from "node:async_hooks";
import { spawn, spawnSync } from "node:child_process";
import { accessSync, constants, statSync } from "node:fs";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";

export const root = fileURLToPath(new URL("..", import.meta.url));

/** A failure whose message is the whole story, so that it is shown without a stack. */
export class ScriptError extends Error {}

/**
 * The path of the first of these programs that is on PATH.
 * @param {...string} names
 */
export function which(...names) {
  const folders = (process.env.PATH ?? "").split(delimiter).filter(Boolean);
  return names.flatMap((name) => folders.map((folder) => join(folder, name))).find(isProgram);
}

/** @param {string} path */
export function isProgram(path) {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/**
 * What a program prints, or undefined if it is missing or fails.
 * @param {string} command
 * @param {string[]} args
 */
export function ask(command, args) {
  const { status, stdout } = spawnSync(command, args, { cwd: root, encoding: "utf8", timeout: 60_000 });
  return status === 0 ? stdout.trim() : undefined;
}

/** @type {AsyncLocalStorage<Buffer[]>} */
const heldOutput = new AsyncLocalStorage();

/**
 * Sends the output of the programs that `step` runs to `chunks`, in place of the terminal.
 * @param {Buffer[]} chunks
 * @param {() => Promise<void>} step
 */
export function withOutputHeld(chunks, step) {
  return heldOutput.run(chunks, step);
}

/**
 * Runs a program to its end, and rejects unless it succeeds.
 * @param {string} command
 * @param {string[]} args
 * @param {import("node:child_process").SpawnOptions} [options]
 * @returns {Promise<void>}
 */
export function run(command, args, options) {
  const line = [command, ...args].join(" ").replaceAll(root, "");
  console.error(`$ ${line}`);
  return new Promise((resolve, reject) => {
    const held = heldOutput.getStore();
    const stdio = /** @type {"inherit" | ["ignore", "pipe", "pipe"]} */ (
      held ? ["ignore", "pipe", "pipe"] : "inherit"
    );
    const child = spawn(command, args, { cwd: root, stdio, ...options });
    for (const stream of [child.stdout, child.stderr]) stream?.on("data", (chunk) => held?.push(chunk));
    child
      .on("error", (error) => reject(new ScriptError(`\`${line}\` could not start: ${error.message}`)))
      .on("close", (status, signal) => {
        if (status === 0) resolve();
        else reject(new ScriptError(`\`${line}\` failed (${signal ?? `exit status ${status}`}).`));
      });
  });
}

/**
 * Runs a program with all its output on stderr, so that stdout stays clean for `npm pack --json` and for tables.
 * @type {typeof run}
 */
export function runAside(command, args, options) {
  return run(command, args, { stdio: ["ignore", 2, 2], ...options });
}

/**
 * The path of a program that an npm dependency provides.
 * @param {string} name
 */
export function npmBin(name) {
  return join(root, "node_modules", ".bin", name);
}

/**
 * Runs a script's body, and turns an expected failure into a message and an exit status.
 * @param {() => Promise<void>} body
 */
export async function main(body) {
  try {
    await body();
  } catch (error) {
    if (!(error instanceof ScriptError)) throw error;
    console.error(`\n${error.message}`);
    process.exitCode = 1;
  }
}
