// Times a row's entrants in alternating rounds, so that a drift in the machine's speed falls on all of them alike.
import type { Remote } from "../harness/remote.js";
import { median } from "../harness/timing.js";
import type { Entrant } from "../harness/types.js";
import type { Gauges, Row, RowResult, Session } from "./types.js";

// Enough for the JS and wasm compilers to reach their top tiers, without a slow row taking minutes over it.
const WARM_UP = { runs: 30, ms: 1500 };
const SAMPLES_PER_ROUND = 3;

interface Racer {
  entrant: Entrant;
  session: Remote<Session>;
  samplesMs: number[];
  gauges: Gauges[];
}

export async function race(
  row: Row,
  entrants: Entrant[],
  rounds: number,
  openSession: () => Remote<Session>,
): Promise<RowResult> {
  const result: RowResult = {
    id: row.id,
    size: 0,
    adapter: { name: "", software: false },
    scores: [],
    errors: [],
  };
  const running = new Set<Racer>();

  const retire = (racer: Racer) => {
    running.delete(racer);
    return racer.session.close();
  };
  // One contender's failure must not cost the others their figures.
  const attempt = (racer: Racer, step: () => Promise<void>) =>
    step().catch((error: Error) => {
      result.errors.push(`${racer.entrant.contender}: ${error.message}`);
      return retire(racer);
    });

  for (const entrant of entrants) {
    const racer: Racer = { entrant, session: openSession(), samplesMs: [], gauges: [] };
    running.add(racer);
    await attempt(racer, async () => {
      const started = await racer.session.call("start", row.id, entrant);
      if (!started) return retire(racer);
      result.size = started.size;
      result.adapter = started.adapter;
      if (started.gauges) racer.gauges.push(started.gauges);
      if (!row.laps) await warmUp(racer.session);
    });
  }

  for (let round = 0; round < (row.laps ? 1 : rounds); round++) {
    const order = round % 2 === 0 ? [...running] : [...running].reverse();
    for (const racer of order) await attempt(racer, () => takeTurn(racer, row.laps));
  }

  for (const racer of running) {
    const { entrant, samplesMs, gauges } = racer;
    result.scores.push({ ...entrant, medianMs: median(samplesMs), samplesMs, gauges });
    await retire(racer);
  }
  return result;
}

export async function warmUp(session: Remote<Session>): Promise<void> {
  const deadline = performance.now() + WARM_UP.ms;
  for (let run = 0; run < WARM_UP.runs && performance.now() < deadline; run++) await session.call("sample");
}

async function takeTurn({ session, samplesMs, gauges }: Racer, laps?: number): Promise<void> {
  // The first run of a turn pays for the GPU's switch from another process.
  if (!laps) await session.call("sample");
  for (let i = 0; i < (laps ?? SAMPLES_PER_ROUND); i++) {
    const sample = await session.call("sample");
    samplesMs.push(sample.ms);
    if (sample.gauges) gauges.push(sample.gauges);
  }
}
