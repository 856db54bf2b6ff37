// What differs between hosts: where the wasm and WebGPU come from.
// The host is found at run time, so that one set of files serves pages, workers, bundlers and Node.

/** Through `globalThis`, where bundlers put no stand-in for `process`. */
function isNode(): boolean {
  return typeof globalThis.process?.versions?.node === "string";
}

/** Undefined outside Node, or if the module is missing. Bundlers do not follow a name in a variable. */
async function nodeModule<T>(name: string): Promise<T | undefined> {
  if (!isNode()) return undefined;
  return import(/* webpackIgnore: true */ /* @vite-ignore */ name).catch(() => undefined) as Promise<T>;
}

/** Where the package's own wasm lies. Bundlers recognise this form of `new URL`, and copy the file. @internal */
export function defaultWasm(): string {
  const { href } = new URL("../pkg/sluice_bg.wasm", import.meta.url);
  // Before version 8, Vite's dev server moves a package's scripts to a cache and leaves its other files behind.
  return href.replace("/node_modules/.vite/pkg/", "/node_modules/sluice-gpu/pkg/");
}

/** @internal */
export async function readWasm(location: URL | string): Promise<Response | BufferSource> {
  const text = String(location);
  if (!/^(https?|data|blob):/.test(text)) {
    const fs = await nodeModule<typeof import("node:fs/promises")>("node:fs/promises");
    if (fs) return fs.readFile(text.startsWith("file:") ? new URL(text) : text);
  }
  const response = await fetch(location);
  if (!response.ok) throw new Error(`HTTP ${response.status}`);
  return response;
}

/** Dawn crashes if this is collected while a device lives, so it is kept for good. */
let dawn: Promise<GPU | undefined> | undefined;

/** What stands in for `navigator.gpu` where there is none. @internal */
export function defaultGpu(): Promise<GPU | undefined> {
  return (dawn ??= nodeModule<{ create(flags: string[]): GPU }>("webgpu").then((peer) => peer?.create([])));
}
