// Puts ruff and mypy on PATH, installing what is missing.
import { join } from "node:path";
import { ScriptError, which } from "../process.js";
import { addToPath, cache, condaBin, installFromConda } from "./cache.js";
import { installFromPip } from "./venv.js";

const missing = () => ["ruff", "mypy"].filter((tool) => !which(tool));

export async function setUpPythonLinters() {
  addToPath(condaBin, "last");
  addToPath(join(cache, "python/bin"), "last");
  if (missing().length > 0) await installFromPip("python", missing());
  if (missing().length > 0) await installFromConda(missing());
  if (missing().length > 0) {
    throw new ScriptError(
      `Missing: ${missing().join(", ")}. Put Python 3 with its venv module, or micromamba, on PATH and try again.`,
    );
  }
}
