// Finds a Python that has TVM's compiler, installing it into the cache if need be.
import { join } from "node:path";
import { ask, ScriptError, which } from "../process.js";
import { cache, tryToRun } from "./cache.js";

/** The series of `@mlc-ai/web-runtime` in package.json, since the compiler and the runtime share a convention. */
const SERIES = "0.27";

const venv = join(cache, "tvm");
const python = join(venv, "bin/python");

const isReady = () =>
  ask(python, ["-c", "import importlib.metadata as m; print(m.version('apache-tvm'))"])?.startsWith(
    `${SERIES}.`,
  );

/** Resolves to that Python's path. */
export async function setUpTvm() {
  if (!isReady() && which("python3")) {
    await tryToRun("python3", ["-m", "venv", venv]);
    await tryToRun(python, ["-m", "pip", "install", "--quiet", `apache-tvm==${SERIES}.*`]);
  }
  if (isReady()) return python;
  throw new ScriptError(
    `apache-tvm ${SERIES} could not be installed. It needs Python 3 with its venv module.`,
  );
}
