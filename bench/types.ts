// What suites, contenders and the harness agree on.
import type { Page } from "playwright-core";

/** What a checkout can offer beyond a bare Node. */
export interface Machine {
  env?: NodeJS.ProcessEnv;
  /** Opens a page, in a browser of its own, whose origin serves the browser bundle. */
  openPage?: () => Promise<Page>;
}

export interface Options {
  rounds: number;
  budgetMs: number;
  maxBatches: (number | undefined)[];
  dawnFlags: string[];
  profile: boolean;
}

export interface Suite {
  name: string;
  rows: string[];
  contenders: string[];
  /** Calls `save` after every row, so that a run that is cut short keeps what it has measured. */
  run(
    choice: { rows: string[]; contenders: string[] },
    options: Options,
    machine: Machine,
    save: (measured: object) => void,
  ): Promise<{ markdown: string; failed: boolean }>;
}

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

export interface Setting {
  gpu: GPU;
  size: number;
  clock: Clock;
  /** For Sluice; undefined takes its default. */
  maxBatch?: number;
}

/** A contender's trials, by the names that rows ask for. It sits out the rows it has no trial for. */
export type Contender = Record<string, ((setting: Setting) => Promise<Trial>) | undefined>;

/** "wall" runs to the end of the final wait; "calls" only until the thread is free again. */
export type Clock = "wall" | "calls";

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
  /** Default: Node. */
  host?: "chromium";
  /** Default: wall. */
  clock?: Clock;
  /** For a row that is one long run rather than alternating rounds. */
  laps?: number;
  targets: Target[];
}

/** One contender's figures on one row. */
export interface Score {
  contender: string;
  maxBatch?: number;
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

export interface Adapter {
  name: string;
  software: boolean;
}

export interface Target {
  goal: string;
  /** Undefined when something that it compares with was not run. */
  judge(ours: Score, row: RowResult, all: RowResult[]): { found: string; pass: boolean } | undefined;
}

/** A row, and who is to run it. Plain data, since it crosses into another process. */
export interface Entry {
  row: string;
  contender: string;
  maxBatch?: number;
}

/** An entry that is ready to be timed. */
export interface Session {
  /** Undefined if the contender has no trial for the row. */
  start(entry: Entry): Promise<{ size: number; adapter: Adapter; gauges?: Gauges } | undefined>;
  sample(): Promise<{ ms: number; gauges?: Gauges }>;
}

/** A session in a process of its own. */
export interface RemoteSession extends Session {
  close(): Promise<void>;
}
