// Finds each entrant's best on a row, and the best of the peers.
import { fastest } from "../harness/outcomes.js";
import type { Definition, RowResult, Score } from "./types.js";

/** A row's result, with its definition and each entrant's best. */
export function scored({ rows }: Definition<unknown>, result: RowResult) {
  const row = rows.find(({ id }) => id === result.id)!;
  const work = row.work(result.adapter.software);
  const scores = result.entrants.flatMap(({ outcomes, ...entrant }): Score[] => {
    const best = fastest(outcomes);
    if (!best) return [];
    return [{ ...entrant, way: best.way, ms: best.medianMs, figure: work.unit.from(best.medianMs) }];
  });
  return { ...result, work, scores };
}

export function bestPeer(row: Score[]): Score | undefined {
  return row.filter(({ role }) => role === "peer").sort((a, b) => a.ms - b.ms)[0];
}
