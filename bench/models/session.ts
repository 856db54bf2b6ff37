// Times one contender's ways, in that contender's process.
import { describeAdapter } from "../harness/adapter.js";
import { measure, type Timing } from "../harness/measure.js";
import { type Failure, failure, type Outcomes } from "../harness/outcomes.js";
import { time } from "../harness/timing.js";
import { contenders } from "./contenders/index.js";
import type { Engine, Session, Success, Trial } from "./types.js";

/** A GPU's clocks drop while it idles or waits for a compiler. */
const WARM_UP_MS = 300;

export function createSession(gpu: GPU): Session {
  let engine: Engine;
  const prepared = new Map<string, Trial | Failure>();

  return {
    async open({ contender, maxBatch }) {
      const adapter = await describeAdapter(gpu);
      engine = await (await contenders[contender].load()).open({ gpu, maxBatch, software: adapter.software });
      return adapter;
    },

    ways: (job) => Promise.resolve(Object.keys(engine(job))),

    async prepare(job, way) {
      try {
        const trial = await engine(job)[way]();
        await trial.run(1);
        prepared.set(way, trial);
      } catch (error) {
        prepared.set(way, failure(error));
      }
    },

    async measure(budgetMs, profile) {
      const outcomes: Outcomes<Success> = {};
      for (const [way, trial] of prepared) {
        outcomes[way] =
          "error" in trial
            ? trial
            : await measure(trial, budgetMs, WARM_UP_MS)
                .then((timing) => finish(trial, timing, profile))
                .catch(failure);
      }
      prepared.clear();
      return outcomes;
    },

    async once(job, way, profile) {
      const trial = await engine(job)[way]();
      const ms = await time(() => trial.run(1), "wall");
      return finish(trial, { count: 1, samplesMs: [ms], medianMs: ms }, profile);
    },
  };
}

async function finish(trial: Trial, timing: Timing, profile: boolean): Promise<Success> {
  const output = await trial.output();
  // JSON would carry a NaN to the parent as null.
  if (!output.values.every(Number.isFinite)) throw new Error("The output is not finite.");
  // A profile that fails must not cost the timing.
  const text = profile ? await trial.profile?.().catch((error: unknown) => failure(error).error) : undefined;
  await trial.dispose?.();
  return { ...timing, output, profile: text };
}
