// Keeps Python packages in virtual environments in the cache.
import { join } from "node:path";
import { ask, ScriptError, which } from "../process.js";
import { cache, tryToRun } from "./cache.js";

/**
 * Installs into the environment `name`, if the machine has Python.
 * @param {string} name
 * @param {string[]} packages
 */
export async function installFromPip(name, packages) {
  if (!which("python3")) return;
  await tryToRun("python3", ["-m", "venv", join(cache, name)]);
  await tryToRun(pythonOf(name), ["-m", "pip", "install", "--quiet", "--no-compile", ...packages]);
}

/**
 * Resolves to the path of a Python that has these packages, installing them if need be.
 * @param {string} name the environment's
 * @param {Record<string, string | null>} packages each one's series, such as "1.24", or null for any
 */
export async function setUpVenv(name, packages) {
  const wanted = Object.entries(packages);
  const isReady = () =>
    wanted.every(([each, series]) => {
      const version = ask(pythonOf(name), [
        "-c",
        `import importlib.metadata as m; print(m.version("${each}"))`,
      ]);
      return version?.startsWith(series ? `${series}.` : "");
    });
  if (isReady()) return pythonOf(name);
  const requirements = wanted.map(([each, series]) => (series ? `${each}==${series}.*` : each));
  await installFromPip(name, requirements);
  if (isReady()) return pythonOf(name);
  throw new ScriptError(
    `${requirements.join(" and ")} could not be installed. That needs Python 3 with its venv module.`,
  );
}

/** @param {string} name */
function pythonOf(name) {
  return join(cache, name, "bin/python");
}
