// Runs one contender on one row, in that contender's process, and checks the result of every run.
import { describeAdapter } from "../harness/adapter.js";
import { WrongResult } from "../harness/outcomes.js";
import { fillRandom, nthSeed } from "../harness/random.js";
import { time } from "../harness/timing.js";
import { contenders } from "./contenders/index.js";
import { rows } from "./rows.js";
import type { Row, Session, Trial, Words } from "./types.js";

export function createSession(gpu: GPU): Session {
  let row: Row, trial: Trial, size: number, input: Words;
  let runs = 0;
  return {
    async start(id, { contender, maxBatch }) {
      row = rows.find((other) => other.id === id)!;
      const prepare = (await contenders[contender].load()).trials[row.trial];
      if (!prepare) return undefined;
      const adapter = await describeAdapter(gpu);
      size = row.sizes[adapter.software ? 1 : 0];
      input = new Uint32Array(row.workload.inputWords(size));
      trial = await prepare({ gpu, size, clock: row.clock ?? "wall", maxBatch });
      return { size, adapter, gauges: await trial.gauges?.() };
    },
    async sample() {
      // New numbers each time: a run that did nothing would otherwise pass on the last one's result.
      fillRandom(input, nthSeed(++runs));
      await trial.load(input);
      const ms = await time(() => trial.run(), row.clock ?? "wall");
      check(await trial.result(), row.workload.expected(input, size));
      return { ms, gauges: await trial.gauges?.() };
    },
  };
}

function check(found: Words, expected: Words): void {
  if (found.length !== expected.length) {
    throw new WrongResult(`${found.length} words, not ${expected.length}`);
  }
  for (let i = 0; i < found.length; i++) {
    if (found[i] !== expected[i]) throw new WrongResult(`word ${i} is ${found[i]}, not ${expected[i]}`);
  }
}
