// The models suite: writes the models to a temporary folder, and runs the chosen rows on them.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { entrantsOf } from "../harness/entrants.js";
import { absenceNotes } from "../harness/markdown.js";
import { nodeProcess } from "../harness/process.js";
import { oursFailed, Runner } from "../harness/runner.js";
import { logged } from "../harness/timing.js";
import type { Suite } from "../harness/types.js";
import { Checker } from "./check.js";
import { contenders } from "./contenders/index.js";
import { race } from "./race.js";
import { markdown, record } from "./report.js";
import { rows } from "./rows.js";
import type { RowResult, Session } from "./types.js";

// Importing transformers from a cold disk can take most of a minute.
const PATIENCE_MS = 90_000;
/** A model's run is far longer than an op's, so it gets this many budgets. */
const BUDGETS = 3;

export const modelsSuite: Suite = {
  name: "models",
  rows: rows.map(({ id }) => id),
  contenders: Object.keys(contenders),

  async run(choice, options, { env = process.env }, save) {
    const spawn = (extra?: NodeJS.ProcessEnv) =>
      nodeProcess<Session>("models", options.dawnFlags, { ...env, ...extra }, PATIENCE_MS);
    const rules = { budgetMs: BUDGETS * options.budgetMs, profile: options.profile, spawn };
    const entrants = entrantsOf(contenders, choice.contenders, options.maxBatches);
    const runners = entrants.map((entrant) => new Runner(entrant, spawn));
    await Promise.all(runners.map((runner) => runner.open()));
    const adapter = runners.find((runner) => runner.adapter)?.adapter;

    const root = mkdtempSync(join(tmpdir(), "sluice-models-"));
    const checker = new Checker();
    const results: RowResult[] = [];
    try {
      for (const row of rows) {
        if (!adapter || !choice.rows.includes(row.id)) continue;
        const job = row.job(root, adapter.software);
        results.push(checker.check(row.id, job, await logged(row.id, () => race(job, runners, rules))));
        save({ adapter, results: results.map(record) });
      }
    } finally {
      await Promise.all(runners.map((runner) => runner.close()));
      rmSync(root, { recursive: true, force: true });
    }
    const figures = adapter ? markdown(adapter, results) : "Nothing was measured.";
    return {
      markdown: [figures, ...absenceNotes(runners)].join("\n\n"),
      failed: oursFailed(runners, results),
    };
  },
};
