// Runs one contender on one row, in that contender's process, and checks the result of every run.
import { describeAdapter } from "./adapter.js";
import { contenders, rows } from "./registry.js";
import { time } from "./timing.js";
import type { Row, Session, Trial, Words } from "./types.js";

export function createSession(gpu: GPU): Session {
  let row: Row, trial: Trial, size: number, input: Words;
  let runs = 0;
  return {
    async start({ row: id, contender, maxBatch }) {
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
      randomise(input, ++runs);
      await trial.load(input);
      const ms = await time(() => trial.run(), row.clock ?? "wall");
      check(await trial.result(), row.workload.expected(input, size));
      return { ms, gauges: await trial.gauges?.() };
    },
  };
}

function randomise(words: Words, seed: number): void {
  let state = Math.imul(seed, 0x9e3779b9);
  for (let i = 0; i < words.length; i++) {
    state ^= state << 13;
    state ^= state >>> 17;
    words[i] = state ^= state << 5;
  }
}

function check(found: Words, expected: Words): void {
  if (found.length !== expected.length) {
    throw new Error(`Wrong result: ${found.length} words, not ${expected.length}.`);
  }
  for (let i = 0; i < found.length; i++) {
    if (found[i] !== expected[i])
      throw new Error(`Wrong result: word ${i} is ${found[i]}, not ${expected[i]}.`);
  }
}
