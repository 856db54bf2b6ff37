// The limit: PyTorch on CUDA, in a Python process that gets the same inputs, and the same check, through files.
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Source } from "../../harness/arrays.js";
import { startPython } from "../../peers/python.js";
import type { Engine, Trial } from "../../timebox/types.js";
import { type Job, scoreBias, takenRows } from "../job.js";
import { isOrder, orderOperands } from "../order/job.js";
import source from "./pytorch.py";

function operandsOf(job: Job): Source[] {
  const [a, b, c] = job.inputs;
  if (isOrder(job)) return orderOperands(job);
  if (job.op === "take") return [a, { ...b, data: takenRows(job.inputs) }];
  return job.op === "attention" && job.byParts ? [a, b, c, ...scoreBias(job)] : job.inputs;
}

export async function open(): Promise<Engine<Job>> {
  const ask = startPython(source);
  await ask("start");
  const folder = mkdtempSync(join(tmpdir(), "sluice-bench-"));
  process.on("exit", () => rmSync(folder, { recursive: true, force: true }));
  const stores = new WeakMap<ArrayBufferLike, string>();
  let files = 0;

  /** Most inputs are windows on one buffer, which so is sent only once. */
  async function send({ shape, data }: Source) {
    if (!stores.has(data.buffer)) {
      const path = join(folder, `input-${files++}`);
      writeFileSync(path, new Uint8Array(data.buffer));
      await ask("store", { path, dtype: data instanceof Int32Array ? "int32" : "float32" });
      // A file that stayed would be written out to disk during a later row's timing.
      rmSync(path);
      stores.set(data.buffer, path);
    }
    return { store: stores.get(data.buffer), start: data.byteOffset / 4, shape };
  }

  async function trial(job: Job, way: string): Promise<Trial> {
    const inputs = [];
    for (const operand of operandsOf(job)) inputs.push(await send(operand));
    await ask("load", { job: { ...job, inputs }, way });
    const path = join(folder, "output");
    return {
      inHalves: job.half !== undefined,
      run: (count) => ask<number>("run", { way, count }),
      async result() {
        await ask("save", { way, path });
        const { buffer, byteOffset, length } = readFileSync(path);
        return new Float32Array(buffer, byteOffset, length / 4);
      },
      dispose: () => rmSync(path, { force: true }),
    };
  }

  return {
    ways(job) {
      // Its fused attention for float32 cannot share keys between heads.
      const isGrouped = job.op === "attention" && job.inputs[0].shape[1] > job.inputs[1].shape[1];
      const ways = isGrouped ? ["eager", "keys repeated"] : ["eager"];
      return Object.fromEntries(ways.map((way) => [way, () => trial(job, way)]));
    },
  };
}
