// The pieces of Markdown that every suite's report is made of.
import type { Adapter } from "./types.js";

export interface Verdict {
  row: string;
  goal: string;
  found: string;
  pass: boolean;
}

export function adapterNote({ name, software }: Adapter): string {
  return `Adapter: ${name}.${software ? " It is software: sizes are cut, and GPU times mean little." : ""}`;
}

export function targetsTable(verdicts: Verdict[]): string {
  const body = verdicts.map(({ row, goal, found, pass }) => [row, goal, found, pass ? "pass" : "**miss**"]);
  return table(["Row", "Target", "Found", "Result"], body);
}

export function digits(value: number): string {
  return value.toLocaleString("en", { minimumSignificantDigits: 3, maximumSignificantDigits: 3 });
}

export function table(head: string[], body: string[][]): string {
  return [head, head.map(() => "---"), ...body].map((cells) => `| ${cells.join(" | ")} |`).join("\n");
}
