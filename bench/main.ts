// Runs the chosen suites, prints the tables and writes the JSON. A wrong result fails the run.
import { writeFileSync } from "node:fs";
import { cpus } from "node:os";
import { fileURLToPath } from "node:url";
import { compareBuilds } from "./against/compare.js";
import * as comparing from "./against/report.js";
import type { Comparison } from "./against/types.js";
import { describeChromium } from "./harness/chromium.js";
import { launchOf } from "./harness/hosts.js";
import type { Machine, Options } from "./harness/types.js";
import { llmSuite } from "./llm/suite.js";
import { modelsSuite } from "./models/suite.js";
import { onnxSuite } from "./onnx/suite.js";
import { readOptions } from "./options.js";
import { pythonSuite } from "./python/suite.js";
import { runtimeSuite } from "./runtime/suite.js";
import { markdown as sweepMarkdown } from "./sweep/report.js";
import { sweepSuite } from "./sweep/suite.js";
import { tensorSuite } from "./tensor/suite.js";
import { timeBoxed } from "./timebox/suite.js";
import { trainingSuite } from "./training/suite.js";

/** Fails at once, and not row by row, if Chromium cannot reach the GPU. */
async function checkChromium(options: Options, machine: Machine) {
  const browser = await describeChromium(launchOf("", 0, options, machine)).catch((error: Error) => {
    console.error(error.message);
    process.exit(2);
  });
  const { version, adapter, features, tickMs } = browser;
  console.log(
    `Chromium ${version} on ${adapter.name}, with ${features.join(", ")}. Its clock ticks every ${Math.round(tickMs * 1000)} µs.`,
  );
  return browser;
}

export async function runBenchmarks(machine: Machine): Promise<void> {
  const options = readOptions([
    runtimeSuite,
    timeBoxed(tensorSuite),
    timeBoxed(sweepSuite, sweepMarkdown),
    timeBoxed(pythonSuite),
    modelsSuite,
    timeBoxed(trainingSuite),
    llmSuite,
    timeBoxed(onnxSuite),
  ]);
  // Chromium's driver would close the browsers, and let the run go on.
  process.on("SIGTERM", () => process.exit(143));
  const json = options.json ?? fileURLToPath(new URL("../bench.json", import.meta.url));
  const browser = options.chromium ? await checkChromium(options, machine) : undefined;
  const about = { browser, date: new Date().toISOString(), node: process.version, cpu: cpus()[0]?.model };
  const suites: Record<string, object> = {};

  const { against } = options;
  const comparisons: Comparison[] = [];

  for (const { suite, ...choice } of options.chosen) {
    const save = (measured: object) => {
      suites[suite.name] = measured;
      writeFileSync(json, JSON.stringify({ ...about, suites }));
    };
    const compare = async (against: string) => {
      const found = await compareBuilds(suite, choice.rows, { ...options, against }, machine, save);
      comparisons.push(...found);
      return { markdown: comparing.markdown(found), failed: found.some(({ error }) => error) };
    };
    const { markdown, failed } = await (against
      ? compare(against)
      : suite.run(choice, options, machine, save));
    const host = browser && !suite.needsNode ? `Chromium ${browser.version}` : `Node ${about.node}`;
    console.log(`\n## ${suite.name}\n\n${host} on ${about.cpu}. Medians; results are checked.\n`);
    console.log(markdown);
    if (failed) process.exitCode = 1;
  }
  if (against) console.log(`\n${comparing.summary(comparisons)}`);
  if (Object.keys(suites).length > 0) console.error(`\nThe measurements are in ${json}`);
}
