// Runs the chosen suites, prints the tables and writes the JSON. A wrong result fails the run.
import { writeFileSync } from "node:fs";
import { cpus } from "node:os";
import { fileURLToPath } from "node:url";
import type { Machine } from "./harness/types.js";
import { modelsSuite } from "./models/suite.js";
import { readOptions } from "./options.js";
import { pythonSuite } from "./python/suite.js";
import { runtimeSuite } from "./runtime/suite.js";
import { tensorSuite } from "./tensor/suite.js";
import { timeBoxed } from "./timebox/suite.js";

export async function runBenchmarks(machine: Machine): Promise<void> {
  const options = readOptions([runtimeSuite, timeBoxed(tensorSuite), timeBoxed(pythonSuite), modelsSuite]);
  const json = options.json ?? fileURLToPath(new URL("../bench.json", import.meta.url));
  const about = { date: new Date().toISOString(), node: process.version, cpu: cpus()[0]?.model };
  const suites: Record<string, object> = {};

  for (const { suite, ...choice } of options.chosen) {
    const { markdown, failed } = await suite.run(choice, options, machine, (measured) => {
      suites[suite.name] = measured;
      writeFileSync(json, JSON.stringify({ ...about, suites }));
    });
    console.log(`\n## ${suite.name}\n\nNode ${about.node} on ${about.cpu}. Medians; results are checked.\n`);
    console.log(markdown);
    if (failed) process.exitCode = 1;
  }
  if (Object.keys(suites).length > 0) console.error(`\nEvery sample is in ${json}`);
}
