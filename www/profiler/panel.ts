// The profiler panel: while it is on, it times whatever the page asks of the GPU.
import type { WebGpuContext } from "sluice-gpu";
import { byId, setText } from "../shell/dom.js";
import { saveFile } from "../shell/files.js";
import { notify } from "../shell/notices.js";
import { count } from "../shell/numbers.js";
import "./profiler.css";
import { type Report, timeInSpells } from "./spells.js";
import { Tally } from "./tally.js";
import { MOST_EVENTS, Trace } from "./trace.js";

const NO_TIMESTAMPS =
  "This device gives no GPU timestamps, so its kernels cannot be timed. The page works all the same.";

/** `rerun` has the page do its work again, so that there is something to time at once. */
export function offerProfiler(gpu: WebGpuContext, rerun?: () => void): void {
  offerProfilerOf((report) => timeInSpells(gpu, report), rerun);
}

/** For a context that is elsewhere. `time` does for it what `timeInSpells` does. */
export function offerProfilerOf(time: (report: Report) => () => void, rerun?: () => void): void {
  const button = byId("profile", HTMLButtonElement);
  const save = byId("save-trace", HTMLButtonElement);
  const table = byId("timings", HTMLTableElement);
  let [tally, trace] = [new Tally(), new Trace()];
  let end: (() => void) | undefined;

  function show(available = true): void {
    if (!available) stop();
    const rows = tally.rows();
    table.tBodies[0].replaceChildren(...rows);
    table.hidden = rows.length === 0;
    save.disabled = trace.events.length === 0;
    let status = end ? "Profiling, which slows the page a little." : "Stopped.";
    if (end && table.hidden) status = "Waiting for the page to run a kernel.";
    if (tally.dropped > 0) status += " Some dispatches had unusable timestamps, and are left out.";
    if (trace.isCut) status += ` The trace has only the first ${count(MOST_EVENTS)} dispatches.`;
    setText("profiler-status", available ? status : NO_TIMESTAMPS);
    button.textContent = end ? "Stop profiling" : "Start profiling";
  }

  function start(): void {
    // A late spell of the profile before goes to that profile.
    const [ownTally, ownTrace] = ([tally, trace] = [new Tally(), new Trace()]);
    end = time((spell) => {
      if (spell instanceof Error) return notify("profiler", "error", `The GPU failed: ${spell.message}`);
      ownTally.add(spell);
      ownTrace.add(spell.traceEvents);
      show(spell.available);
    });
    rerun?.();
  }

  function stop(): void {
    end?.();
    end = undefined;
  }

  button.addEventListener("click", () => {
    if (end) stop();
    else start();
    show();
  });
  save.addEventListener("click", () => saveFile("sluice-trace.json", trace.toBlob()));
  button.disabled = false;
}
