// installPython: puts the module `sluice_gpu` into a Pyodide.

import { refuse, SluiceError } from "../error.js";
import type { WebGpuContext } from "../index.js";
import { refuseSurplus } from "../public.js";
import { createHost } from "./host.js";
import { sources } from "./sources.js";

/** What `loadPyodide()` gives, as far as it is used here. */
interface Pyodide {
  /** Where the module's files are written. */
  FS: { mkdirTree(path: string): unknown; writeFile(path: string, text: string): unknown };
  /** Gives Python the functions that reach the context. */
  registerJsModule(name: string, module: object): void;
  /** Finds Python's `site-packages`. */
  runPython(code: string): unknown;
}

const contexts = new WeakMap<Pyodide, WebGpuContext>();

/**
 * Makes `import sluice_gpu` work in this Pyodide, on `gpu`, with no network. A later call moves the module to
 * another context, where the tensors made before cannot be used.
 */
export function installPython(pyodide: Pyodide, gpu: WebGpuContext): Promise<void>;
export function installPython(pyodide: Pyodide, gpu: WebGpuContext, ...surplus: unknown[]): Promise<void> {
  return new Promise((resolve) => {
    refuseSurplus("installPython", 2, [pyodide, gpu, ...surplus]);
    if (typeof pyodide?.registerJsModule !== "function" || typeof gpu?.attachMemory !== "function") {
      const message = "installPython needs what loadPyodide() resolves to, and then a WebGpuContext.";
      refuse(message);
    }
    if (!contexts.has(pyodide)) addModules(pyodide);
    contexts.set(pyodide, gpu);
    resolve();
  });
}

function addModules(pyodide: Pyodide): void {
  const host = createHost(() => contexts.get(pyodide)!, heapOf(pyodide));
  pyodide.registerJsModule("_sluice_gpu_js", host);
  // `__import__` binds no name among the user's globals.
  const folder = `${String(pyodide.runPython("__import__('site').getsitepackages()[0]"))}/sluice_gpu`;
  pyodide.FS.mkdirTree(folder);
  for (const [name, text] of Object.entries(sources)) pyodide.FS.writeFile(`${folder}/${name}`, text);
  pyodide.runPython("__import__('importlib').invalidate_caches()");
}

/** Pyodide's public interface lends views of its heap, which growth detaches, but not the memory itself. */
function heapOf(pyodide: Pyodide): WebAssembly.Memory {
  const heap = (pyodide as { _module?: { memory?: unknown } })._module?.memory;
  if (heap instanceof WebAssembly.Memory) return heap;
  throw new SluiceError("unsupported", "this Pyodide does not expose its wasm memory. Use Pyodide 314.");
}
