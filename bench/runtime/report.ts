// Turns the runtime suite's results into Markdown: a table of figures, then one of the levels that were watched.
import { qualified } from "../harness/entrants.js";
import { adapterNote, digits, table } from "../harness/markdown.js";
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

/** A leak doubles its peak from the first half of a run to the second. A bounded cache only wobbles. */
function levels(results: RowResult[]): string[] {
  const body = lines(results).flatMap(({ ours, name }) =>
    Object.keys(ours?.gauges[0] ?? {}).map((gauge) => {
      const all = ours!.gauges.map((sample) => sample[gauge]);
      const middle = all.length >> 1;
      const found = [all[0], Math.max(...all.slice(0, middle)), Math.max(...all.slice(middle))];
      return [name, gauge, ...found.map((level) => level.toLocaleString("en"))];
    }),
  );
  const head = ["Row", "Level", "At the start", "First half's peak", "Second half's peak"];
  return body.length > 0 ? [table(head, body)] : [];
}

export function markdown(results: RowResult[]): string {
  const errors = results.flatMap(({ id, errors }) => errors.map((error) => `**${id} failed** for ${error}`));
  const adapters = results
    .filter(({ scores }) => scores.length > 0)
    .map(({ adapter }) => adapterNote(adapter));
  return [...new Set(adapters), figures(results), ...levels(results), ...errors].join("\n\n");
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
