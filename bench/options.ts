// Reads the benchmark's command line.
import { existsSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { ALL_FEATURES } from "./harness/dawn.js";
import type { Suite } from "./harness/types.js";

function usage(suites: Suite[]): string {
  const lists = suites.map(
    ({ name, rows, contenders }) =>
      `Suite ${name}\n  Rows:        ${rows.join(" ")}\n  Contenders:  ${contenders.join(" ")}\n`,
  );
  return `Usage: npm run bench -- [suite...] [row...] [contender...] [option...]

${lists.join("\n")}
The start of a row's name, such as "matmul", chooses every row that continues it with a hyphen, and * stands
for any text. Where a suite that is named has such rows, or a row has just that name, those of other suites
are left out.

  --chromium         run the contenders in headless Chromium on the GPU, but for PyTorch, the soak and the python suite
  --software         with --chromium: accept a software adapter
  --rounds N         runtime: alternating rounds, of three timed runs each (default 7)
  --budget MS        other suites: timed work for each row and way (default 100; the sweep takes half)
  --max-batch A,B,C  run Sluice once with each maxBatch (or set SLUICE_MAX_BATCH)
  --profile          models: print the GPU time of each of Sluice's kernels
  --against FOLDER   compare with the build of the package in that folder, and with no peers
  --passes N         with --against: fresh pairs of processes for each row (default 1, or 3 where the builds differ)
  --dawn FLAG        a flag for Dawn, in place of the one that unlocks every feature; may be repeated
  --json FILE        where to write every sample
  --reuse FILE       tensor, sweep, python: take the contenders that do not run from that JSON; may be repeated
`;
}

/** Naming no rows of a suite means all of them, unless only other suites or their rows were named. */
function choose(suites: Suite[], words: string[]) {
  const names = (word: string, row: string) =>
    new RegExp(`^${word.replaceAll(/[^\w*-]/g, "\\$&").replaceAll("*", ".*")}(-|$)`).test(row);
  const has = ({ rows }: Suite, word: string) => rows.some((row) => names(word, row));
  const asked = suites.filter(({ name }) => words.includes(name));
  const isContender = (word: string) => suites.some(({ contenders }) => contenders.includes(word));
  const isWork = (word: string) => suites.some((suite) => suite.name === word || has(suite, word));
  const unknown = words.find((word) => !isContender(word) && !isWork(word));
  if (unknown !== undefined) throw new Error(`"${unknown}" is not a suite, a row or a contender.`);

  const chosen = suites
    .map((suite) => {
      const isTaken = (word: string) =>
        asked.some((other) => has(other, word)) ||
        (!suite.rows.includes(word) && suites.some(({ rows }) => rows.includes(word)));
      const mine = words.filter((word) => asked.includes(suite) || !isTaken(word));
      const named = suite.rows.filter((row) => mine.some((word) => names(word, row)));
      const whole = named.length === 0 && (words.includes(suite.name) || !words.some(isWork));
      const contenders = suite.contenders.filter((name) => words.includes(name) || !words.some(isContender));
      return { suite, rows: whole ? suite.rows : named, contenders };
    })
    .filter(({ rows, contenders }) => rows.length > 0 && contenders.length > 0);
  if (chosen.length === 0) throw new Error("None of those contenders runs those rows.");
  return chosen;
}

function read(suites: Suite[], args: string[]) {
  const { values, positionals } = parseArgs({
    args,
    allowPositionals: true,
    options: {
      rounds: { type: "string", default: "7" },
      budget: { type: "string", default: "100" },
      "max-batch": { type: "string" },
      dawn: { type: "string", multiple: true, default: [ALL_FEATURES] },
      chromium: { type: "boolean", default: false },
      software: { type: "boolean", default: false },
      profile: { type: "boolean", default: false },
      against: { type: "string" },
      passes: { type: "string" },
      reuse: { type: "string", multiple: true, default: [] },
      json: { type: "string" },
      help: { type: "boolean" },
    },
  });
  const maxBatches = values["max-batch"] ?? process.env.SLUICE_MAX_BATCH;
  return {
    help: values.help,
    chosen: choose(suites, positionals),
    rounds: positive(values.rounds),
    budgetMs: positive(values.budget),
    maxBatches: maxBatches ? maxBatches.split(",").map(positive) : [undefined],
    chromium: values.chromium,
    software: values.software,
    profile: values.profile,
    dawnFlags: values.dawn,
    json: values.json,
    reuse: values.reuse.map((file) => resolve(process.env.INIT_CWD ?? "", file)),
    against: values.against === undefined ? undefined : builtPackage(values.against),
    passes: values.passes === undefined ? undefined : positive(values.passes),
  };
}

/** With a wrong folder, Node would find this build by its name, and compare it with itself. */
function builtPackage(path: string): string {
  const folder = resolve(process.env.INIT_CWD ?? "", path);
  const isBuilt = ["package.json", "dist", "pkg"].every((name) => existsSync(join(folder, name)));
  const manifest =
    isBuilt && (JSON.parse(readFileSync(join(folder, "package.json"), "utf8")) as { name?: string });
  if (!manifest || manifest.name !== "sluice-gpu")
    throw new Error(`${folder} is not sluice-gpu with its dist/ and pkg/ built.`);
  return folder;
}

function positive(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new Error(`"${text}" is not a positive whole number.`);
  return Number(text);
}

/** Ends the process with the usage text if that is asked for or needed. */
export function readOptions(suites: Suite[]): ReturnType<typeof read> {
  try {
    const options = read(suites, process.argv.slice(2));
    if (!options.help) return options;
    console.log(usage(suites));
    process.exit(0);
  } catch (error) {
    console.error(`${(error as Error).message}\n\n${usage(suites)}`);
    process.exit(2);
  }
}
