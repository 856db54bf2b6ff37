// Puts ruff and mypy on PATH, installing what is missing.
import { join } from "node:path";
import { ScriptError, which } from "../process.js";
import { addToPath, cache, condaBin, installFromConda, tryToRun } from "./cache.js";

const missing = () => ["ruff", "mypy"].filter((tool) => !which(tool));

export async function setUpPythonLinters() {
  const venv = join(cache, "python");
  addToPath(condaBin, "last");
  addToPath(join(venv, "bin"), "last");
  if (missing().length > 0 && which("python3")) {
    await tryToRun("python3", ["-m", "venv", venv]);
    await tryToRun(join(venv, "bin/pip"), ["install", "--quiet", ...missing()]);
  }
  if (missing().length > 0) await installFromConda(missing());
  if (missing().length > 0) {
    throw new ScriptError(
      `Missing: ${missing().join(", ")}. Put Python 3 with its venv module, or micromamba, on PATH and try again.`,
    );
  }
}
