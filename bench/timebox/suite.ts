// Makes a suite of a definition, with a process or a browser for each entrant.
import { entrantsOf } from "../harness/entrants.js";
import { absenceNotes } from "../harness/markdown.js";
import { launchOf, spawn } from "../harness/hosts.js";
import { oursFailed, Runner } from "../harness/runner.js";
import { logged } from "../harness/timing.js";
import type { Entrant, Machine, Options, Suite } from "../harness/types.js";
import { race } from "./race.js";
import { markdown } from "./report.js";
import { filledIn, readSaved, reuseNote } from "./reuse.js";
import { timeBoxedSide } from "./side.js";
import type { Definition, RowResult, Session } from "./types.js";

const PATIENCE_MS = 30_000;

export function timeBoxed(
  definition: Definition<unknown>,
  report = (results: RowResult[]) => markdown(definition, results),
): Suite {
  const { name, rows, contenders, needsNode, folders, patienceMs = PATIENCE_MS } = definition;
  const spawner = (entrant: Entrant, options: Options, machine: Machine) => () =>
    spawn<Session>(
      { ...launchOf(name, patienceMs, options, machine), folders },
      needsNode ?? entrant.needsNode,
    );
  return {
    name,
    needsNode,
    rows: rows.map(({ id }) => id),
    contenders: Object.keys(contenders),

    async run(choice, options, machine, save) {
      const entrants = entrantsOf(contenders, choice.contenders, options.maxBatches);
      const runners = entrants.map((entrant) => new Runner(entrant, spawner(entrant, options, machine)));
      const saved = options.reuse.map((file) => readSaved(file, name));
      const results: RowResult[] = [];
      for (const id of choice.rows) {
        const result = await logged(id, () => race(id, runners, options.budgetMs));
        if (result) results.push(filledIn(result, saved.flat()));
        save({ results });
      }
      await Promise.all(runners.map((runner) => runner.close()));
      return {
        markdown: [
          results.length > 0 ? report(results) : "Nothing was measured.",
          ...absenceNotes(runners),
          ...saved.map((each, i) => reuseNote(options.reuse[i], each)),
        ].join("\n\n"),
        failed: oursFailed(runners, results),
      };
    },

    side(options, machine) {
      const ours = entrantsOf(contenders, Object.keys(contenders), options.maxBatches).find(
        ({ role }) => role === "ours",
      )!;
      return timeBoxedSide(ours, spawner(ours, options, machine), options.budgetMs);
    },
  };
}
