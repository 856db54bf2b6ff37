// Joins the profiler's spells into one trace, for Perfetto or chrome://tracing.
import type { TraceEvent } from "./spells.js";

/** About 10 MB of JSON. */
export const MOST_EVENTS = 100_000;

export class Trace {
  readonly events: TraceEvent[] = [];
  /** Whether later dispatches were left out. */
  isCut = false;
  #end = 0;

  /** Each spell counts time from its own first dispatch, so it goes where the one before ends. */
  add(events: TraceEvent[]): void {
    const [start, room] = [this.#end, MOST_EVENTS - this.events.length];
    this.isCut ||= events.length > room;
    for (const event of events.slice(0, room)) {
      this.events.push({ ...event, ts: start + event.ts });
      this.#end = Math.max(this.#end, start + event.ts + event.dur);
    }
  }

  toBlob(): Blob {
    return new Blob([JSON.stringify({ traceEvents: this.events })], { type: "application/json" });
  }
}
