// Loading the wasm, once.

import init, { setErrorMaker } from "../pkg/sluice.js";
import { makeError, SluiceError } from "./error.js";
import { defaultWasm, readWasm } from "./platform.js";
import { withoutSecrets } from "./source/secrets.js";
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
  await readingWasm(source, "pkg/sluice_bg.wasm", (wasm) => init({ module_or_path: wasm }));
  setErrorMaker(makeError);
}

/** Has `use` compile what `source` holds or points to, which is the package's `file`. @internal */
export async function readingWasm<T>(
  source: NonNullable<ContextOptions["wasm"]>,
  file: string,
  use: (wasm: Response | BufferSource | WebAssembly.Module) => Promise<T>,
): Promise<T> {
  const located = typeof source === "string" || source instanceof URL;
  try {
    return await use(located ? await readWasm(source) : source);
  } catch (cause) {
    const text = `${located ? ` from ${source}` : ""}: ${String(cause)}`;
    const shown = withoutSecrets(text);
    const error = new SluiceError(
      "unsupported",
      `Sluice's wasm could not be loaded${shown}. ` +
        `Serve the package's ${file} there, or give its URL or bytes as the \`wasm\` option.`,
    );
    throw shown === text ? Object.assign(error, { cause }) : error;
  }
}
