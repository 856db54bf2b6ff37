// A webpack plugin that puts Pyodide, NumPy and their worker in the site, so that the Python page needs no CDN.
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { promisify } from "node:util";
import { PYODIDE_FILES, pyodideFolder, setUpNumpy } from "../../scripts/setup/pyodide.js";

const LOCK = "pyodide-lock.json";

/** @param {string | undefined} numpy the path of its wheel */
function gatherFiles(numpy) {
  const files = new Map(PYODIDE_FILES.map((name) => [name, readFileSync(join(pyodideFolder, name))]));
  // Pyodide fetches whatever its lock file lists when a program imports it, so it must list only what is here.
  const { info, packages } = JSON.parse(String(files.get(LOCK)));
  const lock = { info, packages: {} };
  if (numpy) {
    const [file_name, wheel] = [basename(numpy), readFileSync(numpy)];
    const sha256 = createHash("sha256").update(wheel).digest("hex");
    lock.packages = { numpy: { ...packages.numpy, file_name, sha256, version: file_name.split("-")[1] } };
    files.set(file_name, wheel);
  }
  return files.set(LOCK, Buffer.from(JSON.stringify(lock)));
}

/** @param {import("webpack").Compiler} compiler */
export function pyodidePlugin({ context, hooks, webpack }) {
  // Pyodide needs a module worker. Webpack makes classic ones, whose shared chunks a module cannot load.
  hooks.make.tapPromise("python-worker", async (compilation) => {
    const options = { name: "python-worker", chunkLoading: /** @type {const} */ (false), asyncChunks: false };
    const entry = new webpack.EntryPlugin(context, "./python/worker.ts", options);
    const child = compilation.createChildCompiler(options.name, { filename: "[name].js" }, [entry]);
    await promisify(child.runAsChild.bind(child))();
  });

  /** @type {Promise<Map<string, Buffer>> | undefined} */
  let gathering;
  hooks.make.tapPromise("pyodide", async (compilation) => {
    // The rest of the demo is not held up for a machine that has no pip.
    gathering ??= setUpNumpy()
      .catch((error) => void console.error(`The Python page will have no NumPy. ${error.message}`))
      .then(gatherFiles);
    // The files find each other by name, so they go in untouched.
    for (const [name, bytes] of await gathering) {
      compilation.emitAsset(`pyodide/${name}`, new webpack.sources.RawSource(bytes), { minimized: true });
    }
  });
}
