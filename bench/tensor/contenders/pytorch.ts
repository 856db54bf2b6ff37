// The limit: PyTorch on CUDA, in a Python process that gets the same inputs, and the same check, through files.
import { spawn } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import type { Engine, Trial } from "../../timebox/types.js";
import type { Job } from "../job.js";
import source from "./pytorch.py";

export type Ask = <T = number>(method: string, args?: object) => Promise<T>;

export async function open(): Promise<Engine<Job>> {
  const ask = startPython(source);
  await ask("start");
  const folder = mkdtempSync(join(tmpdir(), "sluice-bench-"));
  process.on("exit", () => rmSync(folder, { recursive: true, force: true }));
  return { ways: (job) => ({ eager: () => trial(ask, folder, job) }) };
}

/** Python ends when its input does, which is when this process ends. */
export function startPython(program: string): Ask {
  const python = spawn("python3", ["-c", program]);
  let log = "";
  python.stderr.on("data", (chunk: Buffer) => (log += chunk.toString()));
  python.on("error", (error) => (log += error.message));
  // Writing fails only once Python has gone, and its log says why it went.
  python.stdin.on("error", () => {});
  const ended = new Promise((resolve) => python.on("close", resolve));
  const lines = createInterface(python.stdout)[Symbol.asyncIterator]();
  return async <T>(method: string, args = {}) => {
    python.stdin.write(`${JSON.stringify([method, args])}\n`);
    const line = await lines.next();
    if (line.done) {
      await ended;
      throw new Error(log.trim().split("\n").at(-1));
    }
    const { value, error } = JSON.parse(line.value) as { value: T; error?: string };
    if (error !== undefined) throw new Error(error);
    return value;
  };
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
