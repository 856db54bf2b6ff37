// Starts Pyodide from the files that pyodide-plugin.js puts in the site, and runs the visitor's programs in it.
import type { WebGpuContext } from "sluice-gpu";
import { installPython } from "sluice-gpu/python";
import runner from "./runner.py";

export type Print = (text: string, stream: "stdout" | "stderr") => void;

/** Resolves to whether the program ended with no exception. */
export type Run = (program: string) => Promise<boolean>;

export async function startPython(gpu: WebGpuContext, canvas: HTMLCanvasElement, print: Print): Promise<Run> {
  const indexURL = new URL("pyodide/", location.href).href;
  // Pyodide finds its other files beside this one, so it is not bundled.
  const { loadPyodide } = (await import(
    /* webpackIgnore: true */ `${indexURL}pyodide.mjs`
  )) as typeof import("pyodide");
  const pyodide = await loadPyodide({ indexURL });
  const writer = (stream: Parameters<Print>[1], decoder = new TextDecoder()) => ({
    write: (bytes: Uint8Array) => (print(decoder.decode(bytes, { stream: true }), stream), bytes.length),
  });
  pyodide.setStdout(writer("stdout"));
  pyodide.setStderr(writer("stderr"));
  await installPython(pyodide, gpu);
  pyodide.runPython(runner);
  const run = pyodide.runPython("run") as (program: string, canvas: HTMLCanvasElement) => Promise<boolean>;
  return async (program) => {
    await pyodide.loadPackagesFromImports(program, { messageCallback() {} });
    return await run(program, canvas);
  };
}
