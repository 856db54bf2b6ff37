// Turns a time-boxed suite's results into Markdown: the figures, and whatever failed.
import { adapterNote, digits, failureNotes, noFigure, table } from "../harness/markdown.js";
import { bestPeer, scored } from "./scores.js";
import type { Definition, RowResult } from "./types.js";

export function figuresTable(definition: Definition<unknown>, results: RowResult[]): string {
  const everyone = results.flatMap(({ entrants }) => entrants);
  const inOrder = Object.keys(definition.contenders).flatMap((name) =>
    everyone.filter(({ contender }) => contender === name),
  );
  const columns = [...new Set(inOrder.map(({ title }) => title))];

  const body = results.map((result) => {
    const { id, work, entrants, scores } = scored(definition, result);
    const cells = columns.map((column) => {
      const score = scores.find(({ title }) => title === column);
      if (score) return digits(score.figure);
      return noFigure(entrants.find(({ title }) => title === column)?.outcomes ?? {});
    });
    const peer = bestPeer(scores);
    const ours = scores.filter(({ role }) => role === "ours");
    const speedUps = peer ? ours.map(({ ms }) => `${digits(peer.ms / ms)}×`).join(", ") : "";
    return [id, work.title, work.unit.name, ...cells, peer ? `${peer.title}, ${peer.way}` : "", speedUps];
  });
  return table(["Row", "Work", "Unit", ...columns, "Best peer", "Speed vs best peer"], body);
}

export function markdown(definition: Definition<unknown>, results: RowResult[]): string {
  return [adapterNote(results[0].adapter), figuresTable(definition, results), ...failureNotes(results)].join(
    "\n\n",
  );
}
