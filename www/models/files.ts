// A model's files in a browser: those that the visitor picks, or downloaded once into Cache Storage.
import { download, type Files, fileUrl, ggufName, MissingFile } from "../../examples/files.js";
import { messageOf, notify } from "../shell/notices.js";

const openCache = async () => caches.open("sluice-models");

const answer = (file: Blob) => new Response(file, { headers: { "Content-Length": `${file.size}` } });

export function pickedFiles(picked: File[]): Files {
  // The picker lists subfolders too, where a clone of a model has more files named config.json.
  const top = picked.filter((file) => file.webkitRelativePath.split("/").length <= 2);
  const names = top.map(({ name }) => name).sort();
  return {
    gguf: names.includes("config.json") ? undefined : names.find((name) => /\.gguf$/i.test(name)),
    open(name) {
      const file = top.find((file) => file.name === name);
      return file
        ? Promise.resolve(answer(file))
        : Promise.reject(new MissingFile(`The folder has no ${name}.`));
    },
  };
}

/** Where the cache is full or forbidden, the model still loads. */
export function downloadedFiles(address: string): Files {
  const kept = (name: string) =>
    openCache()
      .then(async (cache) => (await cache.match(fileUrl(address, name)))?.blob())
      .catch(() => undefined);
  return {
    gguf: ggufName(address),
    async open(name, job) {
      const [url, cached] = [fileUrl(address, name), await kept(name)];
      if (cached) return answer(cached);
      // The browser keeps a blob off the page's heap, and joins blobs without a copy.
      const pieces: Blob[] = [];
      for await (const piece of download(url, job)) pieces.push(new Blob([piece]));
      const file = new Blob(pieces);
      await openCache()
        .then((cache) => cache.put(url, new Response(file)))
        .catch((error) =>
          notify(
            "cache",
            "warning",
            `The browser did not keep ${name}, so it will be downloaded again next time: ${messageOf(error)}`,
          ),
        );
      return answer(file);
    },
    has: async (name) => (await kept(name)) !== undefined,
    forget: (name) =>
      openCache()
        .then((cache) => cache.delete(fileUrl(address, name)))
        .catch(() => false),
  };
}

/** Deletes what is kept of the model at `address`: its folder's files, or each part of its GGUF file. */
export async function deleteDownload(address: string): Promise<void> {
  const modelOf = (url: string) => {
    const gguf = ggufName(url)?.replace(/-\d{5}-of-\d{5}/, "");
    return new URL(gguf ? encodeURIComponent(gguf) : ".", url).href;
  };
  const model = modelOf(fileUrl(address, ggufName(address) ?? "config.json").href);
  const cache = await openCache().catch(() => undefined);
  for (const request of (await cache?.keys()) ?? [])
    if (modelOf(request.url) === model) await cache?.delete(request);
}
