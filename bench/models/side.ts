// One build of the package on the models suite's rows, for a comparison with another.
import type { Cost, Side } from "../against/types.js";
import { fastestOfFaultless, WrongResult } from "../harness/outcomes.js";
import type { Remote } from "../harness/remote.js";
import { median } from "../harness/timing.js";
import type { Adapter, Entrant } from "../harness/types.js";
import { difference } from "./check.js";
import { isWarm, measure, prepare, type Rules } from "./race.js";
import { rows } from "./rows.js";
import type { Job, Output, Session, Success } from "./types.js";

export function modelsSide(entrant: Entrant, rules: Rules): Side<Cost & { output: Output }> {
  let session: Remote<Session> | undefined, adapter: Adapter, job: Job, turns: Success[];
  return {
    async prepare(id) {
      if (!session) adapter = await (session = rules.spawn(entrant)).call("open", entrant);
      job = rows.find((row) => row.id === id)!.job(adapter.software);
      turns = [];
      if (isWarm(job)) await prepare(session, job);
      return adapter;
    },
    async turn() {
      // A peak of memory is the same each time.
      if (job.kind === "chat" && turns.length > 0) return;
      if (isWarm(job) && turns.length > 0) await prepare(session!, job);
      turns.push(fastestOfFaultless(await measure(session!, entrant, job, rules)));
    },
    finish() {
      const [{ output }] = turns;
      return Promise.resolve(
        output.memory
          ? { value: output.memory.peakBytes / 1e6, unit: "MB", output }
          : { value: median(turns.flatMap(({ samplesMs }) => samplesMs)), unit: "ms", output },
      );
    },
    compare(ours, theirs) {
      // A chat draws its tokens, so the last bit of a logit may fairly change them.
      const found = job.kind !== "chat" && difference(job, ours.output, theirs.output);
      if (found) throw new WrongResult(`by the other build's, ${found}`);
    },
    async close() {
      await session?.close();
      session = undefined;
    },
  };
}
