// The runtime suite: each row gets fresh processes, which are timed in alternating rounds.
import { chromiumSession } from "./hosts/chromium.js";
import { nodeSession } from "./hosts/node.js";
import { race } from "./race.js";
import { contenders, OURS, rows } from "./registry.js";
import { judge, markdown } from "./report.js";
import type { RowResult, Suite } from "./types.js";

export const runtimeSuite: Suite = {
  name: "runtime",
  rows: rows.map(({ id }) => id),
  contenders: Object.keys(contenders),

  async run(choice, options, { env, openPage }, save) {
    const hosts = {
      node: () => nodeSession(options.dawnFlags, env),
      chromium: openPage && (() => openPage().then(chromiumSession)),
    };
    const results: RowResult[] = [];
    for (const row of rows.filter(({ id }) => choice.rows.includes(id))) {
      const host = hosts[row.host ?? "node"];
      console.error(host ? `${row.id}…` : `${row.id}: left out, since there is no Chromium here.`);
      if (!host) continue;
      const entries = choice.contenders.flatMap((contender) =>
        (contender === OURS ? options.maxBatches : [undefined]).map((maxBatch) => ({
          row: row.id,
          contender,
          maxBatch,
        })),
      );
      results.push(await race(row, entries, options.rounds, host));
      save({ results, verdicts: judge(results) });
    }
    return { markdown: markdown(results), failed: results.some(({ errors }) => errors.length > 0) };
  },
};
