// gpu.prepare with `tune`, under a clock that decides which kernel is the fastest.

import { expect } from "chai";
import { afterTest } from "../support/cleanup.js";
import { openSpied, statsSince } from "../support/contexts.js";
import { rejectsCode } from "../support/errors.js";
import { Fault, inject } from "../support/faults.js";
import { expectWorking } from "../support/kernels.js";
import { Random } from "../support/random.js";
import { Fill, stored } from "../tensor/support/operands.js";
import { expectAgreement } from "../tensor/support/property.js";
import { SCALE, TIMEOUT_MS } from "../tensor/support/variants.js";

/** `seen` gets each distinct submit, as its pipelines and grids. Number `fastest` of them takes the least time. */
async function openRigged() {
  const { gpu, spy } = await openSpied();
  gpu.$home.core.tuneKernels({ barriers: true });
  const [rig, pipelines] = [{ gpu, spy, seen: [], fastest: 0, lead: 100 }, []];
  let [now, pipeline, work] = [0, undefined, ""];
  performance.now = () => now;
  afterTest(() => delete performance.now);
  spy.hook("setPipeline", (proceed, [set]) => {
    if (!pipelines.includes((pipeline = set))) pipelines.push(set);
    return proceed();
  });
  spy.hook("dispatchWorkgroups", (proceed, grid) => {
    if (pipeline.label !== "sluice fill") work += `${pipelines.indexOf(pipeline)}: ${grid}; `;
    return proceed();
  });
  spy.hook("submit", (proceed) => {
    if (work && !rig.seen.includes(work)) rig.seen.push(work);
    if (work) now += work === rig.seen[rig.fastest] ? 300 - rig.lead : 300;
    work = "";
    return proceed();
  });
  return rig;
}

/** Each size is another problem, with the same candidates. */
const PROBLEMS = {
  "thin products": (of, size) => of([2, 16]).matmul(of([16, 4 + 4 * size])),
  // Tiles take a software adapter long to compile.
  ...(SCALE > 1 && { "tiled products": (of, size) => of([8 + size, 256]).matmul(of([256, 8])) }),
  convolutions: (of, size) => of([1 + size, 2, 6, 6]).conv2d(of([4, 2, 3, 3]), of([4])),
  attention: (of, size) =>
    of([1, 2, 1 + size, 4])
      .attention(of([1, 1, 256, 4]), of([1, 1, 256, 4]))
      .transpose([0, 2, 1, 3]),
  reductions: (of, size) => of([1 + size, SCALE > 1 ? 1024 : 64]).sum(1),
};

function builder(problem, size) {
  return (g) => {
    const random = new Random(size);
    return problem((shape) => stored(g, random, shape, "float32", Fill.small), size);
  };
}

describe("gpu.prepare with tune", function () {
  this.timeout(TIMEOUT_MS);

  for (const [name, problem] of Object.entries(PROBLEMS)) {
    it(`uses the fastest candidate for ${name}, which is compiled and right whichever it is`, async () => {
      const rig = await openRigged();
      for (let count = Infinity; rig.fastest < count; rig.fastest++) {
        const build = builder(problem, rig.fastest);
        await rig.gpu.prepare(() => build(rig.gpu), { tune: true });
        const [candidates, since] = [rig.seen.splice(0), statsSince(rig.gpu)];
        expect((count = candidates.length)).to.be.above(2);
        await expectAgreement(rig.gpu, (g) => (g === rig.gpu ? g.scope(() => build(g)) : build(g)));
        expect([rig.seen.splice(0), since().pipelinesCreated]).to.deep.equal([[candidates[rig.fastest]], 0]);
      }
    });
  }

  it("keeps the usual kernel against one that is barely faster, times a problem once, and changes no data", async () => {
    const rig = Object.assign(await openRigged(), { fastest: 1, lead: 3 });
    const { gpu } = rig;
    const [x, total] = [gpu.tensor(new Float32Array(64).fill(2)), gpu.tensor(5)];
    const body = () => total.assign(x.sum());
    await x.sum().item();
    const usual = rig.seen.splice(0);
    await gpu.prepare(body, { tune: true });
    const since = statsSince(gpu);
    await gpu.prepare(body, { tune: true });
    expect(since().submits).to.equal(0);
    expect(rig.seen.splice(0)).to.have.length.above(1);
    expect([await x.sum().item(), await total.item(), rig.seen]).to.deep.equal([128, 5, usual]);
  });

  it("works by the real clock", async () => {
    const { gpu } = await openSpied();
    gpu.$home.core.tuneKernels({ barriers: true });
    const build = builder((of) => of([2, 16]).sum(1), 0);
    await gpu.prepare(() => build(gpu), { tune: true });
    expect(gpu.stats()).to.include({ liveBytes: 0 }).and.have.property("dispatches").above(10);
    await expectAgreement(gpu, build);
  });

  it("rejects if its scratch memory fails", async () => {
    const { gpu, spy } = await openRigged();
    const x = gpu.tensor(new Float32Array(16));
    inject(spy, Fault.outOfMemory);
    await rejectsCode(
      "out-of-memory",
      gpu.prepare(() => x.sum(), { tune: true }),
    );
    await gpu.sync().catch(() => {});
    await expectWorking(gpu);
  });
});
