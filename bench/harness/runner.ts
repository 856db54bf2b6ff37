// Keeps one entrant's session through a suite, and replaces it if a row kills it.
import { type Failure, failure, failures, type Finisher } from "./outcomes.js";
import type { Methods, Remote } from "./remote.js";
import type { Adapter, Entrant } from "./types.js";

export interface Opens {
  open(entrant: Entrant): Promise<Adapter>;
}

export class Runner<Session extends Methods<Session> & Opens> {
  adapter?: Adapter;
  /** Why it could not start. It is not asked twice. */
  absence?: string;
  /** What killed the session since the last `open`, as the outcome of a way. */
  crash?: { process: Failure };
  #session?: Remote<Session>;

  constructor(
    readonly entrant: Entrant,
    private readonly spawn: () => Remote<Session>,
  ) {}

  /** Starts a session, unless there is one. */
  async open(): Promise<void> {
    this.crash = undefined;
    if (this.#session || this.absence !== undefined) return;
    try {
      this.#session = this.spawn();
      this.adapter = await (this.#session as Remote<Opens>).call("open", this.entrant);
    } catch (error) {
      this.absence = failure(error).error;
      await this.close();
    }
  }

  /** Undefined if there is no session, or if the step kills it. */
  async attempt<Value>(step: (session: Remote<Session>) => Promise<Value>): Promise<Value | undefined> {
    try {
      return this.#session && (await step(this.#session));
    } catch (error) {
      this.crash = { process: failure(error) };
      await this.close();
    }
  }

  async close(): Promise<void> {
    await this.#session?.close();
    this.#session = undefined;
  }
}

/** A run fails for Sluice's sake alone: a host may well lack what a peer needs. */
export function oursFailed(
  runners: { entrant: Entrant; absence?: string }[],
  results: { entrants: Finisher[] }[],
): boolean {
  const absent = runners.filter(({ absence }) => absence !== undefined).map(({ entrant }) => entrant);
  const wrong = results
    .flatMap(({ entrants }) => entrants)
    .filter(({ outcomes }) => failures(outcomes).length > 0);
  return [...absent, ...wrong].some(({ role }) => role === "ours");
}
