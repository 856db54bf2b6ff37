// One build of the package on a time-boxed suite's rows, for a comparison with another.
import type { Side } from "../against/types.js";
import { fastestOfFaultless } from "../harness/outcomes.js";
import type { Remote } from "../harness/remote.js";
import type { Adapter, Entrant } from "../harness/types.js";
import type { Session } from "./types.js";

export function timeBoxedSide(entrant: Entrant, spawn: () => Remote<Session>, budgetMs: number): Side {
  let session: Remote<Session> | undefined, adapter: Adapter;
  return {
    async prepare(row) {
      if (!session) adapter = await (session = spawn()).call("open", entrant);
      await session.call("prepare", row);
      return adapter;
    },
    turn: () => session!.call("measure", budgetMs / 2),
    finish: async () => ({ value: fastestOfFaultless(await session!.call("finish")).medianMs, unit: "ms" }),
    async close() {
      await session?.close();
      session = undefined;
    },
  };
}
