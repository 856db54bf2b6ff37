// Turns the runtime suite's results into Markdown: a table of figures, then a table of targets.
import { qualified } from "../harness/entrants.js";
import { adapterNote, digits, table, targetsTable, type Verdict } from "../harness/markdown.js";
import { contenders } from "./contenders/index.js";
import { rows } from "./rows.js";
import type { Row, RowResult, Score } from "./types.js";

/** A line for each row, and for each `maxBatch` of a sweep. */
function lines(results: RowResult[]): { row: Row; result: RowResult; ours?: Score; name: string }[] {
  return results.flatMap((result) => {
    const row = rows.find(({ id }) => id === result.id)!;
    const scores = result.scores.filter(({ role }) => role === "ours");
    if (scores.length === 0) return result.scores.length > 0 ? [{ row, result, name: row.id }] : [];
    return scores.map((ours) => ({ row, result, ours, name: qualified(row.id, ours) }));
  });
}

export function judge(results: RowResult[]): Verdict[] {
  return lines(results).flatMap(({ row, result, ours, name }) =>
    row.targets.flatMap((target) => {
      const verdict = ours && target.judge(ours, result, results);
      return verdict ? [{ row: name, goal: target.goal, ...verdict }] : [];
    }),
  );
}

export function markdown(results: RowResult[]): string {
  const errors = results.flatMap(({ id, errors }) => errors.map((error) => `**${id} failed** for ${error}`));
  const adapters = results
    .filter(({ scores }) => scores.length > 0)
    .map(({ adapter }) => adapterNote(adapter));
  const targets = targetsTable(judge(results));
  return [...new Set(adapters), figures(results), targets, ...errors].join("\n\n");
}

function figures(results: RowResult[]): string {
  const present = new Set(results.flatMap(({ scores }) => scores.map(({ contender }) => contender)));
  const peers = Object.keys(contenders).filter(
    (name) => contenders[name].role !== "ours" && present.has(name),
  );
  const titles = peers.map((name) => contenders[name].title);
  const body = lines(results).map(({ row, result, ours, name }) => {
    const theirs = peers.map((peer) => result.scores.find(({ contender }) => contender === peer));
    const figure = (score?: Score) => (score ? digits(row.unit.from(score.medianMs, result.size)) : "");
    const speedUp = (score?: Score) => (score && ours ? `${digits(score.medianMs / ours.medianMs)}×` : "");
    return [
      name,
      row.title(result.size),
      row.unit.name,
      figure(ours),
      ...theirs.map(figure),
      ...theirs.map(speedUp),
    ];
  });
  const head = [
    "Row",
    "Work",
    "Unit",
    contenders.sluice.title,
    ...titles,
    ...titles.map((title) => `Speed vs ${title}`),
  ];
  return table(head, body);
}
