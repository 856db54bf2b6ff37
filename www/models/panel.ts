// Offers the ways to get a published model: from an address, from a folder, or from a GGUF file.
import type { Files, Job } from "../../examples/files.js";
import { byId, setText } from "../shell/dom.js";
import { onPick } from "../shell/files.js";
import { dismiss } from "../shell/notices.js";
import { loadAddress } from "./address.js";
import { downloadAddress } from "./hub.js";
import { showKept } from "./kept/list.js";
import { pickedFiles } from "./picked.js";
import { ModelSlot } from "./slot.js";

export interface Offer<Model> {
  url: string;
  /** What the visitor reads until a model has loaded. */
  hint: string;
  /** Whether the model may also be a GGUF file. */
  takesGguf?: boolean;
  load(files: Files, job: Job): Promise<Model>;
}

/** Of a split model, that is its first part. */
const ggufAmong = (names: string[]) =>
  names
    .filter((name) => /^[^/]+\.gguf$/i.test(name))
    .sort()
    .at(0);

export function offerModel<Model extends { dispose(): void }>(offer: Offer<Model>): ModelSlot<Model> {
  const slot = new ModelSlot<Model>(["download", "choose-folder", "choose-file"]);
  const address = byId("address", HTMLInputElement);
  address.value = offer.url;
  setText("in-use", offer.hint);
  byId("choose-file", HTMLElement).hidden = !offer.takesGguf;

  byId("source", HTMLFormElement).addEventListener("submit", (event) => {
    event.preventDefault();
    const value = downloadAddress(address.value);
    const { host, pathname } = new URL(value);
    slot.load(host + pathname, async (job) => {
      dismiss("cache");
      return loadAddress(value, offer, job).finally(showKept);
    });
  });
  onPick(byId("choose-folder", HTMLElement), byId("folder", HTMLInputElement), (picked) => {
    const { names, open } = pickedFiles(picked);
    const gguf = offer.takesGguf && !names.includes("config.json") ? ggufAmong(names) : undefined;
    slot.load(gguf ?? picked[0].webkitRelativePath.split("/")[0], (job) => offer.load({ gguf, open }, job));
  });
  onPick(byId("choose-file", HTMLElement), byId("file", HTMLInputElement), (picked) => {
    const { names, open } = pickedFiles(picked);
    const gguf = ggufAmong(names) ?? names[0];
    slot.load(gguf, (job) => offer.load({ gguf, open }, job));
  });
  void showKept();
  return slot;
}
