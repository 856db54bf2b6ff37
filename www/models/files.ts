// A model's files in a browser: from a folder that the visitor picks, or downloaded once into Cache Storage.
import { download, type Files, fileUrl } from "../../examples/files.js";
import { messageOf, notify } from "../shell/notices.js";

const openCache = async () => caches.open("sluice-models");

export function pickedFiles(picked: File[]): Files {
  // The picker lists subfolders too, where a clone of a model has more files named config.json.
  const top = picked.filter((file) => file.webkitRelativePath.split("/").length <= 2);
  return {
    open(name) {
      const file = top.find((file) => file.name === name);
      return file ? Promise.resolve(file) : Promise.reject(new Error(`The folder has no ${name}.`));
    },
  };
}

/** Where the cache is full or forbidden, the model still loads. */
export function downloadedFiles(folder: string): Required<Files> {
  return {
    async open(name, job) {
      const url = fileUrl(folder, name);
      const cached = await openCache()
        .then(async (cache) => (await cache.match(url))?.blob())
        .catch(() => undefined);
      if (cached) return cached;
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
      return file;
    },
    forget: (name) =>
      openCache()
        .then((cache) => cache.delete(fileUrl(folder, name)))
        .catch(() => false),
  };
}
