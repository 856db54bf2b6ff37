// Runs surface.py on the Python module. It does so in Pyodide, as the module imports nowhere else.
import { join } from "node:path";
import { loadPyodide } from "pyodide";
import { root } from "../process.js";

export const PYTHON_RECORD = join(root, "api/sluice_gpu.txt");

/** @returns {Promise<{ describe(): string, findLosses(record: string, current: string): string[] }>} */
export async function loadSurface() {
  const pyodide = await loadPyodide();
  pyodide.mountNodeFS("/checkout", root);
  const surface = pyodide.runPython(`
import sys
sys.dont_write_bytecode = True
sys.path += ["/checkout/python", "/checkout/scripts/api"]
__import__("surface")`);
  return {
    describe: () => surface.describe(),
    findLosses: (record, current) => surface.find_losses(record, current).toJs(),
  };
}
