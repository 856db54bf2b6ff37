// Opens contexts and devices that are closed again when the test ends.

import { WebGpuContext } from "sluice-gpu";
import { afterTest } from "./cleanup.js";
import { host, Usage } from "./host.js";
import { Spy } from "./spy.js";

export async function openContext(options) {
  const gpu = await WebGpuContext.create({ gpu: host.gpu, ...options });
  afterTest(() => gpu.dispose());
  return gpu;
}

/** A device of the test's own, with the default limits and no features unless it asks. */
export async function openDevice(descriptor) {
  const adapter = await host.gpu.requestAdapter();
  const device = await adapter.requestDevice(descriptor);
  const destroy = device.destroy.bind(device);
  afterTest(destroy);
  return device;
}

/** A `GPU` whose real adapters pass through `change`, which may patch or replace them. */
export function wrapGpu(change) {
  return {
    requestAdapter: async (options) => change(await host.gpu.requestAdapter(options), options),
    getPreferredCanvasFormat: () => host.gpu.getPreferredCanvasFormat(),
    wgslLanguageFeatures: host.gpu.wgslLanguageFeatures,
  };
}

/** A `GPU` whose real devices are shown to `observe` before anyone else gets them. */
export function wrapDevices(observe) {
  return wrapGpu((adapter) => {
    const requestDevice = adapter.requestDevice.bind(adapter);
    adapter.requestDevice = async (descriptor) => {
      const device = await requestDevice(descriptor ?? {});
      await observe(device);
      return device;
    };
    return adapter;
  });
}

/** A context that owns its device. `spies` gains one for each device that `recover()` requests. */
export async function openSpied(options) {
  const spies = [];
  const wrapped = wrapDevices((device) => spies.push(new Spy(device)));
  const gpu = await openContext({ gpu: wrapped, ...options });
  spies[0].reset();
  return { gpu, spy: spies[0], spies };
}

/** A context on a device that the test owns. */
export async function openAdopted(options, descriptor) {
  const device = await openDevice(descriptor);
  const spy = new Spy(device);
  const gpu = await openContext({ device, ...options });
  spy.reset();
  return { gpu, spy, device };
}

/** How much each of the context's counters has risen when the returned function is called. */
export function statsSince(gpu) {
  const before = gpu.stats();
  return () => {
    const after = Object.entries(gpu.stats());
    return Object.fromEntries(after.map(([name, value]) => [name, value - before[name]]));
  };
}

/** Reads a `GPUBuffer` with plain WebGPU, so it sees only what has been submitted. */
export async function readRaw(device, buffer, size = buffer.size) {
  const staging = device.createBuffer({ size, usage: Usage.MAP_READ | Usage.COPY_DST });
  const encoder = device.createCommandEncoder();
  encoder.copyBufferToBuffer(buffer, 0, staging, 0, size);
  device.queue.submit([encoder.finish()]);
  await staging.mapAsync(1);
  const words = [...new Uint32Array(staging.getMappedRange())];
  staging.destroy();
  return words;
}
