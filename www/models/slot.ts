// Holds a page's model. Another takes its place only once that has loaded.
import type { Job } from "../../examples/files.js";
import { byId, setText } from "../shell/dom.js";
import { Jobs, type PageJob } from "../shell/jobs.js";
import "./models.css";

/** The page supplies the buttons `cancel`, `run` and `stop`, and the line `in-use`. */
export class ModelSlot<Model extends { dispose(): void }> {
  readonly #jobs: Jobs<"load" | "run">;
  readonly #onLoad: ((model: Model) => void) | undefined;
  readonly #first: HTMLElement;
  #model: Model | undefined;
  #reload: (() => void) | undefined;

  /** `sources` are the ids of the buttons that start a load. */
  constructor(sources: string[], onLoad?: (model: Model) => void) {
    [this.#onLoad, this.#first] = [onLoad, byId(sources[0], HTMLElement)];
    this.#jobs = new Jobs({
      load: { start: sources, stop: "cancel" },
      run: { start: ["run"], stop: "stop", isReady: () => this.#model !== undefined },
    });
  }

  load(name: string, load: (job: Job) => Promise<Model>): void {
    this.#jobs.start("load", "Loading…", async (job) => {
      const model = await load(job);
      this.#hold(model, `In use: ${name}`);
      this.forgetRun();
      this.#reload = () => this.load(name, load);
      this.#onLoad?.(model);
      return "The model is ready.";
    });
  }

  /** Does nothing without a model, or while another job runs. `work` returns the words for its end. */
  run(status: string, work: (model: Model, job: PageJob) => Promise<string>): void {
    this.#jobs.start("run", status, (job) => work(this.#model!, job));
  }

  forgetRun(): void {
    this.#jobs.forget("run");
  }

  /** The weights went with the old device, so they are loaded again. */
  restore(): void {
    void this.#jobs.idle.then(() => {
      if (!this.#model) return;
      this.#hold(undefined, "No model is in use.");
      this.#reload?.();
    });
  }

  #hold(model: Model | undefined, words: string): void {
    this.#model?.dispose();
    this.#model = model;
    this.#first.classList.toggle("primary", !model);
    setText("in-use", words);
  }
}
