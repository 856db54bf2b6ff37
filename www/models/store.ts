// Keeps downloads in Cache Storage, each under its address. Visitors have files there, so neither name may change.
import type { Store } from "../../examples/cache.js";
import { byId } from "../shell/dom.js";
import { messageOf, notify } from "../shell/notices.js";
import { responseOf } from "./picked.js";

export const openCache = async () => caches.open("sluice-models");

const find = async (url: URL) => (await openCache()).match(url);

export function warnNotKept(url: URL, why: string): void {
  const words = `The browser did not keep ${url.pathname.split("/").pop() || "the file"}, so it will be downloaded again next time`;
  notify("cache", "warning", `${words}: ${why}`, byId("download", HTMLElement));
}

/** Where the cache is full or forbidden, the model still loads. */
export const store: Store = {
  has: (url) => find(url).then(Boolean, () => false),
  read: async (url) => responseOf(await (await find(url))!.blob()),
  forget: (url) =>
    openCache()
      .then((cache) => cache.delete(url))
      .catch(() => {}),
  async hold(url, bytes) {
    // The browser keeps a blob off the page's heap, and joins blobs without a copy.
    const pieces: Blob[] = [];
    for await (const piece of bytes) pieces.push(new Blob([piece]));
    const file = new Blob(pieces);
    return {
      read: () => responseOf(file),
      keep: () =>
        openCache()
          .then((cache) => cache.put(url, new Response(file)))
          .catch((error) => warnNotKept(url, messageOf(error))),
    };
  },
};
