// The devices and kernel variants that tests run on, and how much they run.
//
// SLUICE_TENSOR_SCALE=10 gives more and larger cases, for a real GPU. SLUICE_TENSOR_SEED gives other cases.

import { openContext, openDevice } from "../../support/contexts.js";
import { host, Usage } from "../../support/host.js";
import { forbidStrays } from "./strict.js";

export const SCALE = Number(host.env.SLUICE_TENSOR_SCALE ?? 1);
export const FIRST_SEED = Number(host.env.SLUICE_TENSOR_SEED ?? 0);

/** Only there to turn a hang into a failure. */
export const TIMEOUT_MS = 120_000 * SCALE;

const tuned = (name, tuning) => ({ name, tuning: { barriers: true, ...tuning } });

export const CHOSEN = { name: "as the adapter chooses" };
export const BARRIER_FREE = tuned("without barriers", { barriers: false });
export const BY_SHAPE = tuned("with barriers");
export const BASELINE = { ...tuned("on default limits and no features"), isBaseline: true };

/** The least of a device in compatibility mode, whatever this host would give one. */
export const COMPATIBLE = { ...BASELINE, name: "in compatibility mode", isCompatible: true };

const IMPORTED = { name: "on imported buffers", isImported: true };

/** Kernels with barriers are slow to compile on a software adapter, so scale 1 leaves out the repeats. */
export const whenScaled = (...variants) => (SCALE > 1 ? variants : []);

/** For ops that have one kernel. */
export const PLAIN = [CHOSEN, BASELINE, IMPORTED];
/** For ops that have a kernel with barriers and one without. */
export const CORE = [BARRIER_FREE, BASELINE, IMPORTED, ...whenScaled(BY_SHAPE)];

export const TILES = [1, 2, 3].map((tile) => tuned(`with tile ${tile}`, { tile }));
export const SOME_TILES = [...whenScaled(...TILES.slice(0, -1)), TILES.at(-1)];
export const LANES = [1, 2, 4, 8, 16, 32, 64, 128, 256].map((lanes) =>
  tuned(`with ${lanes} to a row`, { lanes }),
);
export const ATTENTIONS = [
  tuned("in the many-query kernel", { attention: 1 }),
  tuned("in the single-query kernel", { attention: 2 }),
  tuned("in the tiled kernel", { attention: 3 }),
];
/** With the keys, or the inner axis of a product, cut into parts. */
export const PARTED_ATTENTIONS = [2, 3].map((attention) =>
  tuned(`in parts, in kernel ${attention}`, { attention, parts: 3 }),
);
export const PARTED_PRODUCTS = [
  tuned("in parts, without barriers", { barriers: false, parts: 3 }),
  tuned("in parts, with tile 3", { tile: 3, parts: 2 }),
  tuned("in parts, with 4 to a row", { lanes: 4, parts: 9 }),
];

/** Puts uploads in buffers of the test's own, which have no padding for a kernel to rely on. */
function importUploads(gpu) {
  const tensor = gpu.tensor.bind(gpu);
  gpu.tensor = (data, options) => {
    const uploaded = tensor(data, options);
    const { shape, dtype, buffer } = uploaded;
    if (buffer.byteLength === 0 || buffer.byteLength % 4 !== 0) return uploaded;
    const usage = Usage.STORAGE | Usage.COPY_SRC | Usage.COPY_DST;
    const imported = gpu.importBuffer(gpu.device.createBuffer({ size: buffer.byteLength, usage }));
    buffer.copyTo(imported);
    return tensor(imported, { shape, dtype });
  };
}

/** It says that it has only the threads of a compatibility-mode device, and refuses a shader with more. */
function limitThreads(device) {
  const limits = { maxComputeInvocationsPerWorkgroup: 128, maxComputeWorkgroupSizeX: 128 };
  for (const name in device.limits) limits[name] ??= device.limits[name];
  Object.defineProperty(device, "limits", { value: limits });
  const create = device.createShaderModule.bind(device);
  device.createShaderModule = ({ code }) =>
    create({ code: `${code} ${/const THREADS\b/.test(code) ? "const_assert THREADS <= 128;" : ""}` });
}

/** A variant that overrides the choice of kernels also has its loads checked, unless the cases are scaled. */
export async function openVariant({ tuning, isBaseline, isCompatible, isImported }, options) {
  const device = isBaseline ? await openDevice() : undefined;
  if (isCompatible) limitThreads(device);
  const gpu = await openContext({ ...options, device });
  if (tuning) gpu.$home.core.tuneKernels(tuning);
  if ((tuning || isImported) && !isBaseline && SCALE === 1) forbidStrays(gpu.device);
  if (isImported) importUploads(gpu);
  return gpu;
}
