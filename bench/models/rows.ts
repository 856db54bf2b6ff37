// The models suite's rows.
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { nthSeed, randomFloats } from "../harness/random.js";
import { writeBert, writeLlama } from "./checkpoint.js";
import { bertConfig, llamaConfig } from "./configs.js";
import type { DecodeJob, EmbedJob, Job } from "./types.js";

export interface Row {
  id: string;
  /** Writes the model to a temporary folder, unless it is there. Smaller on a software adapter. */
  job(software: boolean): Job;
}

let root: string | undefined;

export function modelsFolder(): string {
  if (!root) {
    root = mkdtempSync(join(tmpdir(), "sluice-models-"));
    process.on("exit", () => rmSync(root!, { recursive: true, force: true }));
  }
  return root;
}

const folderOf = (model: string) => join(modelsFolder(), model);

function randomIds(length: number, vocabulary: number, seed: number): number[] {
  const half = (vocabulary - 1) / 2;
  return Array.from(randomFloats(length, nthSeed(seed), half, half), Math.floor);
}

function embedding(kind: EmbedJob["kind"], batch: number, length: number): Row["job"] {
  return (software) => {
    const [folder, config] = [folderOf("minilm"), bertConfig(software)];
    if (!existsSync(folder)) writeBert(folder, config);
    const [rows, columns] = software ? [Math.min(batch, 2), Math.min(length, 32)] : [batch, length];
    const ids = Array.from({ length: rows }, (_, row) => randomIds(columns, config.vocab_size, row + 1));
    return { kind, folder, ids };
  };
}

function decoding(kind: DecodeJob["kind"], context: number, steps: number): Row["job"] {
  return (software) => {
    const [folder, config] = [folderOf("smollm"), llamaConfig(software)];
    if (!existsSync(folder)) writeLlama(folder, config);
    const ids = randomIds(software ? context / 16 : context, config.vocab_size, context);
    return { kind, folder, ids, steps: software ? 4 : steps };
  };
}

export const rows: Row[] = [
  { id: "minilm-1x16", job: embedding("embed", 1, 16) },
  { id: "minilm-32x128", job: embedding("embed", 32, 128) },
  { id: "minilm-start", job: embedding("start", 1, 16) },
  { id: "smollm-128", job: decoding("decode", 128, 16) },
  { id: "smollm-1024", job: decoding("decode", 1024, 16) },
  { id: "smollm-memory", job: decoding("chat", 1200, 32) },
];
