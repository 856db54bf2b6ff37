// The limit: PyTorch on CUDA, in a Python process that gets the same inputs, and the same check, through files.
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type Ask, startPython } from "../../peers/python.js";
import type { Engine, Trial } from "../../timebox/types.js";
import type { Job } from "../job.js";
import source from "./pytorch.py";

export async function open(): Promise<Engine<Job>> {
  const ask = startPython(source);
  await ask("start");
  const folder = mkdtempSync(join(tmpdir(), "sluice-bench-"));
  process.on("exit", () => rmSync(folder, { recursive: true, force: true }));
  return { ways: (job) => ({ eager: () => trial(ask, folder, job) }) };
}

async function trial(ask: Ask, folder: string, job: Job): Promise<Trial> {
  const inputs = job.inputs.map(({ shape, data }, i) => {
    const path = join(folder, `input-${i}`);
    writeFileSync(path, data);
    return { path, shape };
  });
  await ask("load", { op: job.op, inputs });
  const path = join(folder, "output");
  return {
    run: (count) => ask<number>("run", { count }),
    async result() {
      await ask("save", { path });
      return new Float32Array(new Uint8Array(readFileSync(path)).buffer);
    },
    // Files that stayed would be written out to disk during a later row's timing.
    dispose: () =>
      [path, ...inputs.map((input) => input.path)].forEach((file) => rmSync(file, { force: true })),
  };
}
