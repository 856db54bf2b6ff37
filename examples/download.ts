// Downloads one file, with progress.
import { type Job, MissingFile } from "./files.js";

/** Yields a file's bytes as they arrive. A failure says which file it was, and why. */
export async function* download(
  url: URL,
  { signal, onProgress }: Job,
): AsyncGenerator<Uint8Array<ArrayBuffer>> {
  const failure = (reason: string) =>
    `Could not download ${url.protocol}//${url.host}${url.pathname}: ${reason}`;
  const blame = (reason: string) => (cause: unknown) => {
    signal?.throwIfAborted();
    throw new Error(failure(`${reason}. Check the address and the connection, or use a folder.`), { cause });
  };

  // The browser's own cache would hold a second copy, or a server's error.
  const response = await fetch(url, { signal, cache: "no-store" }).catch(
    blame("the server could not be reached"),
  );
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
