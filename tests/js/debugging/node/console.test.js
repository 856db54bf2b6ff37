// What Node prints of an object, and of an error that nothing catches.

import { spawnSync } from "node:child_process";
import { inspect } from "node:util";
import { expect } from "chai";
import { openContext } from "../../support/contexts.js";
import { host } from "../../support/host.js";

describe("Node's console", () => {
  it("shows an object as its text", async () => {
    const x = (await openContext()).zeros([2]);
    expect(inspect([x, new Proxy(x.buffer, {})])).to.equal("[ Tensor float32 [2], DeviceBuffer 8 bytes ]");
  });

  for (const [kind, body, words] of [
    ["throw", "gpu.buffer(-1)", "whole number"],
    ["rejection", "const read = gpu.buffer(4).read(); gpu.dispose(); await read", "disposed"],
  ]) {
    it(`shows an uncaught ${kind} in a few short lines`, () => {
      const source = `import { WebGpuContext } from ${JSON.stringify(host.packageUrl)};
        const gpu = await WebGpuContext.create();
        ${body};`;
      const { stderr } = spawnSync(process.execPath, ["--input-type=module", "--eval", source], {
        encoding: "utf8",
        timeout: 30_000,
      });
      expect(stderr).to.include("SluiceError").and.include(words);
      expect(stderr.length).to.be.below(4000);
    });
  }
});
