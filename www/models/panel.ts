// Loads a page's model, and runs one job on it at a time, with progress, a stop and a word on failure.
import type { Files, Job } from "../../examples/files.js";
import { describeProgress } from "../../examples/progress.js";
import { byId, setText } from "../shell/dom.js";
import { dismiss, isDeviceLoss, messageOf, notify } from "../shell/notices.js";
import { deleteDownload, downloadedFiles, pickedFiles } from "./files.js";
import "./models.css";

export interface Offer<Model> {
  url: string;
  megabytes: number;
  /** Whether the model may also be a GGUF file. */
  takesGguf?: boolean;
  load(files: Files, job: Job): Promise<Model>;
}

const button = (id: string) => byId(id, HTMLButtonElement);

/** The page supplies two buttons: `run`, which starts its work, and `stop`. */
export class ModelPanel<Model extends { dispose(): void }> {
  readonly #offer: Offer<Model>;
  #model: Model | undefined;
  #files: Files | undefined;
  #stopper: AbortController | undefined;
  #running = Promise.resolve();

  constructor(offer: Offer<Model>) {
    this.#offer = offer;
    const address = byId("address", HTMLInputElement);
    address.value = offer.url;
    byId("source", HTMLFormElement).addEventListener("submit", (event) => {
      event.preventDefault();
      void this.#load(downloadedFiles(address.value));
    });
    button("choose-file").hidden = !offer.takesGguf;
    for (const [id, inputId] of Object.entries({ choose: "folder", "choose-file": "file" })) {
      const input = byId(inputId, HTMLInputElement);
      button(id).addEventListener("click", () => input.click());
      input.addEventListener("change", () => {
        void this.#load(pickedFiles([...(input.files ?? [])]));
        // Otherwise picking the same again would not count as a change.
        input.value = "";
      });
    }
    button("forget").addEventListener("click", () => {
      if (!address.reportValidity()) return;
      void this.#start("Deleting…", async () => {
        await deleteDownload(address.value);
        return "The download is deleted.";
      });
    });
    for (const id of ["cancel", "stop"]) button(id).addEventListener("click", () => this.#stop());
    this.#say(`Load downloads ${offer.megabytes} MB once, and this browser keeps it.`);
    this.#enable();
  }

  /** Does nothing without a model, or while another job runs. `work` returns the words for its end. */
  async run(status: string, work: (model: Model, job: Job) => Promise<string>): Promise<void> {
    const model = this.#model;
    if (model) await this.#start(status, (job) => work(model, job));
  }

  /** The weights went with the old device, so they are loaded again. */
  restore(): void {
    void this.#running.then(() => this.#files && this.#load(this.#files));
  }

  #load(files: Files): Promise<void> {
    return this.#start("Loading…", async (job) => {
      this.#model?.dispose();
      this.#model = this.#files = undefined;
      this.#enable();
      this.#model = await this.#offer.load(files, job);
      this.#files = files;
      return "The model is ready.";
    });
  }

  async #start(status: string, work: (job: Job) => Promise<string>): Promise<void> {
    if (this.#stopper) return;
    const { signal } = (this.#stopper = new AbortController());
    const bar = byId("progress", HTMLProgressElement);
    const onProgress: Job["onProgress"] = (label, done, total, unit) => {
      if (signal.aborted) return;
      this.#say(`${label}…`, describeProgress(done, total, unit));
      if (total > 0) bar.value = done / total;
      else bar.removeAttribute("value");
    };
    bar.removeAttribute("value");
    dismiss("job");
    this.#say(status);
    this.#enable();
    await (this.#running = work({ signal, onProgress })
      .catch((error) => {
        const told = signal.aborted || isDeviceLoss(error);
        if (!told) notify("job", "error", messageOf(error));
        return told ? "Stopped." : "That did not work. The message above says why.";
      })
      .then((ending) => {
        this.#stopper = undefined;
        this.#say(ending);
        this.#enable();
      }));
  }

  #stop(): void {
    this.#stopper?.abort();
    this.#say("Stopping…");
  }

  #say(status: string, amount = ""): void {
    // A screen reader speaks every change of the status, so the running figure has an element of its own.
    setText("status", status);
    setText("amount", amount);
  }

  #enable(): void {
    const [busy, loaded] = [this.#stopper !== undefined, this.#model !== undefined];
    for (const id of ["download", "choose", "choose-file", "forget"]) button(id).disabled = busy;
    button("download").classList.toggle("primary", !loaded);
    button("cancel").hidden = !busy || loaded;
    button("run").disabled = busy || !loaded;
    button("stop").disabled = !busy || !loaded;
    byId("progress", HTMLProgressElement).hidden = !busy;
  }
}
