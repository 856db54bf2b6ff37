// The wasm is loaded on first use, and once.

import { expect } from "chai";
import { host } from "../support/host.js";

describe("loading", () => {
  it("instantiates the wasm once for concurrent first calls, and not at import", async () => {
    const outcome = await host.isolated(async (load) => {
      let instances = 0;
      for (const name of ["instantiate", "instantiateStreaming", "Instance"]) {
        // Node instantiates wasm modules of its own, which import other names.
        const count = ([, imports = {}]) => (instances += Number(/sluice|wbg/.test(Object.keys(imports))));
        WebAssembly[name] = new Proxy(WebAssembly[name], {
          apply(target, self, args) {
            count(args);
            return Reflect.apply(target, self, args);
          },
          construct(target, args) {
            count(args);
            return Reflect.construct(target, args);
          },
        });
      }
      const { WebGpuContext } = await load();
      const atImport = instances;
      const contexts = await Promise.all([WebGpuContext.create(), WebGpuContext.create()]);
      const buffers = contexts.map((gpu, i) => gpu.buffer(Uint8Array.of(i + 1)));
      contexts.length = 0;
      for (let round = 0; round < 3; round++) {
        await (globalThis.gc ?? globalThis.TestUtils.gc)();
        await new Promise((resolve) => setTimeout(resolve));
      }
      const results = await Promise.all(buffers.map(async (buffer) => (await buffer.read())[0]));
      return { atImport, instances, results };
    });
    expect(outcome).to.deep.equal({ atImport: 0, instances: 1, results: [1, 2] });
  });
});
