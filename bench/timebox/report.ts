// Turns a time-boxed suite's results into Markdown: the figures, the targets, and whatever failed.
import { adapterNote, digits, table, targetsTable, type Verdict } from "../markdown.js";
import { bestPeer } from "./targets.js";
import type { Definition, Entrant, RowResult, Score } from "./types.js";

/** A row's result, with its definition and each entrant's best. */
function scored({ rows, contenders }: Definition<unknown>, result: RowResult) {
  const row = rows.find(({ id }) => id === result.id)!;
  const work = row.work(result.adapter.software);
  const scores = result.entrants.flatMap(({ outcomes, ...entrant }): Score[] =>
    Object.entries(outcomes)
      .flatMap(([way, outcome]) => ("error" in outcome ? [] : [{ way, ms: outcome.medianMs }]))
      .sort((a, b) => a.ms - b.ms)
      .slice(0, 1)
      .map((best) => ({
        ...entrant,
        ...best,
        role: contenders[entrant.contender].role,
        figure: work.unit.from(best.ms),
      })),
  );
  return { ...result, targets: row.targets, work, scores };
}

function qualified(name: string, { maxBatch }: Entrant): string {
  return maxBatch === undefined ? name : `${name}, maxBatch ${maxBatch}`;
}

export function judge(definition: Definition<unknown>, results: RowResult[]): Verdict[] {
  const rows = results.map((result) => scored(definition, result));
  return rows.flatMap(({ id, targets, scores }) =>
    scores
      .filter(({ role }) => role === "ours")
      .flatMap((ours) =>
        targets.flatMap((target) => {
          const needed = rows
            .find((other) => other.id === target.needs?.row)
            ?.scores.find(({ contender }) => contender === target.needs?.contender);
          const verdict = target.judge(ours, scores, needed);
          if (!verdict) return [];
          const found = verdict.found ?? `${verdict.ratio.toFixed(2)}×`;
          return { row: qualified(id, ours), goal: target.goal, found, pass: verdict.pass };
        }),
      ),
  );
}

export function markdown(definition: Definition<unknown>, results: RowResult[]): string {
  if (results.length === 0) return "Nothing was measured.";
  const title = (entrant: Entrant) => qualified(definition.contenders[entrant.contender].title, entrant);
  const rows = results.map((result) => scored(definition, result));
  const everyone = results.flatMap(({ entrants }) => entrants);
  const inOrder = Object.keys(definition.contenders).flatMap((name) =>
    everyone.filter(({ contender }) => contender === name),
  );
  const columns = [...new Set(inOrder.map(title))];

  const body = rows.map(({ id, work, entrants, scores }) => {
    const cells = columns.map((column) => {
      const score = scores.find((other) => title(other) === column);
      if (score) return digits(score.figure);
      const outcomes = entrants.find((other) => title(other) === column)?.outcomes ?? {};
      return Object.keys(outcomes).length > 0 ? "**failed**" : "";
    });
    const peer = bestPeer(scores);
    const ours = scores.filter(({ role }) => role === "ours");
    const speedUps = peer ? ours.map(({ ms }) => `${digits(peer.ms / ms)}×`).join(", ") : "";
    return [id, work.title, work.unit.name, ...cells, peer ? `${title(peer)}, ${peer.way}` : "", speedUps];
  });
  const failures = rows.flatMap(({ id, entrants }) =>
    entrants.flatMap((entrant) =>
      Object.entries(entrant.outcomes).flatMap(([way, outcome]) =>
        "error" in outcome ? `**${id} failed** for ${title(entrant)} (${way}): ${outcome.error}` : [],
      ),
    ),
  );
  return [
    adapterNote(results[0].adapter),
    table(["Row", "Work", "Unit", ...columns, "Best peer", "Speed vs best peer"], body),
    targetsTable(judge(definition, results)),
    ...failures,
  ].join("\n\n");
}
