// Random programs of fused expressions, writes, kernels, exports, scopes and replays match the reference.

import { expect } from "chai";
import { Judge } from "./support/compare.js";
import { ACCUMULATE, runProgram } from "./support/program.js";
import {
  BARRIER_FREE,
  BASELINE,
  BY_SHAPE,
  FIRST_SEED,
  openVariant,
  SCALE,
  TIMEOUT_MS,
} from "./support/variants.js";

const STEPS = 60;
const PROGRAMS = 4 * SCALE;

const SETTINGS = [
  [BARRIER_FREE, {}],
  [BY_SHAPE, { maxBatch: 1 }],
  [BASELINE, { poolBytes: 0 }],
];

describe("tensor programs", () => {
  SETTINGS.forEach(([variant, options], setting) => {
    it(`${PROGRAMS} random ones agree with the reference under ${JSON.stringify(options)}, ${variant.name}`, async () => {
      const gpu = await openVariant(variant, options);
      const [kernel, judge] = [await gpu.kernel(ACCUMULATE), new Judge()];
      for (let i = 0; i < PROGRAMS; i++) {
        await runProgram(gpu, kernel, judge, (FIRST_SEED * PROGRAMS + i) * SETTINGS.length + setting, STEPS);
      }
      await gpu.sync();
      judge.expectDecisive();
      expect(gpu.stats().liveBytes).to.equal(0);
    }).timeout(TIMEOUT_MS);
  });
});
