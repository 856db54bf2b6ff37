// What differs between hosts: Node, which reads the wasm from disk and gets WebGPU from a package.

import { readWasm as fetchWasm } from "./web.js";

export async function readWasm(location: URL | string): Promise<Response | BufferSource> {
  if (/^(https?|data|blob):/.test(String(location))) return fetchWasm(location);
  const { readFile } = await import("node:fs/promises");
  return readFile(String(location).startsWith("file:") ? new URL(location) : location);
}

/** Dawn crashes if this is collected while a device lives, so it is kept for good. */
let dawn: Promise<GPU | undefined> | undefined;

/** What stands in for `navigator.gpu` where there is none. */
export async function defaultGpu(): Promise<GPU | undefined> {
  // A name that bundlers do not follow: the package is optional, and holds a native addon.
  const name = "webgpu";
  return (dawn ??= import(/* webpackIgnore: true */ /* @vite-ignore */ name).then(
    (webgpu: { create(flags: string[]): GPU }) => webgpu.create([]),
    () => undefined,
  ));
}
