// Runs one contender's jobs, in that contender's process.
import { describeAdapter } from "../harness/adapter.js";
import { failure } from "../harness/outcomes.js";
import { contenders } from "./contenders/index.js";
import type { Open, Session } from "./types.js";

export function createSession(gpu: GPU): Session {
  let run: Awaited<ReturnType<Open>>;
  return {
    async open({ contender, maxBatch }) {
      const adapter = await describeAdapter(gpu);
      run = await (await contenders[contender].load()).open({ gpu, maxBatch, software: adapter.software });
      return adapter;
    },
    run: (job) => run(job).catch(failure),
  };
}
