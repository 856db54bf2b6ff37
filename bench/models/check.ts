// Checks every way's output against a peer's, and turns those that differ into errors.
import { failure, WrongResult } from "../harness/outcomes.js";
import type { Job, Output, RowResult } from "./types.js";

const EMBEDDING_TOLERANCE = 1e-4;
/** Of the logits' norm. Rounding to bf16 in every layer costs a few hundredths; unrelated logits are 1.4 apart. */
const LOGIT_TOLERANCE = 0.15;

export class Checker {
  /** By ids, so that a row which PyTorch sits out can use its answer from another. */
  readonly #references = new Map<string, { title: string; output: Output }>();

  check(id: string, job: Job, entrants: RowResult["entrants"]): RowResult {
    const key = JSON.stringify(job.ids);
    const [candidate] = entrants
      .filter(({ role }) => role !== "ours")
      .toReversed()
      .flatMap(({ title, outcomes }) =>
        // Only the plainest way will do: another may be of lower precision.
        Object.values(outcomes)
          .slice(0, 1)
          .flatMap((outcome) => ("error" in outcome ? [] : { title, output: outcome.output })),
      );
    const reference = this.#references.get(key) ?? candidate;
    if (!reference) return { id, job, entrants };
    this.#references.set(key, reference);

    for (const { outcomes } of entrants) {
      for (const [way, outcome] of Object.entries(outcomes)) {
        const error = "error" in outcome ? undefined : difference(job, outcome.output, reference.output);
        if (error) outcomes[way] = failure(new WrongResult(error));
      }
    }
    return { id, job, entrants, reference: reference.title };
  }
}

export function difference({ kind }: Job, found: Output, expected: Output): string | undefined {
  if (found.values.length !== expected.values.length) {
    return `it gave ${found.values.length} values, not ${expected.values.length}`;
  }
  // bf16 may fairly choose another token where two are close, and then all that follow differ.
  if (found.logits && expected.logits) return logitsDifference(found.logits, expected.logits);
  const worst = subtract(found.values, expected.values).reduce((most, x) => Math.max(most, Math.abs(x)), 0);
  if (kind === "decode") {
    return worst === 0 ? undefined : `it chose tokens ${found.values.join()}, not ${expected.values.join()}`;
  }
  return worst <= EMBEDDING_TOLERANCE ? undefined : `its embeddings are off by up to ${worst}`;
}

export function logitsDifference(found: number[], expected: number[]): string | undefined {
  const error = norm(subtract(found, expected)) / norm(expected);
  return error <= LOGIT_TOLERANCE ? undefined : `its logits are off by ${error} of their norm`;
}

const subtract = (a: number[], b: number[]) => a.map((value, i) => value - b[i]);
const norm = (values: number[]) => Math.sqrt(values.reduce((sum, value) => sum + value * value, 0));
