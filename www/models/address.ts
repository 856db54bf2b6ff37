// Loads a model from an address as a visitor pastes it.
import { downloadedFiles } from "../../examples/cache.js";
import { download } from "../../examples/download.js";
import type { Files, Job } from "../../examples/files.js";
import { store, warnNotKept } from "./store.js";

type Load<Model> = (files: Files, job: Job) => Promise<Model>;

async function servesGguf(url: URL, { signal }: Job): Promise<boolean> {
  for await (const bytes of download(url, { signal }))
    return String.fromCharCode(...bytes.subarray(0, 4)) === "GGUF";
  return false;
}

/** An address that does not end in .gguf is a folder's, unless that fails and it serves a GGUF file itself. */
export async function loadAddress<Model>(
  address: string,
  { load, takesGguf }: { load: Load<Model>; takesGguf?: boolean },
  job: Job,
): Promise<Model> {
  const [url, files] = [new URL(address), downloadedFiles(address, store)];
  try {
    return await load(files, job);
  } catch (error) {
    const mayBeFile = takesGguf && !files.gguf && !address.endsWith("/");
    if (!mayBeFile || !(await servesGguf(url, job).catch(() => false))) throw error;
  }
  const file = await store.hold(url, download(url, job));
  const gguf = url.pathname.split("/").pop() || url.hostname;
  const model = await load({ gguf, open: () => Promise.resolve(file.read()) }, job);
  // The list of what is kept could not tell it from a folder's file.
  warnNotKept(url, "its address does not end in .gguf.");
  return model;
}
