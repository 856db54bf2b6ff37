// What the models suite, its contenders and their processes agree on.
import type { Repeatable, Timing } from "../harness/measure.js";
import type { Finisher, Outcomes } from "../harness/outcomes.js";
import type { Opens } from "../harness/runner.js";
import type { Setting, Ways } from "../harness/types.js";

/** Plain data, since it crosses into other processes. `folder` holds config.json and model.safetensors. */
export type Job = EmbedJob | DecodeJob;

/** An `embed` is timed once it is warm. A `start` is timed from the model's bytes in memory. */
export interface EmbedJob {
  kind: "embed" | "start";
  folder: string;
  /** Rows of one length, so that peers need no mask. */
  ids: number[][];
}

/** A `decode` times `steps` greedy tokens after a prompt that is in the cache. A `chat` watches memory. */
export interface DecodeJob {
  kind: "decode" | "chat";
  folder: string;
  ids: number[];
  steps: number;
}

export interface Memory {
  /** The weights and the KV cache. */
  neededBytes: number;
  peakBytes: number;
  /** The most that live and pooled bytes came to, as seen after loading and after each token. */
  heldBytes: number;
}

export interface Output {
  /** The embeddings, or the tokens. */
  values: number[];
  /** Those of the first step, from a contender that shows them. */
  logits?: number[];
  memory?: Memory;
}

/** Each job of a run reads its result back. */
export interface Trial extends Repeatable {
  /** What the last run produced. Not timed. */
  output(): Output | Promise<Output>;
  /** Where the time goes, as text. */
  profile?(): Promise<string>;
  dispose?(): Promise<void>;
}

/** Gives the plainest way first. */
export type Engine = (job: Job) => Ways<Trial>;

export type Open = (setting: Setting & { software: boolean }) => Promise<Engine>;

export type Success = Timing & { output: Output; profile?: string };

export interface Session extends Opens {
  ways(job: Job): Promise<string[]>;
  /** Makes a way ready, and runs it once so that it compiles. */
  prepare(job: Job, way: string): Promise<void>;
  /** Warms up and times what was prepared. */
  measure(budgetMs: number, profile: boolean): Promise<Outcomes<Success>>;
  /** Times one run, with no warm-up. */
  once(job: Job, way: string, profile: boolean): Promise<Success>;
}

export interface RowResult {
  id: string;
  job: Job;
  entrants: Finisher<Success>[];
  /** The title of the contender whose output the others were checked against, if any ran. */
  reference?: string;
}
