// Lets a loader of the package, which asks for addresses, read a folder's files.
import { SluiceError } from "sluice-gpu";
import { damaged, type Files, type Job, MissingFile } from "./files.js";

/** No request goes here: `files` answers them all. */
const ORIGIN = "https://model.invalid/";

type Options = { fetch: typeof fetch; signal?: AbortSignal; onProgress(done: number, total: number): void };

/** `load` gets the address of the file `name`, or else of the folder, and the options for its loader. */
export async function loadByFetch<Model>(
  files: Files,
  name: string | undefined,
  job: Job,
  load: (source: Request | string, options: Options) => Promise<Model>,
): Promise<Model> {
  const opened: string[] = [];
  const failures = new Map<string, Error>();

  async function open(input: RequestInfo | URL): Promise<Response> {
    const name = decodeURIComponent(new Request(input).url.slice(ORIGIN.length));
    opened.push(name);
    return files.open(name, job).catch((error: Error) => {
      failures.set(name, error);
      return new Response(null, { status: error instanceof MissingFile ? 404 : 500 });
    });
  }

  try {
    return await load(name ? new Request(ORIGIN + encodeURIComponent(name)) : ORIGIN, {
      fetch: open,
      signal: job.signal,
      onProgress: (done, total) => job.onProgress?.("Loading the weights", done, total, "bytes"),
    });
  } catch (error) {
    if (!(error instanceof SluiceError)) throw error;
    error.message = error.message.replaceAll(ORIGIN, "");
    const words = error.message.split(/[\s:"]+/);
    const named = opened.find((name) => words.includes(name) || words.includes(encodeURIComponent(name)));
    if (named === undefined) throw error;
    throw error.code === "format" ? damaged(named, error) : (failures.get(named) ?? error);
  }
}
