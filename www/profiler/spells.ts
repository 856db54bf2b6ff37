// Times all that a context runs, in a page or a worker. A profile tells nothing until it ends, so short ones
// follow each other.
import type { Profile, SluiceError, WebGpuContext } from "sluice-gpu";

const SPELL_MS = 500;

/** A dispatch in a Chrome trace. Its times are in microseconds. */
export interface TraceEvent {
  ts: number;
  dur: number;
}

/** One of those profiles, as data that a worker can post. */
export type Spell = Pick<Profile, "available" | "entries" | "dropped"> & { traceEvents: TraceEvent[] };

export type Report = (spell: Spell | Error) => void;

/** Gives the function that ends the last spell, which is then reported too. */
export function timeInSpells(gpu: WebGpuContext, report: Report): () => void {
  let end: (() => void) | undefined;

  // Two spells overlap by less than a task, so each dispatch is in exactly one.
  function begin(): void {
    const endPrevious = end;
    const over = new Promise<void>((resolve) => {
      const timer = setTimeout(begin, SPELL_MS);
      end = () => (clearTimeout(timer), resolve());
    });
    gpu
      .profile(() => over)
      .then((profile) => {
        const { available, entries, dropped } = profile;
        report({ available, entries, dropped, ...(profile.toChromeTrace() as Pick<Spell, "traceEvents">) });
      })
      // A profile waits as `sync()` does, so it may be the only one to hear of a failure. Of a loss, all hear.
      .catch((error: SluiceError) => error.code === "device-lost" || report(error));
    endPrevious?.();
  }

  begin();
  return () => end!();
}
