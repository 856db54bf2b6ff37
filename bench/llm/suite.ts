// The language models suite: GGUF files of random weights, in Sluice, wllama and native llama.cpp.
import { entrantsOf } from "../harness/entrants.js";
import { launchOf, spawn } from "../harness/hosts.js";
import { absenceNotes, adapterNote, digits, failureNotes, noFigure, table } from "../harness/markdown.js";
import type { Timing } from "../harness/measure.js";
import { failure, fastest, type Finisher, WrongResult } from "../harness/outcomes.js";
import { oursFailed, Runner } from "../harness/runner.js";
import { logged, median } from "../harness/timing.js";
import type { Entrant, Machine, Options, Suite } from "../harness/types.js";
import { logitsDifference } from "../models/check.js";
import { modelsFolder } from "../models/rows.js";
import { contenders } from "./contenders/index.js";
import { rows } from "./rows.js";
import type { Job, Output, Session } from "./types.js";

/** A call loads gigabytes, and then takes all of a row's samples. */
const PATIENCE_MS = 300_000;

type Result = { id: string; job: Job; checked: boolean; entrants: Finisher<Timing & Output>[] };

function runnerOf(entrant: Entrant, options: Options, machine: Machine): Runner<Session> {
  const launch = { ...launchOf("llm", PATIENCE_MS, options, machine), folders: [modelsFolder()] };
  return new Runner(entrant, () => spawn(launch, entrant.needsNode));
}

async function race(id: string, job: Job, runners: Runner<Session>[]): Promise<Result> {
  const entrants: Result["entrants"] = [];
  for (const runner of runners) {
    await runner.open();
    const found = await runner.attempt((session) => session.call("run", job));
    const gguf =
      found && ("error" in found ? found : { ...found, count: 1, medianMs: median(found.samplesMs) });
    entrants.push({ ...runner.entrant, outcomes: gguf ? { gguf } : (runner.crash ?? {}) });
  }
  const expected = entrants.flatMap(
    ({ role, outcomes }) => (role !== "ours" && fastest(outcomes)?.logits) || [],
  );
  for (const { outcomes } of entrants) {
    const logits = fastest(outcomes)?.logits;
    const error = logits && expected.length > 0 && logitsDifference(logits, expected);
    if (error) outcomes.gguf = failure(new WrongResult(error));
    else if (logits) delete (outcomes.gguf as Output).logits;
  }
  return { id, job, checked: expected.length > 0, entrants };
}

function markdown(results: Result[]): string {
  const body = results.map(({ id, job, checked, entrants }) => {
    const best = entrants.map(({ outcomes }) => fastest(outcomes));
    const ours = best.find((_, at) => entrants[at].role === "ours");
    const rates = best.map((each, at) =>
      each ? digits((1000 * job.tokens) / each.medianMs) : noFigure(entrants[at].outcomes),
    );
    const others = best.filter((_, at) => entrants[at].role !== "ours");
    const ratios = others.map((theirs) =>
      ours && theirs ? `${digits(theirs.medianMs / ours.medianMs)}×` : "",
    );
    const memory = ours?.peakBytes ? `${digits(ours.peakBytes / job.neededBytes)}×` : "";
    return [id, ...rates, ...ratios, memory, checked ? "llama.cpp" : "**unchecked**"];
  });
  const { entrants } = results[0];
  const versus = entrants.filter(({ role }) => role !== "ours").map(({ title }) => `Speed vs ${title}`);
  const head = [
    ...entrants.map(({ title }) => title),
    ...versus,
    "Peak memory vs file and cache",
    "Checked against",
  ];
  return table(["Tokens a second", ...head], body);
}

export const llmSuite: Suite = {
  name: "llm",
  rows: rows.map(({ id }) => id),
  contenders: Object.keys(contenders),

  async run(choice, options, machine, save) {
    const entrants = entrantsOf(contenders, choice.contenders, options.maxBatches);
    const runners = entrants.map((entrant) => runnerOf(entrant, options, machine));
    await Promise.all(runners.map((runner) => runner.open()));
    const adapter = runners.find((runner) => runner.adapter)?.adapter;
    const results: Result[] = [];
    try {
      for (const row of rows) {
        if (!adapter || !choice.rows.includes(row.id)) continue;
        results.push(await logged(row.id, () => race(row.id, row.job(adapter.software), runners)));
        save({ adapter, results });
      }
    } finally {
      await Promise.all(runners.map((runner) => runner.close()));
    }
    const figures = adapter ? [adapterNote(adapter), markdown(results)] : ["Nothing was measured."];
    return {
      markdown: [...figures, ...failureNotes(results), ...absenceNotes(runners)].join("\n\n"),
      failed: oursFailed(runners, results),
    };
  },

  side(options, machine) {
    const runner = runnerOf(entrantsOf(contenders, ["sluice"], options.maxBatches)[0], options, machine);
    let job: Job, samplesMs: number[];
    return {
      async prepare(id) {
        await runner.open();
        if (!runner.adapter) throw new Error(runner.absence);
        [job, samplesMs] = [rows.find((row) => row.id === id)!.job(runner.adapter.software), []];
        return runner.adapter;
      },
      async turn() {
        const found = (await runner.attempt((session) => session.call("run", job))) ?? runner.crash!.process;
        if ("error" in found) throw new Error(found.error);
        samplesMs.push(...found.samplesMs);
      },
      finish: () => Promise.resolve({ value: median(samplesMs), unit: "ms" }),
      close: () => runner.close(),
    };
  },
};
