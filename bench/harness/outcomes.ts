// How a contender's ways end on a row, and which of them counts.
import type { Timing } from "./measure.js";
import type { Entrant } from "./types.js";

export interface Failure {
  error: string;
  /** It ran, and computed something else. */
  wrong?: true;
}

/** By way: a timing whose result was right, or a failure. */
export type Outcomes<Success extends Timing = Timing> = Record<string, Success | Failure>;

/** An entrant, with what it made of one row. */
export type Finisher<Success extends Timing = Timing> = Entrant & { outcomes: Outcomes<Success> };

/** What a check throws. */
export class WrongResult extends Error {
  constructor(difference: string) {
    super(`Wrong result: ${difference}.`);
  }
}

export function failure(error: unknown): Failure {
  if (error instanceof WrongResult) return { error: error.message, wrong: true };
  return { error: error instanceof Error ? error.message : String(error) };
}

export function failures(outcomes: Outcomes): (Failure & { way: string })[] {
  return Object.entries(outcomes).flatMap(([way, outcome]) =>
    "error" in outcome ? { way, ...outcome } : [],
  );
}

export function fastest<Success extends Timing>(
  outcomes: Outcomes<Success>,
): (Success & { way: string }) | undefined {
  return Object.entries(outcomes)
    .flatMap(([way, outcome]) => ("error" in outcome ? [] : [{ way, ...outcome }]))
    .sort((a, b) => a.medianMs - b.medianMs)[0];
}

/** Throws the first failure, if there is one. */
export function fastestOfFaultless<Success extends Timing>(outcomes: Outcomes<Success>): Success {
  const [[fault], best] = [failures(outcomes), fastest(outcomes)];
  if (fault || !best) throw new Error(fault?.error ?? "It has no way to do this row.");
  return best;
}

/** The word for an entrant that has no figure. Undefined if it sat the row out. */
export function whyNoFigure(outcomes: Outcomes): "wrong" | "failed" | undefined {
  const all = failures(outcomes);
  if (all.length === 0) return undefined;
  return all.some(({ wrong }) => wrong) ? "wrong" : "failed";
}
