// Runs a script's named steps, all of them even after a failure, so that one run shows everything that is wrong.
import { ScriptError } from "./process.js";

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

/** @param {Steps} steps */
export async function runSteps(steps) {
  /** @type {string[]} */
  const failures = [];
  for (const [name, step] of steps) {
    await step().catch((/** @type {Error} */ error) => failures.push(`${name}: ${error.message}`));
  }
  if (failures.length > 0) throw new ScriptError(failures.join("\n"));
  console.error(`\nPassed: ${steps.map(([name]) => name).join(", ")}.`);
}
