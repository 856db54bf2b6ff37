// The runtime suite: each row gets fresh processes, which are timed in alternating rounds.
import { entrantsOf } from "../harness/entrants.js";
import { chromiumPage } from "../harness/chromium.js";
import { launchOf, spawn } from "../harness/hosts.js";
import type { Machine, Options, Suite } from "../harness/types.js";
import { contenders } from "./contenders/index.js";
import { race } from "./race.js";
import { markdown } from "./report.js";
import { rows } from "./rows.js";
import { runtimeSide } from "./side.js";
import type { Hosts, RowResult } from "./types.js";

const PATIENCE_MS = 120_000;

function hostsOf(options: Options, machine: Machine): Hosts {
  const launch = launchOf("runtime", PATIENCE_MS, options, machine);
  return {
    chosen: () => spawn(launch),
    node: () => spawn(launch, true),
    chromium: machine.hasChromium ? () => chromiumPage(launch) : undefined,
  };
}

export const runtimeSuite: Suite = {
  name: "runtime",
  rows: rows.map(({ id }) => id),
  contenders: Object.keys(contenders),

  async run(choice, options, machine, save) {
    const hosts = hostsOf(options, machine);
    const entrants = entrantsOf(contenders, choice.contenders, options.maxBatches);
    const results: RowResult[] = [];
    for (const row of rows.filter(({ id }) => choice.rows.includes(id))) {
      const host = hosts[row.host ?? "chosen"];
      console.error(host ? `${row.id}…` : `${row.id}: left out, since there is no Chromium here.`);
      if (!host) continue;
      results.push(await race(row, entrants, options.rounds, host));
      save({ results });
    }
    return { markdown: markdown(results), failed: results.some(({ errors }) => errors.length > 0) };
  },

  side: (options, machine) => runtimeSide(hostsOf(options, machine), options.maxBatches[0]),
};
