// A model's files from a server, downloaded once. Files that do not load are not kept, and kept ones are replaced.
import { SluiceError } from "sluice-gpu";
import { download } from "./download.js";
import { type Files, fileUrl, ggufName, type Job, MissingFile } from "./files.js";

/** Where downloads are kept. Each `Response` from it has a Content-Length. */
export interface Store {
  has(url: URL): Promise<boolean>;
  read(url: URL): Promise<Response>;
  forget(url: URL): Promise<unknown>;
  /** Takes in a whole download, but leaves what is kept as it is. */
  hold(url: URL, bytes: AsyncIterable<Uint8Array<ArrayBuffer>>): Promise<Held>;
}

export interface Held {
  read(): Response;
  keep(): Promise<void>;
  drop?(): Promise<void>;
}

const INDEX = "model.safetensors.index.json";
const OPTIONAL = ["generation_config.json", "chat_template.jinja", INDEX];
/** Other files would not mend these. */
const OF_THE_GPU = ["out-of-memory", "device-lost", "limit", "validation"];
const LONGEST_COMPLAINT = 2048;

/** Some servers send an error with status 200, and it would pass for settings or a template. */
async function unlessComplaint(name: string, file: Response): Promise<Response> {
  if (Number(file.headers.get("Content-Length")) > LONGEST_COMPLAINT) return file;
  const reply = Object(await file.clone().json().catch(String)) as object;
  if (!["error", "errors", "message", "detail"].some((key) => key in reply)) return file;
  const Failure = OPTIONAL.includes(name) ? MissingFile : Error;
  throw new Failure(`In place of ${name}, the server sent an error: ${JSON.stringify(reply)}`);
}

export function downloadedFiles(address: string, store: Store): Files {
  const gguf = ggufName(address);
  const urlOf = (name: string) => fileUrl(address, name);
  const hold = (name: string, job: Job) => store.hold(urlOf(name), download(urlOf(name), job));
  const isExcused = (error: unknown, { signal }: Job) =>
    signal?.aborted || (error instanceof SluiceError && OF_THE_GPU.includes(error.code));

  async function open(name: string, job: Job): Promise<Response> {
    if (!(await store.has(urlOf(name)))) await (await hold(name, job)).keep();
    return store.read(urlOf(name));
  }

  /** The weights are kept, so an optional file that is not was never there, and the server need not be asked. */
  async function openKept(name: string, job: Job): Promise<Response> {
    if (OPTIONAL.includes(name) && !(await store.has(urlOf(name))))
      throw new MissingFile(`The model has no ${name}.`);
    return unlessComplaint(name, await open(name, job));
  }

  /** The files are kept together or not at all, so that those of two models are never mixed. */
  async function loadAfresh<Model>(load: (files: Files) => Promise<Model>, job: Job): Promise<Model> {
    const held = new Map<string, Held>();
    const opened = new Map<string, Promise<Response>>();
    function openFresh(name: string, job: Job): Promise<Response> {
      const file = hold(name, job).then((file) => (held.set(name, file), unlessComplaint(name, file.read())));
      opened.set(name, file);
      return file;
    }

    const [loaded] = await Promise.allSettled([load({ gguf, open: openFresh })]);
    const outcomes = await Promise.allSettled(opened.values());
    const failed = new Set([...opened.keys()].filter((_, at) => outcomes[at].status === "rejected"));
    const isWhole = [...failed].every((name) => OPTIONAL.includes(name));
    const keeps = loaded.status === "fulfilled" || (isWhole && isExcused(loaded.reason, job));
    if (keeps) for (const name of failed) await store.forget(urlOf(name));
    for (const [name, file] of held) await (keeps && !failed.has(name) ? file.keep() : file.drop?.());
    if (loaded.status === "rejected") throw loaded.reason;
    return loaded.value;
  }

  return {
    gguf,
    open,
    async tryOut(load, job) {
      const weights = gguf ? [gguf] : ["model.safetensors", INDEX];
      const areKept = await Promise.all(weights.map((name) => store.has(urlOf(name))));
      if (!areKept.includes(true)) return loadAfresh(load, job);
      return load({ gguf, open: openKept }).catch((error: unknown) => {
        if (isExcused(error, job)) throw error;
        // What is kept stays until new files have loaded: it may be a good model of another kind.
        return loadAfresh(load, job);
      });
    },
  };
}
