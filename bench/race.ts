// Times a row's entries in alternating rounds, so that a drift in the machine's speed falls on all of them alike.
import { median } from "./timing.js";
import type { Entry, Gauges, RemoteSession, Row, RowResult } from "./types.js";

// Enough for the JS and wasm compilers to reach their top tiers, without a slow row taking minutes over it.
const WARM_UP = { runs: 30, ms: 1500 };
const SAMPLES_PER_ROUND = 3;

interface Runner {
  entry: Entry;
  session: RemoteSession;
  samplesMs: number[];
  gauges: Gauges[];
}

export async function race(
  row: Row,
  entries: Entry[],
  rounds: number,
  openSession: () => RemoteSession | Promise<RemoteSession>,
): Promise<RowResult> {
  const result: RowResult = {
    id: row.id,
    size: 0,
    adapter: { name: "", software: false },
    scores: [],
    errors: [],
  };
  const running = new Set<Runner>();

  const retire = (runner: Runner) => {
    running.delete(runner);
    return runner.session.close();
  };
  // One contender's failure must not cost the others their figures.
  const attempt = (runner: Runner, step: () => Promise<void>) =>
    step().catch((error: Error) => {
      result.errors.push(`${runner.entry.contender}: ${error.message}`);
      return retire(runner);
    });

  for (const entry of entries) {
    const runner: Runner = { entry, session: await openSession(), samplesMs: [], gauges: [] };
    running.add(runner);
    await attempt(runner, async () => {
      const started = await runner.session.start(entry);
      if (!started) return retire(runner);
      result.size = started.size;
      result.adapter = started.adapter;
      if (started.gauges) runner.gauges.push(started.gauges);
      if (!row.laps) await warmUp(runner.session);
    });
  }

  for (let round = 0; round < (row.laps ? 1 : rounds); round++) {
    const order = round % 2 === 0 ? [...running] : [...running].reverse();
    for (const runner of order) await attempt(runner, () => takeTurn(runner, row.laps));
  }

  for (const runner of running) {
    const { entry, samplesMs, gauges } = runner;
    const { contender, maxBatch } = entry;
    result.scores.push({ contender, maxBatch, medianMs: median(samplesMs), samplesMs, gauges });
    await retire(runner);
  }
  return result;
}

async function warmUp(session: RemoteSession): Promise<void> {
  const deadline = performance.now() + WARM_UP.ms;
  for (let run = 0; run < WARM_UP.runs && performance.now() < deadline; run++) await session.sample();
}

async function takeTurn({ session, samplesMs, gauges }: Runner, laps?: number): Promise<void> {
  // The first run of a turn pays for the GPU's switch from another process.
  if (!laps) await session.sample();
  for (let i = 0; i < (laps ?? SAMPLES_PER_ROUND); i++) {
    const sample = await session.sample();
    samplesMs.push(sample.ms);
    if (sample.gauges) gauges.push(sample.gauges);
  }
}
