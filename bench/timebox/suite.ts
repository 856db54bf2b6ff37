// Makes a suite of a definition. Contenders prepare and check side by side, but are timed one at a time.
import { nodeProcess } from "../hosts/node.js";
import type { Suite } from "../types.js";
import { judge, markdown } from "./report.js";
import { Runner } from "./runner.js";
import type { Definition, RowResult, Session } from "./types.js";

const PATIENCE_MS = 45_000;

export function timeBoxed(definition: Definition<unknown>): Suite {
  const { name, rows, contenders } = definition;
  const isOurs = (contender: string) => contenders[contender].role === "ours";
  return {
    name,
    rows: rows.map(({ id }) => id),
    contenders: Object.keys(contenders),

    async run(choice, options, { env }, save) {
      const spawn = () => nodeProcess<Session>("timebox-child.js", options.dawnFlags, env, PATIENCE_MS);
      const runners = choice.contenders.flatMap((contender) =>
        (isOurs(contender) ? options.maxBatches : [undefined]).map(
          (maxBatch) => new Runner({ contender, maxBatch }, name, spawn),
        ),
      );
      const needs = rows
        .filter(({ id }) => choice.rows.includes(id))
        .flatMap(({ targets }) => targets.flatMap((target) => target.needs ?? []));

      const results: RowResult[] = [];
      for (const { id } of rows) {
        const field = runners.filter(
          ({ entrant }) =>
            choice.rows.includes(id) ||
            needs.some(({ row, contender }) => row === id && contender === entrant.contender),
        );
        if (field.length === 0) continue;
        const result = await race(id, field, options.budgetMs);
        if (result) results.push(result);
        save({ results, verdicts: judge(definition, results) });
      }
      await Promise.all(runners.map((runner) => runner.close()));

      const absent = runners.filter(({ absence }) => absence !== undefined);
      const absences = absent.map(
        ({ entrant, absence }) => `**${contenders[entrant.contender].title} did not run:** ${absence}`,
      );
      const wrong = results
        .flatMap(({ entrants }) => entrants)
        .filter(({ outcomes }) => Object.values(outcomes).some((outcome) => "error" in outcome));
      return {
        markdown: [markdown(definition, results), ...absences].join("\n\n"),
        failed: [...absent.map(({ entrant }) => entrant), ...wrong].some(({ contender }) =>
          isOurs(contender),
        ),
      };
    },
  };
}

/** Undefined if nobody could start. */
async function race(id: string, field: Runner[], budgetMs: number): Promise<RowResult | undefined> {
  const start = performance.now();
  await Promise.all(field.map((runner) => runner.prepare(id)));
  for (const runner of field) await runner.measure(budgetMs);
  await Promise.all(field.map((runner) => runner.finish()));
  console.error(`${id}: ${((performance.now() - start) / 1000).toFixed(1)} s`);
  const adapter = field.find((runner) => runner.adapter)?.adapter;
  const entrants = field.map(({ entrant, outcomes }) => ({ ...entrant, outcomes }));
  return adapter && { id, adapter, entrants };
}
