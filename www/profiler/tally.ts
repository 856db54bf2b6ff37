// Adds profiles up, and shows the sum as the rows of a table.
import { create } from "../shell/dom.js";
import { count } from "../shell/numbers.js";
import type { Spell } from "./spells.js";

type Entry = Spell["entries"][number];

const MOST_ROWS = 10;

export class Tally {
  readonly #entries = new Map<string, Entry>();
  /** Dispatches whose timestamps were unusable. */
  dropped = 0;

  add({ entries, dropped }: Spell): void {
    this.dropped += dropped;
    for (const entry of entries) {
      const earlier = this.#entries.get(entry.label);
      this.#entries.set(entry.label, sum(entry.label, earlier ? [earlier, entry] : [entry]));
    }
  }

  /** Slowest first. The quickest kernels share the last row if there are many. */
  rows(): HTMLElement[] {
    const entries = [...this.#entries.values()].sort((a, b) => b.ms - a.ms);
    const total = sum("", entries).ms;
    if (entries.length > MOST_ROWS) {
      const rest = entries.splice(MOST_ROWS - 1);
      entries.push(sum(`${rest.length} others`, rest));
    }
    // A browser that rounds its timestamps can make every short kernel take no time.
    return entries.map((entry) => rowFor(entry, total > 0 ? (100 * entry.ms) / total : 0));
  }
}

function sum(label: string, entries: Entry[]): Entry {
  const of = (key: "calls" | "ms") => entries.reduce((total, entry) => total + entry[key], 0);
  return { label, calls: of("calls"), ms: of("ms") };
}

function rowFor({ label, calls, ms }: Entry, percent: number): HTMLElement {
  const name = create("th", { scope: "row", className: "bar" }, label);
  name.style.setProperty("--share", `${percent}%`);
  const figures = [count(calls), duration(ms / calls), duration(ms), `${percent.toFixed(0)}%`];
  return create("tr", {}, name, ...figures.map((figure) => create("td", {}, figure)));
}

function duration(ms: number): string {
  if (ms < 1) return `${(ms * 1000).toFixed(0)} µs`;
  return ms < 1000 ? `${ms.toFixed(1)} ms` : `${(ms / 1000).toFixed(2)} s`;
}
