// Lets a test need features or limits that not every adapter has.

import { expect } from "chai";
import { host } from "./host.js";

export const SUBGROUP_MATRIX = "chromium-experimental-subgroup-matrix";

/**
 * Skips the test, which is Mocha's `this`, on an adapter that lacks one of the features. On lavapipe it fails
 * instead: that run is there to test them, and takes the tests whose titles say "optional features".
 */
export async function needFeatures(test, ...features) {
  const adapter = await host.gpu.requestAdapter();
  const missing = features.filter((feature) => !adapter.features.has(feature));
  if (host.env.SLUICE_ADAPTER === "lavapipe") expect(missing, "missing features").to.deep.equal([]);
  if (missing.length > 0) test.skip();
}

/** Skips the test on an adapter that offers less than one of the limits, as all do under `--limits default`. */
export async function needLimits(test, limits) {
  const adapter = await host.gpu.requestAdapter();
  if (Object.entries(limits).some(([name, least]) => adapter.limits[name] < least)) test.skip();
}
