// Starts Pyodide from the files that pyodide-plugin.js puts in the site, and runs the visitor's programs in it.
import type { WebGpuContext } from "sluice-gpu";
import { installPython } from "sluice-gpu/python";
import type { Outcome, Printed } from "./messages.js";
import runner from "./runner.py";

export type Run = (program: string, canvas: OffscreenCanvas) => Promise<Outcome>;

export async function startPython(gpu: WebGpuContext, print: (piece: Printed) => void): Promise<Run> {
  const indexURL = new URL("pyodide/", location.href).href;
  // Pyodide finds its other files beside this one, so it is not bundled.
  const { loadPyodide } = (await import(
    /* webpackIgnore: true */ `${indexURL}pyodide.mjs`
  )) as typeof import("pyodide");
  const pyodide = await loadPyodide({ indexURL });
  const writer = (stream: Printed["stream"], decoder = new TextDecoder()) => ({
    write: (bytes: Uint8Array) => (
      print({ text: decoder.decode(bytes, { stream: true }), stream }),
      bytes.length
    ),
  });
  pyodide.setStdout(writer("stdout"));
  pyodide.setStderr(writer("stderr"));
  await installPython(pyodide, gpu);
  pyodide.runPython(runner);
  const run = pyodide.runPython("run") as (...args: Parameters<Run>) => Promise<boolean>;

  return async (program, canvas) => {
    // No tensor outlives its run, so there is nothing to make again.
    if (gpu.isLost) await gpu.recover();
    const [before, start] = [gpu.stats(), performance.now()];
    await pyodide.loadPackagesFromImports(program, { messageCallback() {} });
    const succeeded = await run(program, canvas);
    const [after, ms] = [gpu.stats(), performance.now() - start];
    return {
      succeeded,
      ms,
      dispatches: after.dispatches - before.dispatches,
      submits: after.submits - before.submits,
    };
  };
}
