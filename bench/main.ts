// Runs the chosen rows, prints the tables and writes the JSON. A wrong result fails the run; a missed target does not.
import { writeFileSync } from "node:fs";
import { cpus } from "node:os";
import { fileURLToPath } from "node:url";
import type { Page } from "playwright-core";
import { chromiumSession } from "./hosts/chromium.js";
import { nodeSession } from "./hosts/node.js";
import { readOptions } from "./options.js";
import { race } from "./race.js";
import { OURS } from "./registry.js";
import { judge, markdown } from "./report.js";
import type { RowResult } from "./types.js";

/** What a checkout can offer beyond a bare Node. */
export interface Machine {
  env?: NodeJS.ProcessEnv;
  /** Opens a page, in a browser of its own, whose origin serves the browser bundle. */
  openPage?: () => Promise<Page>;
}

export async function runBenchmarks({ env, openPage }: Machine): Promise<void> {
  const options = readOptions();
  const child = fileURLToPath(new URL("node-child.js", import.meta.url));
  const hosts = {
    node: () => nodeSession(child, options.dawnFlags, env),
    chromium: openPage && (() => openPage().then(chromiumSession)),
  };
  const json = options.json ?? fileURLToPath(new URL("../bench.json", import.meta.url));
  const about = { date: new Date().toISOString(), node: process.version, cpu: cpus()[0]?.model };

  const results: RowResult[] = [];
  for (const row of options.rows) {
    const host = hosts[row.host ?? "node"];
    console.error(host ? `${row.id}…` : `${row.id}: left out, since there is no Chromium here.`);
    if (!host) continue;
    const entries = options.contenders.flatMap((contender) =>
      (contender === OURS ? options.maxBatches : [undefined]).map((maxBatch) => ({
        row: row.id,
        contender,
        maxBatch,
      })),
    );
    results.push(await race(row, entries, options.rounds, host));
    // After every row, so that a run that is cut short keeps what it has measured.
    writeFileSync(json, JSON.stringify({ ...about, results, verdicts: judge(results) }));
  }

  console.log(`\nNode ${about.node} on ${about.cpu}. Medians; every run's result is checked.\n`);
  console.log(markdown(results));
  if (results.length > 0) console.error(`\nEvery sample is in ${json}`);
  if (results.some(({ errors }) => errors.length > 0)) process.exitCode = 1;
}
