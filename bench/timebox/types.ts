// What a time-boxed suite, its contenders and their harness agree on. `Job` is the suite's description of work.
import type { Adapter } from "../types.js";

/** A job made ready: its inputs are on the GPU. */
export interface Trial {
  /** Does the job `count` times, then waits for the GPU. One that works in another process gives its own ms. */
  run(count: number): Promise<number | void>;
  /** What the last run produced. Not timed. */
  result(): Promise<Float32Array>;
  dispose(): void | Promise<void>;
  /** One job takes seconds, and the trial has warmed itself up. It is run twice, and the faster counts. */
  slow?: boolean;
}

/** A contender's ways to do a job, by name. The fastest right one counts. With none, it sits the row out. */
export type Ways = Record<string, () => Trial | Promise<Trial>>;

export type Engine<Job> = { ways(job: Job): Ways };

export interface Setting {
  gpu: GPU;
  /** For Sluice; undefined takes its default. */
  maxBatch?: number;
}

export interface Contender<Job> {
  title: string;
  /** Only peers compete. A yardstick shows what the hardware can do. */
  role: "ours" | "peer" | "yardstick";
  /** Loaded on demand, so that no process holds another contender's code. */
  load(): Promise<{ open(setting: Setting): Promise<Engine<Job>> }>;
}

export interface Work<Job> {
  title: string;
  unit: { name: string; from(ms: number): number };
  job(): Job;
  /** Throws unless the output is right. */
  check(job: Job, output: Float32Array): void;
}

export interface Row<Job> {
  id: string;
  /** Smaller on a software adapter. */
  work(software: boolean): Work<Job>;
  /** For work that is bound by the CPU, whose compilers need longer than the GPU to reach full speed. */
  warmUpMs?: number;
  targets: Target[];
}

export interface Definition<Job> {
  name: string;
  rows: Row<Job>[];
  contenders: Record<string, Contender<Job>>;
}

export interface Timing {
  /** How many times each sample did the job. */
  count: number;
  /** For one job, like the median. */
  samplesMs: number[];
  medianMs: number;
}

/** How each of a contender's ways ended: with a timing whose result was right, or with an error. */
export type Outcomes = Record<string, Timing | { error: string }>;

/** One column of the table: a contender, or Sluice with one `maxBatch` of a sweep. */
export interface Entrant {
  contender: string;
  maxBatch?: number;
}

export interface RowResult {
  id: string;
  adapter: Adapter;
  entrants: (Entrant & { outcomes: Outcomes })[];
}

/** A contender's best on a row. `figure` is in the row's unit. */
export interface Score extends Entrant {
  role: Contender<unknown>["role"];
  way: string;
  ms: number;
  figure: number;
}

export interface Target {
  goal: string;
  /** A figure from another row, which is measured even if that row was not chosen. */
  needs?: { row: string; contender: string };
  /** Undefined when what it compares with was not run. `found` is shown in place of the ratio. */
  judge(
    ours: Score,
    row: Score[],
    needed?: Score,
  ): { ratio: number; found?: string; pass: boolean } | undefined;
}

/** A contender's process. For each row it is asked to prepare, measure and finish, in that order. */
export interface Session {
  open(suite: string, entrant: Entrant): Promise<Adapter>;
  prepare(row: string): Promise<void>;
  measure(budgetMs: number): Promise<void>;
  finish(): Promise<Outcomes>;
}
