// The page's side of the worker. Interrupting Python needs shared memory, and so special headers; here a program
// is stopped by replacing its worker.
import type { Report } from "../profiler/spells.js";
import type { FromWorker, Outcome, Printed, ToWorker } from "./messages.js";

export class RemotePython {
  #worker!: Worker;
  /** Settles when the present worker has loaded Python, or is stopped. */
  #loaded!: Promise<unknown>;
  /** Of the load, and then of each run. A stop gives no outcome. */
  #waiting!: { resolve(outcome?: Outcome): void; reject(error: Error): void };
  #isReady = false;
  #isProfiling = false;
  #report: Report | undefined;

  constructor(private readonly print: (pieces: Printed[]) => void) {
    this.#start();
  }

  get loaded(): Promise<unknown> {
    return this.#loaded;
  }

  /** One at a time. Gives undefined if it is stopped, and rejects if Python itself breaks. */
  async run(program: string, canvas: OffscreenCanvas, onStart: () => void): Promise<Outcome | undefined> {
    const worker = this.#worker;
    try {
      await this.#loaded;
      if (worker !== this.#worker) return undefined;
      onStart();
      this.#send({ kind: "run", program, canvas }, [canvas]);
      return await this.#wait();
    } catch (error) {
      this.stop();
      throw error;
    }
  }

  stop(): void {
    this.#worker.terminate();
    this.#worker.onmessage = null;
    this.#waiting.resolve();
    this.#start();
  }

  /** As `timeInSpells`, in this worker and those after it. */
  time(report: Report): () => void {
    this.#report = report;
    this.#profile(true);
    return () => this.#profile(false);
  }

  #start(): void {
    this.#isReady = false;
    this.#worker = new Worker("python-worker.js", { type: "module" });
    this.#worker.onmessage = ({ data }: MessageEvent<FromWorker>) => this.#hear(data);
    this.#worker.onerror = ({ message }) =>
      this.#waiting.reject(new Error(message || "Its worker did not load."));
    this.#loaded = this.#wait();
    // The next run tells of it.
    this.#loaded.catch(() => {});
  }

  #hear(message: FromWorker): void {
    if (message.kind === "printed") this.print(message.pieces);
    else if (message.kind === "spell") this.#report?.(message.spell);
    else if (message.kind === "ended") this.#waiting.resolve(message.outcome);
    else if (message.kind === "broken") this.#waiting.reject(new Error(message.why));
    else {
      this.#isReady = true;
      this.#profile(this.#isProfiling);
      this.#waiting.resolve();
    }
  }

  #profile(on: boolean): void {
    this.#isProfiling = on;
    if (this.#isReady) this.#send({ kind: "profile", on });
  }

  #wait(): Promise<Outcome | undefined> {
    return new Promise((resolve, reject) => (this.#waiting = { resolve, reject }));
  }

  #send(message: ToWorker, transfer: Transferable[] = []): void {
    this.#worker.postMessage(message, transfer);
  }
}
