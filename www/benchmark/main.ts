// The benchmark page: races the contenders row by row, charts each result, and offers them all as text.
import { entrantsOf } from "../../bench/harness/entrants.js";
import { absenceNotes, adapterNote, failureNotes } from "../../bench/harness/markdown.js";
import { Runner } from "../../bench/harness/runner.js";
import { race } from "../../bench/timebox/race.js";
import { figuresTable } from "../../bench/timebox/report.js";
import type { RowResult, Session } from "../../bench/timebox/types.js";
import { copyField } from "../shell/clipboard.js";
import { byId, setText } from "../shell/dom.js";
import { startPage } from "../shell/shell.js";
import "./benchmark.css";
import { chartOf } from "./chart.js";
import { startWorker } from "./remote.js";
import { suite } from "./suite.js";

// Everyone goes first once, since a GPU warms up and throttles.
const ROUNDS = 3;
const BUDGET_MS = 150;

const button = byId("run", HTMLButtonElement);
const chart = byId("chart", HTMLElement);
const report = byId("report", HTMLTextAreaElement);
let running: AbortController | undefined;

function showReport(results: RowResult[], runners: Runner<Session>[]): void {
  const figures = results.length > 0 ? [adapterNote(results[0].adapter), figuresTable(suite, results)] : [];
  const notes = [...failureNotes(results), ...absenceNotes(runners)];
  report.value = [...figures, ...notes, `Browser: ${navigator.userAgent}`].join("\n\n");
  byId("sharing", HTMLElement).hidden = false;
}

async function runAll(signal: AbortSignal): Promise<string> {
  const entrants = entrantsOf(suite.contenders, Object.keys(suite.contenders));
  const runners = entrants.map((entrant) => new Runner(entrant, () => startWorker(signal)));
  const results: RowResult[] = [];
  chart.replaceChildren();
  byId("sharing", HTMLElement).hidden = true;
  for (const [index, { id }] of suite.rows.entries()) {
    setText("status", `Running ${index + 1} of ${suite.rows.length}. Keep this tab in view.`);
    const result = await race(id, runners, BUDGET_MS, ROUNDS);
    if (signal.aborted) break;
    if (result) {
      results.push(result);
      chart.append(chartOf(result));
    }
    showReport(results, runners);
  }
  await Promise.all(runners.map((runner) => runner.close()));
  if (signal.aborted) {
    const stopped = `Stopped after ${results.length} of ${suite.rows.length} rows.`;
    // The text travels without the page, and must not pass for a whole run.
    report.value = `**${stopped}**\n\n${report.value}`;
    return stopped;
  }
  return results.length > 0 ? "Done." : "Nothing could start. The text below says why.";
}

async function run(): Promise<void> {
  running = new AbortController();
  button.textContent = "Stop";
  setText("copied", "");
  setText("status", await runAll(running.signal));
  button.textContent = "Run the benchmark";
  running = undefined;
}

void startPage(() => {
  button.addEventListener("click", () => (running ? running.abort() : void run()));
  byId("copy", HTMLButtonElement).addEventListener(
    "click",
    () => void copyField(report).then((said) => setText("copied", said)),
  );
  button.disabled = false;
  // Each contender has a device of its own, and a row that loses it says so.
  return { restore() {} };
});
