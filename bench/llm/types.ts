// What the language models suite, its contenders and their processes agree on.
import type { Failure } from "../harness/outcomes.js";
import type { Opens } from "../harness/runner.js";
import type { Setting } from "../harness/types.js";

/** A `prompt` times `tokens` into an empty cache. A `decode` times that many greedy ones, after `depth` others. */
export interface Job {
  kind: "prompt" | "decode";
  /** A GGUF file's path, which a page's server has too. */
  file: string;
  depth: number;
  tokens: number;
  /** The file's size and that of a float16 cache for `depth` and `tokens`. */
  neededBytes: number;
}

export interface Output {
  /** For the job's `tokens`. */
  samplesMs: number[];
  /** The first of those after `CHECKED`, from a contender that shows them. */
  logits?: number[];
  peakBytes?: number;
}

export type Open = (setting: Setting & { software: boolean }) => Promise<(job: Job) => Promise<Output>>;

export interface Session extends Opens {
  run(job: Job): Promise<Output | Failure>;
}

export const SAMPLES = 5;
/** Each letter is a token. */
export const CHECKED = { text: "sluicegate", logits: 4096 };

/** Differs from its first letter on for each `round`, so that no cache holds any of it. */
export const promptOf = (length: number, round: number) =>
  String.fromCharCode(...Array.from({ length }, (_, at) => 97 + ((round + at * at + (at >> 3)) % 26)));
