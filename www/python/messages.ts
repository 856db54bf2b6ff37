// What the Python page and its worker say to each other.
import type { Spell } from "../profiler/spells.js";

export interface Printed {
  text: string;
  stream: "stdout" | "stderr";
}

export interface Outcome {
  /** Whether the program ended with no exception. */
  succeeded: boolean;
  ms: number;
  dispatches: number;
  submits: number;
}

export type ToWorker =
  { kind: "run"; program: string; canvas: OffscreenCanvas } | { kind: "profile"; on: boolean };

/** After "broken", the worker is of no more use. */
export type FromWorker =
  | { kind: "ready" }
  | { kind: "printed"; pieces: Printed[] }
  | { kind: "spell"; spell: Spell | Error }
  | { kind: "ended"; outcome: Outcome }
  | { kind: "broken"; why: string };

/** How much of a run's output the page holds. */
export const MOST_OUTPUT = { lines: 2000, characters: 200_000 };
