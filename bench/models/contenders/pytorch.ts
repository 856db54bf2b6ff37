// Eager PyTorch through transformers, in a Python process that loads the same folders.
import type { Ways } from "../../harness/types.js";
import { startPython } from "../../peers/python.js";
import type { Job, Open, Output, Trial } from "../types.js";
import source from "./pytorch_models.py";

export const open: Open = async ({ software }) => {
  const ask = startPython(source);
  await ask("start", { rehearsal: software });

  function way({ kind, ...job }: Job, dtype: string, attention: string): Ways<Trial> {
    const name = `${dtype}, ${attention} attention`;
    const make = async (): Promise<Trial> => {
      await ask(kind, { name, dtype, attention, ...job });
      return {
        run: (count) => ask<number>("run", { name, count }),
        output: () => ask<Output>("output", { name }),
      };
    };
    return { [name]: make };
  }

  return (job) => {
    if (job.kind === "embed") return { ...way(job, "float32", "sdpa"), ...way(job, "float32", "eager") };
    if (job.kind === "decode") return { ...way(job, "float32", "sdpa"), ...way(job, "bfloat16", "sdpa") };
    return {};
  };
};
