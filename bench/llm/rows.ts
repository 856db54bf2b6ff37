// The language models suite's rows.
import { existsSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { modelsFolder } from "../models/rows.js";
import { type Mix, type Shape, writeGguf } from "./gguf.js";
import type { Job } from "./types.js";

/** Those of SmolLM2-135M, Llama 3.2 1B and Llama 3.1 8B. */
const SHAPES: Record<string, Shape> = {
  "135m": { layers: 30, width: 576, wide: 1536, heads: 9, keyHeads: 3, vocabulary: 49152, tied: true },
  "1b": { layers: 16, width: 2048, wide: 8192, heads: 32, keyHeads: 8, vocabulary: 128256, tied: true },
  "8b": { layers: 32, width: 4096, wide: 14336, heads: 32, keyHeads: 8, vocabulary: 128256, tied: false },
};
const SMALL = { layers: 2, width: 256, wide: 512, heads: 4, keyHeads: 2, vocabulary: 512 };

let written: string | undefined;

function row(model: string, mix: Mix, kind: Job["kind"], length: number) {
  return {
    id: `${kind}-${model}-${mix}-${length}`,
    /** Writes the model, in place of the last. Smaller on a software adapter. */
    job(software: boolean): Job {
      const shape = software ? { ...SHAPES[model], ...SMALL } : SHAPES[model];
      const file = join(modelsFolder(), `${model}-${mix}.gguf`);
      if (!existsSync(file)) {
        if (written) rmSync(written);
        writeGguf((written = file), shape, mix);
      }
      const [depth, tokens] = (kind === "prompt" ? [0, length] : [length, 128]).map(
        (count) => count / (software ? 32 : 1),
      );
      const cacheBytes =
        2 * 2 * shape.layers * (shape.width / shape.heads) * shape.keyHeads * (depth + tokens);
      return { kind, file, depth, tokens, neededBytes: statSync(file).size + cacheBytes };
    },
  };
}

export const rows = Object.keys(SHAPES).flatMap((model) =>
  (["q4_0", "q4_k_m"] as const).flatMap((mix) => [
    row(model, mix, "decode", 512),
    ...(model === "1b" ? [row(model, mix, "decode", 8192)] : []),
    row(model, mix, "prompt", 512),
  ]),
);
