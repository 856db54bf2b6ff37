// Turns the sweep's results into Markdown: the worst rows first, then every loss and the geometric means.
import { adapterNote, digits, failureNotes, noFigure, table } from "../harness/markdown.js";
import { failures, fastest } from "../harness/outcomes.js";
import { bestPeer, scored } from "../timebox/scores.js";
import type { RowResult } from "../timebox/types.js";
import { sweepRows } from "./rows.js";
import { sweepSuite } from "./suite.js";

/** Eager CUDA is mostly hand-tuned native code, so only a row that is this many times slower counts as lost. */
const FAR_BEHIND = 2.5;

const times = (ratio?: number) => (ratio === undefined ? "" : `${ratio.toFixed(2)}×`);

/** Ratios are Sluice's time over the other's. */
function compared(result: RowResult) {
  const { id, work, entrants, scores } = scored(sweepSuite, result);
  const ours = scores.find(({ role }) => role === "ours");
  const over = (other?: { ms: number }) => ours && other && ours.ms / other.ms;
  const peer = bestPeer(scores);
  const [overCuda, overPeer] = [over(scores.find(({ contender }) => contender === "torch")), over(peer)];
  const { half, rival } = sweepRows.find((row) => row.id === id)!;
  const badness = ours ? Math.max(overCuda ?? 0, overPeer ?? 0) : Number.MAX_VALUE;
  return { id, work, entrants, half, rival, ours, peer, overCuda, overPeer, badness };
}

type Compared = ReturnType<typeof compared>;

function figures(rows: Compared[]): string {
  const columns = [...new Set(rows.flatMap(({ entrants }) => entrants.map(({ title }) => title)))];
  const body = rows.map(({ id, work, entrants, ours, overCuda, overPeer }) => {
    const cells = columns.map((column) => {
      const outcomes = entrants.find(({ title }) => title === column)?.outcomes;
      const best = outcomes && fastest(outcomes);
      return best ? digits(best.medianMs * 1000) : outcomes ? noFigure(outcomes) || "cannot" : "";
    });
    const rate = ours ? `${digits(ours.figure)} ${work.unit.name}` : "";
    return [id, work.title, times(overCuda), times(overPeer), rate, ...cells];
  });
  return table(["Row", "Shapes", "Over CUDA", "Over best peer", "Sluice's rate", ...columns], body);
}

/** A way that fails is of no interest where the peer has another. */
function peersFailures(rows: Compared[]): string[] {
  return rows.flatMap(({ id, entrants }) =>
    entrants.flatMap(({ title, role, outcomes }) => {
      const [first] = failures(outcomes);
      if (role === "ours" || !first || fastest(outcomes)) return [];
      return `- ${title} failed ${id}: ${first.error.replaceAll(/\s+/g, " ").slice(0, 160)}`;
    }),
  );
}

function losses(heading: string, limit: number, found: [name: string, ratio?: number][]): string[] {
  const ratios = found.flatMap(([name, ratio]) => (ratio === undefined ? [] : { name, ratio }));
  const lost = ratios.filter(({ ratio }) => ratio > limit).sort((a, b) => b.ratio - a.ratio);
  const list = lost.map(({ name, ratio }) => `${name} ${times(ratio)}`).join(", ");
  return ratios.length === 0 ? [] : [`**${heading}, ${lost.length} of ${ratios.length}:** ${list || "none"}`];
}

function geometricMean(
  rows: Compared[],
  kind: string,
  other: string,
  key: "overCuda" | "overPeer",
): string[] {
  const ratios = rows.flatMap((row) => row[key] ?? []);
  const mean = Math.exp(ratios.reduce((sum, ratio) => sum + Math.log(ratio), 0) / ratios.length);
  return ratios.length === 0
    ? []
    : [`**Geometric mean of ${ratios.length} ${kind} rows:** ${times(mean)} ${other} time`];
}

export function markdown(results: RowResult[]): string {
  const rows = results.map(compared).sort((a, b) => b.badness - a.badness);
  const overRival = ({ ours, rival }: Compared) => {
    const theirs = rows.find(({ id }) => id === rival)?.ours;
    return ours && theirs && ours.ms / theirs.ms;
  };
  const oursAlone = rows.map(({ id, entrants }) => ({
    id,
    entrants: entrants.filter(({ role }) => role === "ours"),
  }));
  const kinds = { half: rows.filter(({ half }) => half), float32: rows.filter(({ half }) => !half) };
  return [
    adapterNote(results[0].adapter),
    "Times are in µs. Ratios are Sluice's time over the other's, and the worst is first.",
    figures(rows),
    peersFailures(rows).join("\n"),
    ...failureNotes(oursAlone),
    ...losses(
      "Behind a browser peer",
      1,
      rows.map(({ id, peer, overPeer }) => [`${id} (${peer?.title})`, overPeer]),
    ),
    ...losses(
      `Over ${FAR_BEHIND}× CUDA`,
      FAR_BEHIND,
      rows.map(({ id, overCuda }) => [id, overCuda]),
    ),
    ...losses(
      "Behind Sluice's own matmul and softmax, or float32",
      1,
      rows.map((row) => [row.id, overRival(row)]),
    ),
    ...Object.entries(kinds).flatMap(([kind, some]) => [
      ...geometricMean(some, kind, "the best peer's", "overPeer"),
      ...geometricMean(some, kind, "CUDA's", "overCuda"),
    ]),
  ]
    .filter(Boolean)
    .join("\n\n");
}
