// The profiler panel: while it is on, it times whatever the page asks of the GPU.
import type { Profile, WebGpuContext } from "sluice-gpu";
import { byId, setText } from "../shell/dom.js";
import { isDeviceLoss, messageOf, notify } from "../shell/notices.js";
import "./profiler.css";
import { Tally } from "./tally.js";

const SPELL_MS = 500;
const NO_TIMESTAMPS =
  "This device gives no GPU timestamps, so its kernels cannot be timed. The page works all the same.";

/** `rerun` has the page do its work again, so that there is something to time at once. */
export function offerProfiler(gpu: WebGpuContext, rerun?: () => void): void {
  const button = byId("profile", HTMLButtonElement);
  const table = byId("timings", HTMLTableElement);
  let tally = new Tally();
  let spell: { end(): void } | undefined;

  function show({ available }: Pick<Profile, "available">): void {
    if (!available) stop();
    const rows = tally.rows();
    table.tBodies[0].replaceChildren(...rows);
    table.hidden = rows.length === 0;
    let status = spell ? "Profiling, which slows the page a little." : "Stopped.";
    if (spell && table.hidden) status = "Waiting for the page to run a kernel.";
    if (tally.dropped > 0) status += " Some dispatches had unusable timestamps, and are left out.";
    setText("profiler-status", available ? status : NO_TIMESTAMPS);
    button.textContent = spell ? "Stop profiling" : "Start profiling";
  }

  // A profile tells nothing until it ends, so short ones follow each other. They overlap by less than a task.
  function beginSpell(): void {
    const [previous, own] = [spell, tally];
    const over = new Promise<void>((resolve) => {
      const timer = setTimeout(beginSpell, SPELL_MS);
      spell = { end: () => (clearTimeout(timer), resolve()) };
    });
    gpu
      .profile(() => over)
      .then((profile) => (own.add(profile), show(profile)))
      .catch((error) => {
        // A profile waits as `sync()` does, so it may be the only one to hear of a failure.
        if (!isDeviceLoss(error)) notify("profiler", "error", `The GPU failed: ${messageOf(error)}`);
      });
    previous?.end();
  }

  function start(): void {
    tally = new Tally();
    beginSpell();
    rerun?.();
  }

  function stop(): void {
    spell?.end();
    spell = undefined;
  }

  button.addEventListener("click", () => {
    if (spell) stop();
    else start();
    show({ available: true });
  });
  button.disabled = false;
}
