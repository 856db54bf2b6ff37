// The models suite. Contenders prepare side by side, but are timed one at a time.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { nodeProcess } from "../hosts/node.js";
import type { Suite } from "../types.js";
import { Checker } from "./check.js";
import { contenders, OURS } from "./registry.js";
import { judge, markdown, record } from "./report.js";
import { rows } from "./rows.js";
import { Runner } from "./runner.js";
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
      nodeProcess<Session>("models-child.js", options.dawnFlags, { ...env, ...extra }, PATIENCE_MS);
    const runners = choice.contenders.flatMap((contender) =>
      (contender === OURS ? options.maxBatches : [undefined]).map(
        (maxBatch) => new Runner({ contender, maxBatch }, spawn),
      ),
    );
    await Promise.all(runners.map((runner) => runner.open()));
    const adapter = runners.find((runner) => runner.adapter)?.adapter;

    const root = mkdtempSync(join(tmpdir(), "sluice-models-"));
    const checker = new Checker();
    const results: RowResult[] = [];
    try {
      for (const row of rows) {
        if (!adapter || !choice.rows.includes(row.id)) continue;
        const start = performance.now();
        const job = row.job(root, adapter.software);
        await Promise.all(runners.map((runner) => runner.prepare(job)));
        const entrants: RowResult["entrants"] = [];
        for (const runner of runners) {
          const outcomes = await runner.measure(job, BUDGETS * options.budgetMs, options.profile);
          entrants.push({ ...runner.entrant, outcomes });
        }
        results.push(checker.check(row.id, job, entrants));
        save({ adapter, results: results.map(record), verdicts: judge(results) });
        console.error(`${row.id}: ${((performance.now() - start) / 1000).toFixed(1)} s`);
      }
    } finally {
      await Promise.all(runners.map((runner) => runner.close()));
      rmSync(root, { recursive: true, force: true });
    }

    const absent = runners.filter(({ absence }) => absence !== undefined);
    const absences = absent.map(
      ({ entrant, absence }) => `**${contenders[entrant.contender].title} did not run:** ${absence}`,
    );
    const wrong = results
      .flatMap(({ entrants }) => entrants)
      .filter(({ outcomes }) => Object.values(outcomes).some((outcome) => "error" in outcome));
    return {
      markdown: [adapter ? markdown(adapter, results) : "Nothing was measured.", ...absences].join("\n\n"),
      failed: [...absent.map(({ entrant }) => entrant), ...wrong].some(({ contender }) => contender === OURS),
    };
  },
};
