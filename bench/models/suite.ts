// The models suite: runs the chosen rows on models of random weights.
import { entrantsOf } from "../harness/entrants.js";
import { absenceNotes } from "../harness/markdown.js";
import { launchOf, spawn } from "../harness/hosts.js";
import { oursFailed, Runner } from "../harness/runner.js";
import { logged } from "../harness/timing.js";
import type { Machine, Options, Suite } from "../harness/types.js";
import { Checker } from "./check.js";
import { contenders } from "./contenders/index.js";
import { race, type Rules } from "./race.js";
import { markdown, record } from "./report.js";
import { modelsFolder, rows } from "./rows.js";
import { modelsSide } from "./side.js";
import type { RowResult } from "./types.js";

// Importing transformers from a cold disk can take most of a minute.
const PATIENCE_MS = 90_000;
/** A model's run is far longer than an op's, so it gets this many budgets. */
const BUDGETS = 3;

function rulesOf(options: Options, machine: Machine): Rules {
  const launch = { ...launchOf("models", PATIENCE_MS, options, machine), folders: [modelsFolder()] };
  return {
    budgetMs: BUDGETS * options.budgetMs,
    starts: 3,
    profile: options.profile,
    spawn: ({ needsNode }, extra) =>
      spawn({ ...launch, env: { ...(machine.env ?? process.env), ...extra } }, needsNode),
  };
}

export const modelsSuite: Suite = {
  name: "models",
  rows: rows.map(({ id }) => id),
  contenders: Object.keys(contenders),

  async run(choice, options, machine, save) {
    const rules = rulesOf(options, machine);
    const entrants = entrantsOf(contenders, choice.contenders, options.maxBatches);
    const runners = entrants.map((entrant) => new Runner(entrant, () => rules.spawn(entrant)));
    await Promise.all(runners.map((runner) => runner.open()));
    const adapter = runners.find((runner) => runner.adapter)?.adapter;

    const checker = new Checker();
    const results: RowResult[] = [];
    try {
      for (const row of rows) {
        if (!adapter || !choice.rows.includes(row.id)) continue;
        const job = row.job(adapter.software);
        results.push(checker.check(row.id, job, await logged(row.id, () => race(job, runners, rules))));
        save({ adapter, results: results.map(record) });
      }
    } finally {
      await Promise.all(runners.map((runner) => runner.close()));
    }
    const figures = adapter ? markdown(adapter, results) : "Nothing was measured.";
    return {
      markdown: [figures, ...absenceNotes(runners)].join("\n\n"),
      failed: oursFailed(runners, results),
    };
  },

  side(options, machine) {
    const [ours] = entrantsOf(contenders, ["sluice"], options.maxBatches);
    // The turns take the place of the longer budget and the further starts.
    return modelsSide(ours, { ...rulesOf(options, machine), budgetMs: options.budgetMs, starts: 1 });
  },
};
