// What differs between hosts: where the wasm, files and WebGPU come from.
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

const FILE_CHUNK_BYTES = 1 << 20;

/** A file as a blob with a URL, or undefined where there is no file system. `stream()` must be called. @internal */
export async function openFile(pathOrUrl: string) {
  const fs = await nodeModule<typeof import("node:fs/promises")>("node:fs/promises");
  const urls = await nodeModule<typeof import("node:url")>("node:url");
  if (!fs || !urls) return undefined;
  const path = pathOrUrl.startsWith("file:") ? urls.fileURLToPath(pathOrUrl) : pathOrUrl;
  const status = await fs.stat(path);
  // The library's own ways fail on large files: openAsBlob wraps their size, and toWeb reads far ahead.
  let opening: ReturnType<typeof fs.open>;
  const chunks: UnderlyingDefaultSource<Uint8Array> = {
    start: () => (opening = fs.open(path)),
    async pull(controller) {
      const [file, chunk] = [await opening, new Uint8Array(FILE_CHUNK_BYTES)];
      const { bytesRead } = await file.read(chunk, 0, chunk.length, null).catch(async (error: unknown) => {
        await file.close();
        throw error;
      });
      if (bytesRead > 0) return controller.enqueue(chunk.subarray(0, bytesRead));
      await file.close();
      controller.close();
    },
    // A stream can be cancelled before it has started.
    cancel: async () => (await opening).close(),
  };
  const size = status.isFile() ? status.size : undefined;
  return { url: urls.pathToFileURL(path).href, size, stream: () => new ReadableStream(chunks) };
}

/** Dawn crashes if this is collected while a device lives, so it is kept for good. */
let dawn: Promise<GPU | undefined> | undefined;

async function openDawn(): Promise<GPU | undefined> {
  const peer = await nodeModule<{ create(flags: string[]): GPU; globals: object }>("webgpu");
  // A library that is given the device expects `GPUBufferUsage` and the rest, as in a browser.
  for (const [name, value] of Object.entries(peer?.globals ?? {})) {
    (globalThis as Record<string, unknown>)[name] ??= value;
  }
  return peer?.create([]);
}

/** What stands in for `navigator.gpu` where there is none. @internal */
export function defaultGpu(): Promise<GPU | undefined> {
  return (dawn ??= openDawn());
}
