// What every suite, its contenders and the harness agree on.
import type { Side } from "../against/types.js";

/** What the machine offers beyond a bare Node. */
export interface Machine {
  env?: NodeJS.ProcessEnv;
  hasChromium: boolean;
}

export interface Options {
  rounds: number;
  budgetMs: number;
  maxBatches: (number | undefined)[];
  dawnFlags: string[];
  /** Whether contenders run in Chromium on the GPU, and whether a software adapter will do for that. */
  chromium: boolean;
  software: boolean;
  profile: boolean;
  /** The JSON files of earlier runs. */
  reuse: string[];
}

export interface Suite {
  name: string;
  rows: string[];
  contenders: string[];
  needsNode?: boolean;
  /** Calls `save` after every row, so that a run that is cut short keeps what it has measured. */
  run(
    choice: { rows: string[]; contenders: string[] },
    options: Options,
    machine: Machine,
    save: (measured: object) => void,
  ): Promise<{ markdown: string; failed: boolean }>;
  /** Sluice alone, for a comparison with another build. */
  side(options: Options, machine: Machine): Side;
}

export interface Adapter {
  name: string;
  software: boolean;
}

/** Only peers compete with ours. A yardstick shows what the hardware can do. */
export type Role = "ours" | "peer" | "yardstick";

/** By name. Each is loaded on demand, so that no process holds another contender's code. */
export type Contenders<Module> = Record<
  string,
  { title: string; role: Role; needsNode?: boolean; load(): Promise<Module> }
>;

/** One column of a table: a contender, or Sluice with one `maxBatch` of a sweep. Plain data, as it crosses processes. */
export interface Entrant {
  contender: string;
  title: string;
  role: Role;
  needsNode?: boolean;
  maxBatch?: number;
}

/** What a contender is opened with. */
export interface Setting {
  gpu: GPU;
  /** For Sluice; undefined takes its default. */
  maxBatch?: number;
}

/** A contender's ways to do a job, by name. The fastest right one counts. With none, it sits the row out. */
export type Ways<Trial> = Record<string, () => Trial | Promise<Trial>>;
