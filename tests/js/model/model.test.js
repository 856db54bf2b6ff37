// Seeded random programs give what a plain byte-array model gives.
//
// SLUICE_MODEL_OPS sets the number of steps in all, and SLUICE_MODEL_SEED the first seed.

import { expect } from "chai";
import { KiB } from "../support/bytes.js";
import { openContext } from "../support/contexts.js";
import { host } from "../support/host.js";
import { MIX } from "./commands.js";
import { runProgram } from "./program.js";
import { STAMP } from "./textures.js";

const STEPS_PER_PROGRAM = 80;

const SETTINGS = [
  {},
  { maxBatch: 1 },
  { maxBatch: 2, poolBytes: 2 * KiB },
  { maxBatch: 7 },
  { poolBytes: 0 },
  { maxBatch: 100_000, poolBytes: 16 * KiB },
];

const steps = Number(host.env.SLUICE_MODEL_OPS ?? 300 * STEPS_PER_PROGRAM);
const firstSeed = Number(host.env.SLUICE_MODEL_SEED ?? 0);
const programs = Math.ceil(steps / STEPS_PER_PROGRAM / SETTINGS.length);

describe("the model", () => {
  SETTINGS.forEach((options, index) => {
    it(`agrees with ${programs} random programs under ${JSON.stringify(options)}`, async function () {
      this.timeout(this.timeout() * Math.ceil(programs / 50));
      // One context for all, so that each program starts with a pool full of old bytes.
      const gpu = await openContext(options);
      const kernels = { kernel: await gpu.kernel(MIX), stamp: await gpu.kernel(STAMP) };
      for (let i = 0; i < programs; i++) {
        await runProgram(gpu, kernels, firstSeed + index + i * SETTINGS.length, STEPS_PER_PROGRAM);
      }
      await gpu.sync();
      expect(gpu.stats().dispatches).to.be.above(programs);
      expect(gpu.stats().texturesCreated).to.be.above(0);
      expect(gpu.stats().liveBytes).to.equal(0);
      expect(gpu.stats().pooledBytes).to.be.at.most(options.poolBytes ?? Infinity);
    });
  });
});
