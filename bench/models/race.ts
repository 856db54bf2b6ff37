// Runs one row. Entrants prepare side by side, but are timed one at a time, and each start in a fresh process.
import { failure, type Finisher, type Outcomes } from "../harness/outcomes.js";
import type { Remote } from "../harness/remote.js";
import type { Runner } from "../harness/runner.js";
import { median } from "../harness/timing.js";
import type { Entrant } from "../harness/types.js";
import type { Job, Session, Success } from "./types.js";

/** A way takes no further start once its starts, with their processes, have taken this long. */
const STARTS_MS = 4000;
const NO_SHADER_CACHE = { __GL_SHADER_DISK_CACHE: "0", MESA_SHADER_CACHE_DISABLE: "true" };

export interface Rules {
  /** The most fresh processes that a first result is timed in. */
  starts: number;
  budgetMs: number;
  profile: boolean;
  spawn: (entrant: Entrant, env?: NodeJS.ProcessEnv) => Remote<Session>;
}

export const isWarm = ({ kind }: Job) => kind === "embed" || kind === "decode";

export async function race(job: Job, field: Runner<Session>[], rules: Rules): Promise<Finisher<Success>[]> {
  await Promise.all(
    field.map(async (runner) => {
      await runner.open();
      if (isWarm(job)) await runner.attempt((session) => prepare(session, job));
    }),
  );
  const finishers: Finisher<Success>[] = [];
  for (const runner of field) {
    const outcomes = await runner.attempt((session) => measure(session, runner.entrant, job, rules));
    finishers.push({ ...runner.entrant, outcomes: outcomes ?? runner.crash ?? {} });
  }
  return finishers;
}

export async function prepare(session: Remote<Session>, job: Job): Promise<void> {
  for (const way of await session.call("ways", job)) await session.call("prepare", job, way);
}

export async function measure(session: Remote<Session>, entrant: Entrant, job: Job, rules: Rules) {
  if (isWarm(job)) return session.call("measure", rules.budgetMs, rules.profile);
  const outcomes: Outcomes<Success> = {};
  for (const way of await session.call("ways", job)) {
    outcomes[way] = await (job.kind === "start"
      ? timeStarts(entrant, job, way, rules).catch(failure)
      : session.call("once", job, way, rules.profile));
  }
  return outcomes;
}

async function timeStarts(entrant: Entrant, job: Job, way: string, rules: Rules): Promise<Success> {
  const samplesMs: number[] = [];
  const deadline = performance.now() + STARTS_MS;
  for (;;) {
    const session = rules.spawn(entrant, NO_SHADER_CACHE);
    try {
      await session.call("open", entrant);
      const success = await session.call("once", job, way, rules.profile);
      samplesMs.push(success.medianMs);
      if (samplesMs.length === rules.starts || performance.now() > deadline) {
        return { ...success, samplesMs, medianMs: median(samplesMs) };
      }
    } finally {
      await session.close();
    }
  }
}
