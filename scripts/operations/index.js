// Writes the table's operations into the TypeScript, the Python and the tests, between the marks in each file.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { format, resolveConfig } from "prettier";
import { root, ScriptError } from "../process.js";
import { pythonRegion } from "./python.js";
import { camelCase } from "./table.js";
import { typescriptInterface, typescriptOperations } from "./typescript.js";

/** @typedef {import("./table.js").Operation} Operation */

const REGION =
  /(^ *(?:\/\/|#) From the table of operations, by `npm run docs`:\n)[^]*?(^ *(?:\/\/|#) End of the table\.$)/m;

/**
 * The text that each file should have, by its path. An operation that a file defines outside its marks is
 * left to it: that is for what only one language does.
 * @param {import("./table.js").Table} table
 */
export async function writeOperations({ elementwise, methods, functions, options }) {
  const files = new Map();
  /** @param {string} name @param {Operation[]} operations */
  const names = (name, operations) =>
    `export const ${name} = ${JSON.stringify(operations.map((each) => camelCase(each.name)))};`;
  const withOperands = (/** @type {number} */ count) =>
    elementwise.filter((each) => each.parameters.length === count);

  /** @type {Record<string, (rest: string) => string[]>} */
  const regions = {
    "js/types.ts": () => options.map(typescriptInterface),
    "js/operations.ts": () =>
      typescriptOperations(
        { Tensor: [...elementwise, ...methods], Context: functions },
        files.get(join(root, "js/types.ts")),
      ),
    "python/sluice_gpu/_elementwise.py": pythonRegion(elementwise, true),
    "python/sluice_gpu/_methods.py": pythonRegion(methods, true),
    "python/sluice_gpu/_functions.py": pythonRegion(functions, false),
    "tests/js/tensor/support/operations.js": () => [
      names("UNARY", withOperands(0)),
      names("BINARY", withOperands(1)),
      names("METHODS", methods),
      names("FUNCTIONS", functions),
    ],
  };

  for (const [name, write] of Object.entries(regions)) {
    const [path, gap] = [join(root, name), name.endsWith("_functions.py") ? "\n\n" : "\n"];
    const old = readFileSync(path, "utf8");
    if (!REGION.test(old)) throw new ScriptError(`${name} has lost the marks around the table's operations.`);
    const items = write(old.replace(REGION, "")).map((item) => `${item}\n`);
    const text = old.replace(REGION, (_, start, end) => [start, ...items, end].join(gap));
    files.set(
      path,
      name.endsWith(".py") ? text : await format(text, { ...(await resolveConfig(path)), filepath: path }),
    );
  }
  return files;
}
