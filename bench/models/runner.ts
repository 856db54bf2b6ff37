// Runs one entrant's rows: the warm ones in a process that it keeps, and each start in a fresh one.
import type { Remote } from "../hosts/node.js";
import type { Entrant } from "../timebox/types.js";
import { median } from "../timing.js";
import type { Adapter } from "../types.js";
import { failure } from "./session.js";
import type { Job, Outcome, Outcomes, Session } from "./types.js";

const STARTS = 3;
/** A way takes no further start once its starts, with their processes, have taken this long. */
const STARTS_MS = 4000;
const NO_SHADER_CACHE = { __GL_SHADER_DISK_CACHE: "0", MESA_SHADER_CACHE_DISABLE: "true" };

export class Runner {
  adapter?: Adapter;
  /** Why it could not start. It is not asked twice. */
  absence?: string;
  #session?: Remote<Session>;
  #crash?: { error: string };

  constructor(
    readonly entrant: Entrant,
    private readonly spawn: (env?: NodeJS.ProcessEnv) => Remote<Session>,
  ) {}

  async open(): Promise<void> {
    if (this.#session || this.absence !== undefined) return;
    this.#session = this.spawn();
    try {
      this.adapter = await this.#session.call("open", this.entrant);
    } catch (error) {
      this.absence = failure(error).error;
      await this.close();
    }
  }

  async prepare(job: Job): Promise<void> {
    await this.open();
    this.#crash = undefined;
    const session = this.#session;
    if (!session || !isWarm(job)) return;
    try {
      for (const way of await session.call("ways", job)) await session.call("prepare", job, way);
    } catch (error) {
      await this.#crashed(error);
    }
  }

  async measure(job: Job, budgetMs: number, profile: boolean): Promise<Outcomes> {
    const session = this.#session;
    if (!session) return this.#crash ? { process: this.#crash } : {};
    try {
      if (isWarm(job)) return await session.call("measure", budgetMs, profile);
      const outcomes: Outcomes = {};
      for (const way of await session.call("ways", job)) {
        outcomes[way] = await (job.kind === "start"
          ? this.#starts(job, way, profile).catch(failure)
          : session.call("once", job, way, profile));
      }
      return outcomes;
    } catch (error) {
      return { process: await this.#crashed(error) };
    }
  }

  async close(): Promise<void> {
    await this.#session?.close();
    this.#session = undefined;
  }

  async #crashed(error: unknown): Promise<{ error: string }> {
    await this.close();
    return (this.#crash = failure(error));
  }

  async #starts(job: Job, way: string, profile: boolean): Promise<Outcome> {
    const samplesMs: number[] = [];
    const deadline = performance.now() + STARTS_MS;
    for (;;) {
      const session = this.spawn(NO_SHADER_CACHE);
      try {
        await session.call("open", this.entrant);
        const outcome = await session.call("once", job, way, profile);
        if ("error" in outcome) return outcome;
        samplesMs.push(outcome.medianMs);
        if (samplesMs.length === STARTS || performance.now() > deadline) {
          return { ...outcome, samplesMs, medianMs: median(samplesMs) };
        }
      } finally {
        await session.close();
      }
    }
  }
}

const isWarm = ({ kind }: Job) => kind === "embed" || kind === "decode";
