// Where a model's files come from, and downloading one with progress.

/** How long work reports its progress, and is stopped. `total` is 0 where it is unknown. */
export interface Job {
  signal?: AbortSignal;
  onProgress?: (label: string, done: number, total: number, unit: "bytes" | "lines") => void;
}

/** A folder, on a server or on this machine. */
export interface Files {
  /** The name of the GGUF file that is the model, if it is not the whole folder. */
  gguf?: string;
  open(name: string, job: Job): Promise<Response>;
  /** Whether there is a cached copy of a file. */
  has?(name: string): Promise<boolean>;
  /** Drops that copy, so that the next `open` downloads it again. */
  forget?(name: string): Promise<unknown>;
}

export class MissingFile extends Error {}

export const hubFolder = (repository: string) => `https://huggingface.co/${repository}/resolve/main/`;

export function ggufName(address: string): string | undefined {
  const name = /[^/]+\.gguf$/i.exec(new URL(address).pathname)?.[0];
  return name && decodeURIComponent(name);
}

/** A file in the folder at `address`, or beside the GGUF file there. */
export function fileUrl(address: string, name: string): URL {
  const path = name.split("/").map(encodeURIComponent).join("/");
  if (ggufName(address)) return new URL(path + new URL(address).search, address);
  return new URL(path, address.endsWith("/") ? address : `${address}/`);
}

/** Yields a file's bytes as they arrive. A failure says which file it was, and why. */
export async function* download(
  url: URL,
  { signal, onProgress }: Job,
): AsyncGenerator<Uint8Array<ArrayBuffer>> {
  const failure = (reason: string) => `Could not download ${url.origin}${url.pathname}: ${reason}`;
  const blame = (reason: string) => (cause: unknown) => {
    signal?.throwIfAborted();
    throw new Error(failure(`${reason}. Check the connection and try again, or use a folder.`), { cause });
  };

  const response = await fetch(url, { signal }).catch(blame("the server could not be reached"));
  if (!response.ok || !response.body) {
    await response.body?.cancel();
    const Failure = [403, 404].includes(response.status) ? MissingFile : Error;
    throw new Failure(
      failure(`the server answered with HTTP status ${response.status}. Check the address, or try later.`),
    );
  }
  const label = `Downloading ${url.pathname.split("/").pop()}`;
  const announced = Number(response.headers.get("Content-Length"));
  const reader = response.body.getReader();
  try {
    for (let loaded = 0; ;) {
      // A compressed response announces fewer bytes than it gives.
      onProgress?.(label, loaded, loaded <= announced ? announced : 0, "bytes");
      const { done, value } = await reader.read().catch(blame("the connection broke off"));
      if (done) return;
      loaded += value.length;
      yield value;
    }
  } finally {
    await reader.cancel().catch(() => {});
  }
}
