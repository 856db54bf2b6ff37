// Finds a Python that has the safetensors library, installing it into the cache if need be.
import { join } from "node:path";
import { ask, ScriptError, which } from "../process.js";
import { cache, tryToRun } from "./cache.js";

const venv = join(cache, "safetensors");
const python = join(venv, "bin/python");

const isReady = () => ask(python, ["-c", "import safetensors; print('ready')"]) === "ready";

/** Resolves to that Python's path. */
export async function setUpSafetensors() {
  if (!isReady() && which("python3")) {
    await tryToRun("python3", ["-m", "venv", venv]);
    await tryToRun(python, ["-m", "pip", "install", "--quiet", "safetensors"]);
  }
  if (isReady()) return python;
  throw new ScriptError("safetensors could not be installed. It needs Python 3 with its venv module.");
}
