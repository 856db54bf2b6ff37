// Turns the comparison of two builds into Markdown: a ratio for each row, and the rows that have fallen behind.
import { adapterNote, digits, table } from "../harness/markdown.js";
import { median } from "../harness/timing.js";
import type { Comparison } from "./types.js";

const TOLERATED_PERCENT = 5;

export function ratios({ passes }: Comparison): number[] {
  return passes.map(({ ours, theirs }) => ours.value / theirs.value);
}

export function markdown(comparisons: Comparison[]): string {
  const body = comparisons.map((comparison) => {
    const { row, passes, error } = comparison;
    if (error || passes.length === 0) return [row, "", "", "", error ? "**failed**" : "cannot run here", ""];
    const figure = (side: "ours" | "theirs") => digits(median(passes.map((pass) => pass[side].value)));
    const each = ratios(comparison);
    const shown = each.map((ratio) => ratio.toFixed(3)).join(" ");
    return [row, passes[0].ours.unit, figure("ours"), figure("theirs"), median(each).toFixed(3), shown];
  });
  const errors = comparisons.flatMap(({ row, error }) => (error ? `**${row} failed:** ${error}` : []));
  const adapters = comparisons.flatMap(({ passes }) => passes.map(({ adapter }) => adapterNote(adapter)));
  return [
    ...new Set(adapters),
    table(["Row", "Unit", "This build", "The other", "Ratio", "In each pass"], body),
    ...errors,
  ].join("\n\n");
}

export function summary(comparisons: Comparison[]): string {
  const list = (found: Comparison[]) => found.map(({ row }) => row).join(" ") || "none";
  const measured = comparisons.filter(({ error, passes }) => !error && passes.length > 0);
  const behind = measured.filter((each) => median(ratios(each)) > 1 + TOLERATED_PERCENT / 100);
  const missing = comparisons.filter((each) => !measured.includes(each));
  return `More than ${TOLERATED_PERCENT}% over the other build: ${list(behind)}\nNot measured: ${list(missing)}`;
}
