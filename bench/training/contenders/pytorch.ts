// The limit: eager PyTorch on CUDA. It gets the network as a list of calls, and the same data through a file.
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { startPython } from "../../peers/python.js";
import type { Engine, Trial } from "../../timebox/types.js";
import { inTurn, type Job, type Layers, logitsOf, RATE } from "../networks.js";
import source from "./pytorch_training.py";

export async function open(): Promise<Engine<Job>> {
  const ask = startPython(source);
  await ask("start");

  async function trial(job: Job): Promise<Trial> {
    const inputs = [job.labels, job.x, ...job.params];
    // A tensor is its number as text, counted through the inputs and then the calls.
    const calls: [string, unknown[]][] = [];
    const layers = new Proxy({} as Layers<string>, {
      get:
        (_, name: string) =>
        (...given: unknown[]) =>
          String(inputs.length + calls.push([name, given]) - 1),
    });
    logitsOf(job, layers, "1", inTurn(job.params.map((_, at) => String(2 + at))));

    const folder = mkdtempSync(join(tmpdir(), "sluice-bench-"));
    const path = join(folder, "inputs");
    writeFileSync(path, Buffer.concat(inputs.map(({ data }) => new Uint8Array(data.buffer))));
    const forms = inputs.map(({ shape, data }) => [shape, data instanceof Int32Array]);
    const first = await ask("load", { path, forms, calls, rate: RATE }).finally(() =>
      rmSync(folder, { recursive: true }),
    );
    return {
      run: (count) => ask("run", { count, memory: job.memory }),
      result: async () => [first, await ask("last")],
      dispose() {},
    };
  }
  return { ways: (job) => ({ eager: () => trial(job) }) };
}
