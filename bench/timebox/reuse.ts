// Fills a run in with the figures of a saved one, so that tuning Sluice need not wait for the others.
import { readFileSync } from "node:fs";
import type { RowResult } from "./types.js";

export function readSaved(file: string, suite: string): RowResult[] {
  const saved = JSON.parse(readFileSync(file, "utf8")) as {
    suites?: Record<string, { results?: RowResult[] }>;
  };
  const results = saved.suites?.[suite]?.results;
  if (!results) throw new Error(`${file} has no results of the suite "${suite}".`);
  return results;
}

/** Adds the contenders that did not run. Where Sluice ran again, its saved figure is added as "before". */
export function filledIn(result: RowResult, saved: RowResult[]): RowResult {
  const { id, adapter } = result;
  const entrants = [...result.entrants];
  const has = (name: string) => entrants.some(({ contender }) => contender === name);
  // A software adapter's rows are smaller.
  const same = saved.filter((other) => other.id === id && other.adapter.software === adapter.software);
  for (const earlier of same.flatMap((other) => other.entrants)) {
    const isRepeat = earlier.role === "ours" && has(earlier.contender);
    const entrant = isRepeat
      ? { ...earlier, contender: "before", title: "Before", role: "yardstick" as const }
      : earlier;
    if (!has(entrant.contender)) entrants.push(entrant);
  }
  return { id, adapter, entrants };
}

export function reuseNote(file: string, saved: RowResult[]): string {
  return `Contenders that did not run are from ${file}, measured on ${saved[0]?.adapter.name}.`;
}
