// The devices and kernel variants that tests run on, and how much they run.
//
// SLUICE_TENSOR_SCALE=10 gives more and larger cases, for a real GPU. SLUICE_TENSOR_SEED gives other cases.

import { openContext, openDevice } from "../../support/contexts.js";
import { host } from "../../support/host.js";

export const SCALE = Number(host.env.SLUICE_TENSOR_SCALE ?? 1);
export const FIRST_SEED = Number(host.env.SLUICE_TENSOR_SEED ?? 0);

/** Only there to turn a hang into a failure. */
export const TIMEOUT_MS = 120_000 * SCALE;

const tuned = (name, tuning) => ({ name, tuning: { barriers: true, ...tuning } });

export const CHOSEN = { name: "as the adapter chooses" };
export const BARRIER_FREE = tuned("without barriers", { barriers: false });
export const BY_SHAPE = tuned("with barriers");
export const BASELINE = { ...tuned("on default limits and no features"), isBaseline: true };

/** Every kernel family has these. */
export const CORE = [BARRIER_FREE, BY_SHAPE, BASELINE];

export const TILES = [1, 2, 3, 4, 5, 6].map((tile) => tuned(`with tile ${tile}`, { tile }));
export const LANES = [1, 2, 4, 8, 16, 32, 64, 128, 256].map((lanes) =>
  tuned(`with ${lanes} to a row`, { lanes }),
);
export const ATTENTIONS = [
  tuned("in the many-query kernel", { attention: 1 }),
  tuned("in the single-query kernel", { attention: 2 }),
];

export async function openVariant({ tuning, isBaseline }, options) {
  const gpu = await openContext({ ...options, ...(isBaseline && { device: await openDevice() }) });
  if (tuning) gpu.$home.core.tuneKernels(tuning);
  return gpu;
}
