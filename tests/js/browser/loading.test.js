// Finding the wasm and WebGPU in a browser.

import { expect } from "chai";
import { shadow } from "../support/cleanup.js";
import { openContext } from "../support/contexts.js";
import { rejectsCode } from "../support/errors.js";
import { host } from "../support/host.js";
import { expectWorking } from "../support/kernels.js";

/** In a new realm, tries each of `sources` in turn as the `wasm` option. */
function loadFrom(sources) {
  return host.isolated(async (load, sources) => {
    const { WebGpuContext } = await load();
    const bytes = async (url) => (await fetch(url)).arrayBuffer();
    const forms = {
      default: () => undefined,
      string: (url) => url,
      URL: (url) => new URL(url),
      bytes,
      module: async (url) => WebAssembly.compile(await bytes(url)),
    };
    const outcomes = [];
    for (const [form, url] of sources) {
      try {
        const gpu = await WebGpuContext.create({ wasm: await forms[form](url) });
        outcomes.push([...(await gpu.buffer(Uint8Array.of(3)).read())]);
      } catch (error) {
        outcomes.push({ name: error.name, message: error.message });
      }
    }
    const fetched = performance.getEntriesByType("resource").map(({ name }) => name);
    return { outcomes, fetched: fetched.filter((name) => name.includes(".wasm")) };
  }, sources);
}

describe("loading in a browser", () => {
  let wasmUrl;

  before(async () => {
    [wasmUrl] = (await loadFrom([["default"]])).fetched;
  });

  for (const form of ["string", "URL", "bytes", "module"]) {
    it(`takes the wasm as a ${form}, and fetches no other`, async () => {
      const url = `${wasmUrl}?given`;
      expect(await loadFrom([[form, url]])).to.deep.equal({ outcomes: [[3]], fetched: [url] });
    });
  }

  it("accepts the right bytes under a wrong MIME type", async () => {
    const { outcomes } = await loadFrom([["string", `${wasmUrl}?type=text/plain`]]);
    expect(outcomes).to.deep.equal([[3]]);
  });

  for (const [what, path] of [
    ["a web page", "/index.html"],
    ["nothing", "/missing.wasm"],
  ]) {
    it(`gives the URL and the remedy when ${what} is served, and can try again`, async () => {
      const { href } = new URL(path, location.href);
      const { outcomes } = await loadFrom([["string", href], ["default"]]);
      expect(outcomes[0].name).to.equal("SluiceError");
      expect(outcomes[0].message).to.include(href);
      expect(outcomes[0].message.replace(href, "")).to.match(/\bwasm\b/);
      expect(outcomes[1]).to.deep.equal([3]);
    });
  }

  it("says so when the browser has no WebGPU, and takes a given one", async () => {
    shadow(navigator, "gpu", undefined);
    await rejectsCode("unsupported", openContext({ gpu: undefined }), "WebGPU");
    await expectWorking(await openContext());
    expect(navigator.gpu).to.equal(undefined);
  });
});
