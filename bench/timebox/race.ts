// Runs one row. Entrants prepare and check side by side, but are timed one at a time.
import type { Runner } from "../harness/runner.js";
import type { RowResult, Session } from "./types.js";

/** In each round everyone has `budgetMs` for each way, and another goes first. Undefined if nobody could start. */
export async function race(
  id: string,
  field: Runner<Session>[],
  budgetMs: number,
  rounds = 1,
): Promise<RowResult | undefined> {
  await Promise.all(
    field.map(async (runner) => {
      await runner.open();
      await runner.attempt((session) => session.call("prepare", id));
    }),
  );
  for (let round = 0; round < rounds; round++) {
    for (let turn = 0; turn < field.length; turn++) {
      await field[(round + turn) % field.length].attempt((session) => session.call("measure", budgetMs));
    }
  }
  const entrants = await Promise.all(
    field
      .filter(({ absence }) => absence === undefined)
      .map(async (runner) => {
        const outcomes = await runner.attempt((session) => session.call("finish"));
        return { ...runner.entrant, outcomes: outcomes ?? runner.crash ?? {} };
      }),
  );
  const adapter = field.find((runner) => runner.adapter)?.adapter;
  if (field.some((runner) => runner.adapter && runner.adapter.software !== adapter?.software)) {
    throw new Error("Only some contenders have a software adapter, so their rows differ in size.");
  }
  return adapter && { id, adapter, entrants };
}
