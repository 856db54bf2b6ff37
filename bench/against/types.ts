// What a suite offers so that two builds of the package can be compared on its rows.
import type { Adapter } from "../harness/types.js";

/** Less is better. */
export interface Cost {
  value: number;
  unit: "ms" | "MB";
}

/** One build, in processes of its own. For each row it is asked to prepare, to take turns, and to finish. */
export interface Side<Result extends Cost = Cost> {
  /** Undefined if this machine cannot run the row. */
  prepare(row: string): Promise<Adapter | undefined>;
  /** Times the row for a short while. */
  turn(): Promise<void>;
  /** Rejects if a result was wrong. */
  finish(): Promise<Result>;
  /** Throws if the two builds' outputs differ. For rows that have no reference of their own. */
  compare?(ours: Result, theirs: Result): void;
  /** Ends its processes. The next row starts new ones. */
  close(): Promise<void>;
}

export interface Comparison {
  row: string;
  /** Each from a fresh pair of processes. */
  passes: { adapter: Adapter; ours: Cost; theirs: Cost }[];
  error?: string;
}
