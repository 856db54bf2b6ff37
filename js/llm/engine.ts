// Drives a decoder: prompts in chunks, then one recorded step that is replayed ahead of the reader.

import type { Sequence, Tensor, WebGpuContext } from "../index.js";
import { fail } from "./checks.js";
import type { Decoder } from "./decoder.js";
import { choose, type Chooser, chooserOf, GREEDY, keyOf } from "./sampling.js";
import type { Sampling } from "./types.js";

/** A prompt goes through in pieces of this many tokens, which bounds its memory and the wait for an abort. */
const CHUNK = 512;
/** A step is recorded for this much of the cache, and again for four times as much when that is full. */
const FIRST_REACH = 1024;
/** Steps are queued for about as long as a read may take to come back. Those after the text's end are wasted. */
const AHEAD = { ms: 12, least: 2, most: 8 };

/** One call of `generate`. */
interface Run {
  /** The prompt, and the tokens that have been read. */
  ids: number[];
  /** How long `ids` may get. */
  end: number;
  chooser: Chooser;
  key: number;
  signal: AbortSignal | undefined;
  /** The tokens that follow, as the GPU will give them. */
  queued: Promise<number>[];
  /** How many of those to keep. */
  ahead: number;
}

export class Engine {
  readonly #gpu: WebGpuContext;
  readonly #decoder: Decoder;
  /** What a step reads and updates, so that it needs nothing from the host. */
  readonly #state: Record<"token" | "position" | "key" | "seen", Tensor>;
  /** The recorded steps by their reach, all for one way to choose. */
  readonly #steps = new Map<number, Sequence>();
  #choosing = "";
  /** The tokens whose keys and values are in the cache, or will be when the GPU gets there. */
  #cached: number[] = [];
  /** Whose the state is. Another run takes up its own prompt again. */
  #owner: Run | undefined;
  #turn: Promise<unknown> = Promise.resolve();
  #disposed = false;

  constructor(gpu: WebGpuContext, decoder: Decoder, own: (tensor: Tensor) => Tensor) {
    this.#gpu = gpu;
    this.#decoder = decoder;
    const [token, position] = [0, 1].map(() => own(gpu.tensor(new Int32Array(1))));
    const key = own(gpu.tensor(new Uint32Array(1)));
    this.#state = { token, position, key, seen: own(gpu.tensor(new Int32Array(decoder.vocabulary))) };
  }

  /** Compiles the kernels of a short prompt and of a greedy step. */
  prepare(): Promise<void> {
    const { context } = this.#decoder;
    return this.#gpu.prepare(() => {
      this.#pick(this.#decoder.logits(this.#take(Array<number>(Math.min(32, context)).fill(0), 0)), GREEDY);
      this.#advance(GREEDY, Math.min(FIRST_REACH, context));
    });
  }

  logits(ids: number[]): Promise<Float32Array> {
    return this.#inTurn(() => this.#logits(ids));
  }

  /** Yields tokens until there are `maxTokens`, and throws if the context is full before that. */
  async *generate(prompt: number[], sampling: Sampling): AsyncGenerator<number> {
    const [{ maxTokens = Infinity, seed, signal }, { context }] = [sampling, this.#decoder];
    const wanted = prompt.length + maxTokens;
    // The last token need not go into the cache.
    const end = Math.min(wanted, context + 1);
    const run: Run = {
      ids: [...prompt],
      end,
      chooser: chooserOf(sampling),
      key: keyOf(seed),
      signal,
      queued: [],
      ahead: AHEAD.least,
    };
    let began: number | undefined;
    signal?.throwIfAborted();
    while (run.ids.length < end) {
      const token = await this.#inTurn(() => this.#next(run), signal);
      signal?.throwIfAborted();
      if (began === undefined) began = performance.now();
      else {
        const rate = (run.ids.length - prompt.length - 1) / (performance.now() - began);
        run.ahead = Math.max(AHEAD.least, Math.min(Math.ceil(rate * AHEAD.ms), AHEAD.most));
      }
      yield token;
    }
    if (end < wanted) {
      fail(
        "limit",
        `The context of ${context} tokens is full. Shorten the prompt, or load the model with a larger \`context\`.`,
      );
    }
  }

  dispose(): void {
    this.#disposed = true;
    this.#dropSteps();
  }

  #dropSteps(): void {
    for (const step of this.#steps.values()) step.dispose();
    this.#steps.clear();
  }

  #checkAlive(): void {
    if (this.#disposed) fail("disposed", "The language model is disposed.");
  }

  /** Calls never overlap, and none waits for a generator that its reader has left. */
  #inTurn<Result>(work: () => Promise<Result>, signal?: AbortSignal): Promise<Result> {
    const result = this.#turn.then(() => (this.#checkAlive(), signal?.throwIfAborted(), work()));
    // On a lost device, the next call fails for itself.
    this.#turn = result
      .catch((error) => (error === signal?.reason ? undefined : this.#reset()))
      .catch(() => {});
    return result;
  }

  /** A failure on the GPU spoils each buffer that rests on it, until that is filled as a whole. */
  async #reset(): Promise<void> {
    this.#dropSteps();
    [this.#cached, this.#owner] = [[], undefined];
    // Steps that were queued ahead have failed too, and the next submit would report that.
    await this.#gpu.sync().catch(() => {});
    for (const tensor of [...this.#decoder.caches, ...Object.values(this.#state)]) tensor.buffer.fill(0);
  }

  async #logits(ids: number[]): Promise<Float32Array> {
    let read!: Promise<Float32Array>;
    this.#checkAlive();
    this.#rewindTo(ids);
    await this.#prefill(ids, undefined, (logits) => void (read = logits.data(Float32Array)));
    const logits = await read;
    // The last norm spreads one NaN to all.
    if (Number.isNaN(logits[0])) {
      fail(
        "limit",
        "The model's logits are NaN. Its weights are damaged, or a value is above 65,504, the most that float16 holds. " +
          'The cache is float16, and with `precision: "half"` so are the operands of a prompt: try a context without that.',
      );
    }
    return logits;
  }

  async #next(run: Run): Promise<number> {
    const { ids, chooser } = run;
    if (this.#owner === run) this.#cached.push(ids[ids.length - 1]);
    else await this.#start(run);
    this.#checkAlive();
    while (run.queued.length < Math.min(run.ahead, run.end - ids.length)) {
      this.#stepFor(chooser, ids.length + run.queued.length).submit();
      run.queued.push(this.#readToken());
    }
    const chosen = await run.queued.shift()!;
    // Logits of NaN choose token 0, at this step and at all that follow. Text seldom has it twice.
    if (chosen === 0 && !(await run.queued[0])) await this.#logits(ids);
    ids.push(chosen);
    return chosen;
  }

  /** Sets the state to the last token of a run, and queues its prompt unless a step can take that. */
  async #start(run: Run): Promise<void> {
    const { ids, chooser, signal } = run;
    const { token, position, key, seen } = this.#state;
    this.#rewindTo(ids);
    position.write([ids.length - 1]);
    key.write([run.key]);
    if (chooser.repetitionPenalty !== 1) {
      const marks = new Int32Array(seen.size);
      for (const id of ids) marks[id] = 1;
      seen.write(marks);
    }
    if (this.#cached.length === ids.length - 1) {
      token.write(ids.slice(-1));
      [this.#cached, run.queued] = [[...ids], []];
    } else {
      await this.#prefill(ids, signal, (logits) => this.#pick(logits, chooser));
      run.queued = [this.#readToken()];
    }
    this.#owner = run;
  }

  #readToken(): Promise<number> {
    const token = this.#state.token.item();
    // It may never be awaited.
    token.catch(() => {});
    return token;
  }

  /** Keeps what the cache has of `ids`, but for the last, whose logits are wanted. */
  #rewindTo(ids: number[]): void {
    const differing = this.#cached.findIndex((id, index) => index === ids.length - 1 || id !== ids[index]);
    if (differing >= 0) this.#cached.length = differing;
    this.#owner = undefined;
  }

  /** Adds the rest of `ids` to the cache, and hands the last one's logits to `use`. */
  async #prefill(
    ids: number[],
    signal: AbortSignal | undefined,
    use: (logits: Tensor) => void,
  ): Promise<void> {
    const cached = this.#cached;
    for (let previous: Promise<void> | undefined; ;) {
      const start = cached.length;
      const chunk = ids.slice(start, start + CHUNK);
      const isLast = start + chunk.length === ids.length;
      this.#gpu.scope(() => {
        const hidden = this.#take(chunk, start, () => this.#gpu.flushCommands());
        if (isLast) use(this.#decoder.logits(hidden));
      });
      cached.push(...chunk);
      if (isLast) return;
      // One chunk is always waiting, so that the GPU never is.
      const current = this.#gpu.sync();
      current.catch(() => {});
      await previous;
      previous = current;
      signal?.throwIfAborted();
      this.#checkAlive();
    }
  }

  #take(ids: number[], start: number, flush?: () => void): Tensor {
    const [gpu, reach] = [this.#gpu, start + ids.length];
    const positions = gpu.tensor(Int32Array.from(ids, (_, index) => start + index));
    return this.#decoder.take(gpu.tensor(Int32Array.from(ids)), { positions, reach, flush });
  }

  /** The step that leaves `length` tokens in the cache. */
  #stepFor(chooser: Chooser, length: number): Sequence {
    let reach = FIRST_REACH;
    while (reach < length) reach *= 4;
    reach = Math.min(reach, this.#decoder.context);
    const choosing = Object.values(chooser).join();
    if (choosing !== this.#choosing) this.#dropSteps();
    this.#choosing = choosing;
    const step = this.#steps.get(reach) ?? this.#gpu.record(() => this.#advance(chooser, reach));
    this.#steps.set(reach, step);
    return step;
  }

  #advance(chooser: Chooser, reach: number): void {
    const { token, position } = this.#state;
    const hidden = this.#gpu.scope(() =>
      this.#decoder.take(token, { positions: position, reach, keyLength: position.add(1) }),
    );
    this.#pick(this.#decoder.logits(hidden), chooser);
  }

  /** Chooses the token after the one at `position`, and moves on to it. */
  #pick(logits: Tensor, chooser: Chooser): void {
    const { token, position, key, seen } = this.#state;
    this.#gpu.scope(() => {
      token.assign(choose(this.#gpu, logits, chooser, seen, () => key.add(position.cast("uint32"))));
    });
    if (chooser.repetitionPenalty !== 1) seen.put(token, 1);
    position.assign(position.add(1));
  }
}
