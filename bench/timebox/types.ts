// What a time-boxed suite, its contenders and their harness agree on. `Job` is the suite's description of work.
import type { Repeatable } from "../harness/measure.js";
import type { Finisher, Outcomes } from "../harness/outcomes.js";
import type { Opens } from "../harness/runner.js";
import type { Adapter, Contenders, Entrant, Setting, Ways } from "../harness/types.js";

/** A job made ready: its inputs are on the GPU. */
export interface Trial extends Repeatable {
  /** What the last run produced. Not timed. */
  result(): Promise<ArrayLike<number>>;
  /** It rounds its sums or its result to a half type. */
  inHalves?: boolean;
  dispose(): void | Promise<void>;
}

export type Engine<Job> = { ways(job: Job): Ways<Trial> };

export interface Work<Job> {
  title: string;
  unit: { name: string; from(ms: number): number };
  job(): Job;
  /** Throws unless the output is right. */
  check(job: Job, output: ArrayLike<number>, inHalves?: boolean): void;
}

export interface Row<Job> {
  id: string;
  /** Smaller on a software adapter. */
  work(software: boolean): Work<Job>;
  /** For work that is bound by the CPU, whose compilers need longer than the GPU to reach full speed. */
  warmUpMs?: number;
}

export interface Definition<Job> {
  name: string;
  rows: Row<Job>[];
  contenders: Contenders<{ open(setting: Setting): Promise<Engine<Job>> }>;
  needsNode?: boolean;
  /** How long a contender may take over one step, where the usual is too short. */
  patienceMs?: number;
  /** Those that its contenders read. */
  folders?: string[];
  /** The part of the usual budget that a row gets, in a suite of many. */
  budgetShare?: number;
}

export interface RowResult {
  id: string;
  adapter: Adapter;
  entrants: Finisher[];
}

/** A contender's best on a row. `figure` is in the row's unit. */
export interface Score extends Entrant {
  way: string;
  ms: number;
  figure: number;
}

/** A contender's process. For each row it is asked to prepare, to measure once a round, and to finish. */
export interface Session extends Opens {
  prepare(row: string): Promise<void>;
  measure(budgetMs: number): Promise<void>;
  finish(): Promise<Outcomes>;
}
