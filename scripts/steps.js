// Runs a script's named steps, all of them even after a failure, so that one run shows everything that is wrong.
import { availableParallelism } from "node:os";
import { ScriptError, withOutputHeld } from "./process.js";

/** How many test suites run at once. Each keeps about one core busy, compiling shaders. */
export const LANES = Math.min(availableParallelism(), 2);

/** @typedef {[name: string, step: () => Promise<void>][]} Steps */

/**
 * The steps named on the command line, or all of them.
 * @param {Record<string, () => Promise<void>>} steps
 * @returns {Steps}
 */
export function chooseSteps(steps) {
  const names = process.argv.slice(2);
  const unknown = names.find((name) => !Object.hasOwn(steps, name));
  if (unknown) throw new ScriptError(`No step "${unknown}". Choose from: ${Object.keys(steps).join(", ")}.`);
  return Object.entries(steps).filter(([name]) => names.length === 0 || names.includes(name));
}

/**
 * @param {Steps} steps
 * @param {number} [lanes] how many run at once. With several, each step's output comes whole, when it ends. That of a
 *   failed step comes last of all, where a log that is cut short still has it.
 */
export async function runSteps(steps, lanes = 1) {
  /** @type {{ message: string, output: Buffer[] }[]} */
  const failures = [];
  const print = (/** @type {Buffer[]} */ output) => process.stdout.write(Buffer.concat(output));
  const waiting = steps.values();
  const lane = async () => {
    for (const [name, step] of waiting) {
      /** @type {Buffer[]} */
      const output = [];
      await (lanes > 1 && steps.length > 1 ? withOutputHeld(output, step) : step()).then(
        () => print(output),
        (/** @type {Error} */ error) => failures.push({ message: `${name}: ${error.message}`, output }),
      );
    }
  };
  await Promise.all(Array.from({ length: lanes }, lane));
  for (const { output } of failures) print(output);
  if (failures.length > 0) throw new ScriptError(failures.map(({ message }) => message).join("\n"));
  console.error(`\nPassed: ${steps.map(([name]) => name).join(", ")}.`);
}
