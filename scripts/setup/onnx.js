// Finds a Python that has ONNX and ONNX Runtime, installing them into the cache if need be.
import { join } from "node:path";
import { ask, ScriptError, which } from "../process.js";
import { cache, tryToRun } from "./cache.js";

/** The counts in docs/onnx.md are those of this series of ONNX's cases. */
export const ONNX_SERIES = "1.24";

const venv = join(cache, "onnx");
const python = join(venv, "bin/python");

const isReady = () =>
  ask(python, [
    "-c",
    "from importlib.metadata import version as v; print(v('onnx'), v('onnxruntime'))",
  ])?.startsWith(`${ONNX_SERIES}.`);

/** Resolves to that Python's path. */
export async function setUpOnnx() {
  if (!isReady() && which("python3")) {
    await tryToRun("python3", ["-m", "venv", venv]);
    await tryToRun(python, [
      "-m",
      "pip",
      "install",
      "--quiet",
      "--no-compile",
      `onnx==${ONNX_SERIES}.*`,
      "onnxruntime",
    ]);
  }
  if (isReady()) return python;
  throw new ScriptError(
    `onnx ${ONNX_SERIES} could not be installed. It needs Python 3 with its venv module.`,
  );
}
