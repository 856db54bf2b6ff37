// One build of the package on the runtime suite's rows, for a comparison with another.
import type { Side } from "../against/types.js";
import type { Remote } from "../harness/remote.js";
import { entrantsOf } from "../harness/entrants.js";
import { median } from "../harness/timing.js";
import { contenders } from "./contenders/index.js";
import { warmUp } from "./race.js";
import { rows } from "./rows.js";
import type { Hosts, Session } from "./types.js";

const TURN_MS = 40;

export function runtimeSide(hosts: Hosts, maxBatch?: number): Side {
  const [entrant] = entrantsOf(contenders, ["sluice"], [maxBatch]);
  let session: Remote<Session> | undefined, samplesMs: number[];
  const close = async () => {
    await session?.close();
    session = undefined;
  };
  return {
    async prepare(id) {
      session = hosts[rows.find((row) => row.id === id)!.host ?? "chosen"]?.();
      if (!session) return undefined;
      const started = await session.call("start", id, entrant);
      await warmUp(session);
      samplesMs = [];
      return started?.adapter;
    },
    async turn() {
      const turn: number[] = [];
      const deadline = performance.now() + TURN_MS;
      do turn.push((await session!.call("sample")).ms);
      while (performance.now() < deadline);
      // The first run pays for the GPU's switch from another process. That is nothing to a run that fills a turn.
      samplesMs.push(...turn.slice(turn.length > 1 ? 1 : 0));
    },
    finish: () => close().then(() => ({ value: median(samplesMs), unit: "ms" })),
    close,
  };
}
