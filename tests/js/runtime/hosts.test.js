// What Sluice does differently for a browser or an adapter that it recognises.

import { expect } from "chai";
import { openContext, openDevice } from "../support/contexts.js";
import { Gate } from "../support/gates.js";
import { host } from "../support/host.js";
import { Spy } from "../support/spy.js";

const pause = () => new Promise((resolve) => setTimeout(resolve, 30));

async function openOn(adapterInfo) {
  const device = Object.defineProperty(await openDevice(), "adapterInfo", { value: adapterInfo });
  return { spy: new Spy(device), gpu: await openContext({ device }) };
}

const HARDWARE = { architecture: "hopper" };

describe("a wait for the GPU", () => {
  for (const [name, start] of [
    ["read", (gpu, data) => data.read()],
    ["sync", (gpu) => gpu.sync()],
  ]) {
    it(`is hurried in Firefox and Chromium alone, until the ${name} is done`, async () => {
      const { gpu, spy } = await openOn(HARDWARE);
      const [data, gate] = [gpu.buffer(4), new Gate(spy)];
      data.fill(1);
      const done = start(gpu, data);
      await gate.quiet();
      await pause();
      expect(spy.count("nudge") > 0).to.equal(["firefox", "chromium"].includes(host.name));
      gate.open();
      await done;
      spy.reset();
      await pause();
      expect([spy.count("nudge"), gpu.stats().submits]).to.deep.equal([0, 1]);
    });
  }

  it("is hurried in Chromium only while it is short, and not on a software adapter", async function () {
    if (host.name !== "chromium") this.skip();
    for (const adapterInfo of [HARDWARE, { isFallbackAdapter: true }]) {
      const { gpu, spy } = await openOn(adapterInfo);
      const gate = new Gate(spy);
      const done = gpu.buffer(4).read();
      await gate.quiet();
      await pause();
      if (adapterInfo === HARDWARE) spy.reset();
      await pause();
      expect(spy.count("nudge")).to.equal(0);
      gate.open();
      await done;
    }
  });
});

describe("a software adapter", () => {
  for (const [adapterInfo, isSoftware] of [
    [{ isFallbackAdapter: true }, true],
    [{ architecture: "swiftshader" }, true],
    [{ description: "llvmpipe (LLVM 15.0.6, 256 bits)" }, true],
    [{ architecture: "hopper", description: "" }, false],
  ]) {
    it(`is ${isSoftware ? "" : "not "}seen in ${JSON.stringify(adapterInfo)}`, async () => {
      const { gpu, spy } = await openOn(adapterInfo);
      const modules = spy.log("createShaderModule");
      expect(await gpu.tensor(new Float32Array(4096).fill(2)).sum().item()).to.equal(8192);
      expect(modules.some(([{ code }]) => code.includes("workgroupBarrier"))).to.equal(!isSoftware);
    });
  }
});
