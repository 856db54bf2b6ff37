// What the runtime suite, its contenders and their processes agree on.
import type { Remote } from "../harness/remote.js";
import type { Clock } from "../harness/timing.js";
import type { Adapter, Entrant, Setting } from "../harness/types.js";

export type Words = Uint32Array<ArrayBuffer>;

/** Levels that should not climb, such as bytes held, by name. */
export type Gauges = Record<string, number>;

/** One contender's way to do one row's work. */
export interface Trial {
  /** Takes a fresh input, and leaves the GPU idle. Not timed. */
  load(input: Words): void | Promise<void>;
  /** Does the work and waits for its end. Every call, the flush included, is made before the first await. */
  run(): Promise<unknown>;
  /** What the last run produced. Not timed. */
  result(): Words | Promise<Words>;
  gauges?(): Gauges | Promise<Gauges>;
}

export interface RowSetting extends Setting {
  size: number;
  clock: Clock;
}

/** A contender's trials, by the names that rows ask for. It sits out the rows it has no trial for. */
export type Trials = Record<string, ((setting: RowSetting) => Promise<Trial>) | undefined>;

/** The inputs of some work, and its right answer as the CPU computes it. */
export interface Workload {
  inputWords(size: number): number;
  expected(input: Words, size: number): Words;
}

export interface Row {
  id: string;
  title(size: number): string;
  trial: string;
  workload: Workload;
  /** The second size is for software adapters. */
  sizes: [real: number, rehearsal: number];
  unit: { name: string; from(ms: number, size: number): number };
  /** Default: as the command line chooses. */
  host?: "node" | "chromium";
  /** Default: wall. */
  clock?: Clock;
  /** For a row that is one long run rather than alternating rounds. */
  laps?: number;
}

/** One entrant's figures on one row. */
export interface Score extends Entrant {
  samplesMs: number[];
  medianMs: number;
  /** Before the first run, then after each sample. */
  gauges: Gauges[];
}

export interface RowResult {
  id: string;
  size: number;
  adapter: Adapter;
  scores: Score[];
  errors: string[];
}

/** How to start a session in each host that this machine has. */
export type Hosts = Partial<Record<"chosen" | "node" | "chromium", () => Remote<Session>>>;

/** One entrant on one row, in a process of its own. */
export interface Session {
  /** Undefined if the contender has no trial for the row. */
  start(
    row: string,
    entrant: Entrant,
  ): Promise<{ size: number; adapter: Adapter; gauges?: Gauges } | undefined>;
  sample(): Promise<{ ms: number; gauges?: Gauges }>;
}
