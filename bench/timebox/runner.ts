// Keeps one entrant's process through a suite, and replaces it if a row kills it.
import type { Remote } from "../hosts/node.js";
import type { Adapter } from "../types.js";
import type { Entrant, Outcomes, Session } from "./types.js";

export class Runner {
  adapter?: Adapter;
  /** Why it could not start. It is not asked twice. */
  absence?: string;
  outcomes: Outcomes = {};
  #session?: Remote<Session>;

  constructor(
    readonly entrant: Entrant,
    private readonly suite: string,
    private readonly spawn: () => Remote<Session>,
  ) {}

  async prepare(row: string): Promise<void> {
    this.outcomes = {};
    if (!this.#session && this.absence === undefined) await this.#open();
    await this.#attempt((session) => session.call("prepare", row));
  }

  measure(budgetMs: number): Promise<void> {
    return this.#attempt((session) => session.call("measure", budgetMs));
  }

  finish(): Promise<void> {
    return this.#attempt(async (session) => (this.outcomes = await session.call("finish")));
  }

  async close(): Promise<void> {
    await this.#session?.close();
    this.#session = undefined;
  }

  async #open(): Promise<void> {
    this.#session = this.spawn();
    try {
      this.adapter = await this.#session.call("open", this.suite, this.entrant);
    } catch (error) {
      this.absence = (error as Error).message;
      await this.close();
    }
  }

  async #attempt(step: (session: Remote<Session>) => Promise<unknown>): Promise<void> {
    try {
      if (this.#session) await step(this.#session);
    } catch (error) {
      this.outcomes = { process: { error: (error as Error).message } };
      await this.close();
    }
  }
}
