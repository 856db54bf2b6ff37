// Makes a suite of a definition, with a Node process for each entrant.
import { entrantsOf } from "../harness/entrants.js";
import { absenceNotes } from "../harness/markdown.js";
import { nodeProcess } from "../harness/process.js";
import { oursFailed, Runner } from "../harness/runner.js";
import { logged } from "../harness/timing.js";
import type { Suite } from "../harness/types.js";
import { race } from "./race.js";
import { markdown } from "./report.js";
import type { Definition, RowResult, Session } from "./types.js";

const PATIENCE_MS = 45_000;

export function timeBoxed(definition: Definition<unknown>): Suite {
  const { name, rows, contenders } = definition;
  return {
    name,
    rows: rows.map(({ id }) => id),
    contenders: Object.keys(contenders),

    async run(choice, options, { env }, save) {
      const spawn = () => nodeProcess<Session>(name, options.dawnFlags, env, PATIENCE_MS);
      const entrants = entrantsOf(contenders, choice.contenders, options.maxBatches);
      const runners = entrants.map((entrant) => new Runner(entrant, spawn));
      const results: RowResult[] = [];
      for (const id of choice.rows) {
        const result = await logged(id, () => race(id, runners, options.budgetMs));
        if (result) results.push(result);
        save({ results });
      }
      await Promise.all(runners.map((runner) => runner.close()));
      return {
        markdown: [markdown(definition, results), ...absenceNotes(runners)].join("\n\n"),
        failed: oursFailed(runners, results),
      };
    },
  };
}
