// The package works in workers, and under a content security policy.

import { expect } from "chai";
import { afterTest } from "../support/cleanup.js";
import { host } from "../support/host.js";

const SCRIPT = "/fixtures/worker.js";

function ask(worker) {
  const { port1, port2 } = new MessageChannel();
  worker.postMessage("sum", [port2]);
  return new Promise((resolve) => (port1.onmessage = ({ data }) => resolve(data)));
}

describe("the package", () => {
  it("computes in a dedicated worker", async () => {
    const worker = new Worker(SCRIPT, { type: "module" });
    afterTest(() => worker.terminate());
    expect(await ask(worker)).to.deep.equal([3]);
  });

  it("computes in a shared worker", async () => {
    const { port } = new SharedWorker(SCRIPT, { type: "module" });
    afterTest(() => port.close());
    expect(await ask(port)).to.deep.equal([3]);
  });

  it("computes in a service worker, or says that WebGPU is not available there", async () => {
    const registration = await navigator.serviceWorker.register(SCRIPT, { type: "module" });
    afterTest(() => registration.unregister());
    const { installing, waiting, active } = registration;
    const answer = await ask(installing ?? waiting ?? active);
    if (host.name === "firefox") expect(answer).to.match(/^SluiceError: WebGPU is not available/);
    else expect(answer).to.deep.equal([3]);
  });

  it("draws to an OffscreenCanvas in a worker", async () => {
    const pixel = await host.isolated(async (load) => {
      const gpu = await (await load()).WebGpuContext.create();
      const canvas = new OffscreenCanvas(1, 1);
      gpu.bindCanvas(canvas).drawImageFromBuffer(gpu.buffer(Uint8Array.of(0, 255, 0, 255)), 1, 1);
      const context = new OffscreenCanvas(1, 1).getContext("2d");
      context.drawImage(canvas.transferToImageBitmap(), 0, 0);
      return [...context.getImageData(0, 0, 1, 1).data];
    });
    expect(pixel).to.deep.equal([0, 255, 0, 255]);
  });

  it("computes on a page that allows only its own scripts and wasm", async () => {
    const frame = Object.assign(document.createElement("iframe"), { src: "/strict.html" });
    afterTest(() => frame.remove());
    const message = new Promise((resolve) => addEventListener("message", resolve, { once: true }));
    document.body.append(frame);
    expect((await message).data).to.deep.equal({ result: [3], violations: ["inline"] });
  });
});
