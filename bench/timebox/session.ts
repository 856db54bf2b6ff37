// Runs one contender on row after row, in that contender's process, and checks what each of its ways computed.
import { describeAdapter } from "../harness/adapter.js";
import { openHeater } from "../harness/heater.js";
import { measure, pooled } from "../harness/measure.js";
import { failure, type Outcomes } from "../harness/outcomes.js";
import type { Definition, Engine, Row, Session, Trial, Work } from "./types.js";

export function createSession<Job>(gpu: GPU, suite: Definition<Job>): Session {
  let engine: Engine<Job>, software: boolean, heat: (() => Promise<void>) | undefined;
  let row: Row<Job>, work: Work<Job>, job: Job, outcomes: Outcomes;
  const trials = new Map<string, Trial>();

  // One way's failure must not cost the contender its other ways.
  async function attempt(way: string, step: () => Promise<unknown>) {
    if (outcomes[way] && "error" in outcomes[way]) return;
    await step().catch((error: unknown) => (outcomes[way] = failure(error)));
  }

  return {
    async open({ contender, maxBatch }) {
      const adapter = await describeAdapter(gpu);
      software = adapter.software;
      if (!software) heat = await openHeater(gpu);
      engine = await (await suite.contenders[contender].load()).open({ gpu, maxBatch });
      return adapter;
    },

    async prepare(id) {
      row = suite.rows.find((other) => other.id === id)!;
      work = row.work(software);
      job = work.job();
      outcomes = {};
      for (const [way, make] of Object.entries(engine.ways(job))) {
        await attempt(way, async () => {
          const trial = await make();
          trials.set(way, trial);
          // The first run compiles.
          if (!trial.slow) await trial.run(1);
        });
      }
    },

    async measure(budgetMs) {
      if (trials.size > 0) await heat?.();
      for (const [way, trial] of trials) {
        await attempt(way, async () => {
          const [earlier, timing] = [
            outcomes[way],
            await measure(trial, budgetMs * (suite.budgetShare ?? 1), row.warmUpMs),
          ];
          outcomes[way] = earlier && "samplesMs" in earlier ? pooled(earlier, timing) : timing;
        });
      }
    },

    async finish() {
      for (const [way, trial] of trials) {
        await attempt(way, async () => work.check(job, await trial.result(), trial.inHalves));
        await trial.dispose();
      }
      trials.clear();
      return outcomes;
    },
  };
}
