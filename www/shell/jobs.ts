// Runs a page's long jobs one at a time, each with a stop, and with its progress and its outcome under its buttons.
import type { Job } from "../../examples/files.js";
import { describeProgress } from "../../examples/progress.js";
import { byId } from "./dom.js";
import { keepFocus } from "./keyboard.js";
import { dismiss, isDeviceLoss, messageOf, notify } from "./notices.js";
import { Readout } from "./readout.js";

/** The ids of the buttons for one kind of job. They share a row. */
export interface Controls {
  start: string[];
  stop: string;
  /** Whether such a job can start, once no other runs. */
  isReady?: () => boolean;
}

export interface PageJob extends Required<Job> {
  /** Shows a running figure, and what share of the job is done if that is known. */
  show: (figure: string, share?: number) => void;
}

/** It returns the words for its end. */
export type Work = (job: PageJob) => Promise<string>;

const button = (id: string) => byId(id, HTMLButtonElement);

export class Jobs<Kind extends string> {
  readonly #kinds = new Map<Kind, Controls & { readout: Readout }>();
  #current: { kind: Kind; stopper: AbortController } | undefined;
  /** Settles when the latest job has ended. */
  idle = Promise.resolve();

  constructor(kinds: Record<Kind, Controls>) {
    for (const [kind, controls] of Object.entries(kinds) as [Kind, Controls][]) {
      const readout = new Readout(`${kind}-readout`, button(controls.stop).closest(".row")!);
      this.#kinds.set(kind, { ...controls, readout });
      button(controls.stop).addEventListener("click", () => {
        this.#current?.stopper.abort();
        readout.say("Stopping…");
      });
    }
    this.#enable();
  }

  /** Does nothing while another job runs, or if this kind is not ready. */
  start(kind: Kind, status: string, work: Work): void {
    const { start, stop, isReady, readout } = this.#kinds.get(kind)!;
    if (this.#current || isReady?.() === false) return;
    const { signal } = (this.#current = { kind, stopper: new AbortController() }).stopper;
    const starters = start.map(button);
    const pressed = starters.filter((starter) => starter === document.activeElement);
    const onProgress: Job["onProgress"] = (label, done, total, unit) => {
      if (signal.aborted) return;
      readout.say(`${label}…`);
      readout.show(describeProgress(done, total, unit), total > 0 ? done / total : undefined);
    };
    dismiss("job");
    readout.begin(status);
    keepFocus(() => this.#enable(), button(stop));
    this.idle = work({ signal, onProgress, show: (figure, share) => readout.show(figure, share) })
      .catch((error) => {
        if (signal.aborted || isDeviceLoss(error)) return "Stopped.";
        notify("job", "error", messageOf(error), button(stop));
        return "";
      })
      .then((ending) => {
        this.#current = undefined;
        readout.end(ending);
        keepFocus(() => this.#enable(), ...pressed, ...starters);
      });
  }

  /** Takes away the words of that kind's last job. */
  forget(kind: Kind): void {
    this.#kinds.get(kind)!.readout.end("");
  }

  /** No button is ever hidden, so none comes to lie under a pointer that meant another. */
  #enable(): void {
    for (const [kind, { start, stop, isReady }] of this.#kinds) {
      for (const id of start) button(id).disabled = this.#current !== undefined || isReady?.() === false;
      button(stop).disabled = this.#current?.kind !== kind;
    }
  }
}
