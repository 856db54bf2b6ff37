// The pieces of Markdown that every suite's report is made of.
import { failures, type Finisher, type Outcomes, whyNoFigure } from "./outcomes.js";
import type { Adapter, Entrant } from "./types.js";

export function adapterNote({ name, software }: Adapter): string {
  return `Adapter: ${name}.${software ? " It is software: sizes are cut, and GPU times mean little." : ""}`;
}

export function absenceNotes(runners: { entrant: Entrant; absence?: string }[]): string[] {
  return runners.flatMap(({ entrant, absence }) =>
    absence === undefined ? [] : `**${entrant.title} did not run:** ${absence}`,
  );
}

export function failureNotes(results: { id: string; entrants: Finisher[] }[]): string[] {
  return results.flatMap(({ id, entrants }) =>
    entrants.flatMap(({ title, outcomes }) =>
      failures(outcomes).map(({ way, error }) => `**${id} failed** for ${title} (${way}): ${error}`),
    ),
  );
}

/** The cell of an entrant that has no figure. */
export function noFigure(outcomes: Outcomes): string {
  const why = whyNoFigure(outcomes);
  return why ? `**${why}**` : "";
}

export function digits(value: number): string {
  return value.toLocaleString("en", { minimumSignificantDigits: 3, maximumSignificantDigits: 3 });
}

export function table(head: string[], body: string[][]): string {
  return [head, head.map(() => "---"), ...body].map((cells) => `| ${cells.join(" | ")} |`).join("\n");
}
