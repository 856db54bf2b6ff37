// Loading the wasm, once.

import init, { setErrorClass } from "../pkg/sluice.js";
import { SluiceError } from "./error.js";
import { defaultWasm, readWasm } from "./platform.js";
import type { ContextOptions } from "./types.js";

let loading: Promise<void> | undefined;

/** Concurrent callers share one load. After a failure the next call tries again. */
export function loadWasm(source: ContextOptions["wasm"]): Promise<void> {
  return (loading ??= load(source ?? defaultWasm()).catch((error) => {
    loading = undefined;
    throw error;
  }));
}

async function load(source: NonNullable<ContextOptions["wasm"]>): Promise<void> {
  const located = typeof source === "string" || source instanceof URL;
  try {
    await init({ module_or_path: located ? await readWasm(source) : source });
  } catch (cause) {
    const error = new SluiceError(
      "unsupported",
      `Sluice's wasm could not be loaded${located ? ` from ${source}` : ""}: ${String(cause)}. ` +
        "Serve the package's pkg/sluice_bg.wasm there, or give its URL or bytes as the `wasm` option.",
    );
    throw Object.assign(error, { cause });
  }
  setErrorClass(SluiceError);
}
