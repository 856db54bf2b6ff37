// The two contenders that run in Pyodide. Each starts the same one, with the same NumPy.
import { readdirSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { loadPyodide } from "pyodide";
import { WebGpuContext } from "sluice-gpu";
import { installPython } from "sluice-gpu/python";
import type { Setting } from "../../harness/types.js";
import type { Engine, Trial } from "../../timebox/types.js";
import type { Job } from "../job.js";
import source from "./trials.py";

/** The proxy of a `Trial` of trials.py. */
interface PythonTrial {
  run(count: number): Promise<void>;
  result(): Promise<{ toJs(): Float32Array; destroy(): void }>;
  destroy(): void;
}

async function start(setting: Setting): Promise<(kind: string, job: Job) => Trial> {
  const pyodide = await loadPyodide();
  // The scripts that bundle the benchmark put the wheel beside it.
  const folder = fileURLToPath(new URL(".", import.meta.url));
  const wheel = readdirSync(folder).find((name) => name.endsWith(".whl"));
  await pyodide.loadPackage(`${folder}${wheel}`, { messageCallback() {} });
  await installPython(pyodide, await WebGpuContext.create(setting));
  pyodide.runPython(source);

  return (kind, job) => {
    const trial = (pyodide.runPython(kind) as (job: Job) => PythonTrial)(job);
    return {
      run: async (count) => await trial.run(count),
      async result() {
        const array = await trial.result();
        const elements = array.toJs();
        array.destroy();
        return elements;
      },
      dispose: () => trial.destroy(),
    };
  };
}

export const sluice = {
  async open(setting: Setting): Promise<Engine<Job>> {
    const trial = await start(setting);
    return { ways: (job) => ({ eager: () => trial(job.op === "tiny" ? "Tiny" : "RoundTrip", job) }) };
  },
};

export const numpy = {
  async open(setting: Setting): Promise<Engine<Job>> {
    const trial = await start(setting);
    const ways = (job: Job) => ({ cpu: () => ({ ...trial("OnCpu", job), slow: true }) });
    return { ways: (job) => (job.op === "tiny" ? {} : ways(job)) };
  },
};
