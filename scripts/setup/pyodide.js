// Finds Pyodide, and gets the NumPy that is built for it, which its npm package lacks.
import * as fs from "node:fs";
import { join } from "node:path";
import { root, ScriptError, which } from "../process.js";
import { cache, condaBin, installFromConda, tryToRun } from "./cache.js";

const NUMPY = "2.6.0rc1";

export const pyodideFolder = join(root, "node_modules/pyodide");
/** What `loadPyodide` needs to find together. */
export const PYODIDE_FILES = [
  "pyodide.mjs",
  "pyodide.asm.mjs",
  "pyodide.asm.wasm",
  "pyodide-lock.json",
  "python_stdlib.zip",
];

/** The path of a Python that has pip. */
export async function setUpPip() {
  const venv = join(cache, "python");
  const find = () =>
    [join(venv, "bin"), condaBin]
      .filter((folder) => fs.existsSync(join(folder, "pip")))
      .map((folder) => join(folder, "python3"))[0];
  if (!find() && which("python3")) await tryToRun("python3", ["-m", "venv", venv]);
  if (!find()) await installFromConda(["pip"]);
  if (find()) return find();
  throw new ScriptError(
    "Missing: pip. Put Python 3 with its venv module, or micromamba, on PATH and try again.",
  );
}

/** The path of the wheel. */
export async function setUpNumpy() {
  /** @type {{ info: { python: string, abi_version: string } }} */
  const { info } = JSON.parse(fs.readFileSync(join(pyodideFolder, "pyodide-lock.json"), "utf8"));
  const platform = `pyemscripten_${info.abi_version}_wasm32`;
  const folder = join(cache, "numpy", `${NUMPY}-${platform}`);
  const find = () =>
    (fs.existsSync(folder) ? fs.readdirSync(folder) : []).find((name) => name.endsWith(".whl"));
  if (!find()) {
    const target = ["--only-binary=:all:", "--python-version", info.python, "--platform", platform];
    const download = ["-m", "pip", "download", "--quiet", "--no-deps", "--dest", folder];
    await tryToRun(await setUpPip(), [...download, ...target, `numpy==${NUMPY}`]);
  }
  const wheel = find();
  if (!wheel) throw new ScriptError(`pip could not download NumPy ${NUMPY} for ${platform} into ${folder}.`);
  return join(folder, wheel);
}
