// One instance of the importer's wasm, and the calls that it makes. crates/onnx/src/bridge.rs is the other side.

import type { WebGpuContext } from "../context.js";
import { SluiceError, type SluiceErrorCode } from "../error.js";
import type { Tensor } from "../tensor.js";

/** What crates/onnx/src/exports.rs has. @internal */
export interface Exports {
  memory: WebAssembly.Memory;
  inbox(words: number): number;
  take(size: number): number;
  decode(missing: number): number;
  receive(index: number, size: number, held: number): number;
  complete(): void;
  start(): number;
  resume(run: number, stays: boolean): number;
  advance(run: number, isRecording: boolean): number;
  end(run: number): void;
  overflowed(flag: number): number;
  operators(): number;
}

type Methods = Record<string, (...given: never[]) => unknown>;

/** By the importer's numbers. A later one stands for what a call threw. */
const CODES: SluiceErrorCode[] = ["format", "unsupported", "limit", "out-of-range", "invalid-argument"];

/** @internal */
export class Bridge {
  /** All that the importer holds, by id. */
  readonly tensors = new Map<number, Tensor>();
  /** What the importer can call beside the methods of the context and of tensors. */
  readonly host: Methods = {
    fail: (code: number, message: string) => void (this.#failure = this.#explain(code, message)),
    realize: (tensor: Tensor) => void tensor.realize(),
  };
  /** Those that have come since `keepNew`. */
  readonly #fresh = new Set<Tensor>();
  #exports: Exports | undefined;
  /** Why there are no exports. */
  #ended: SluiceError | undefined;
  #thrown: unknown;
  #failure: unknown;
  #words: Float64Array = new Float64Array();
  #at = 0;
  readonly #names = new Map<number, string>();
  readonly #decoder = new TextDecoder("utf-8", { ignoreBOM: true });

  constructor(readonly gpu: WebGpuContext) {}

  async start(module: WebAssembly.Module): Promise<void> {
    const sluice = { send: this.#send.bind(this), free: this.#free.bind(this) };
    this.#exports = (await WebAssembly.instantiate(module, { sluice })).exports as unknown as Exports;
  }

  get isEnded(): boolean {
    return !this.#exports;
  }

  /** Throws if it has ended. */
  check(): Exports {
    if (!this.#exports) throw new SluiceError(this.#ended!.code, this.#ended!.message);
    return this.#exports;
  }

  /** Calls the importer with `data` in its inbox, and throws what that reports. */
  call<T>(body: (exports: Exports) => T, data?: Uint8Array | ArrayLike<number>): T {
    const exports = this.check();
    let result: T;
    try {
      if (data) {
        const at = exports.inbox(data instanceof Uint8Array ? Math.ceil(data.length / 8) : data.length) >>> 0;
        new (data instanceof Uint8Array ? Uint8Array : Float64Array)(exports.memory.buffer, at).set(data);
      }
      result = body(exports);
    } catch (cause) {
      // A trap runs no destructors, so nothing in this instance can be trusted again.
      const error = new SluiceError(
        "format",
        "the model is damaged, or too large for the importer's memory.",
      );
      throw this.end(Object.assign(error, { cause }));
    }
    if (result === -1) throw this.#failure;
    return result;
  }

  /** Frees every tensor, and the instance. Later calls fail as `reason` says. */
  end(reason: SluiceError): SluiceError {
    this.tensors.forEach((tensor) => tensor.dispose());
    this.tensors.clear();
    this.#fresh.clear();
    [this.#exports, this.#words] = [undefined, new Float64Array()];
    return (this.#ended ??= reason);
  }

  /** Gives a tensor to the importer, and adds to `words` what tells it so. */
  handOver(tensor: Tensor, words: number[]): void {
    const { $id: id, shape } = tensor;
    this.tensors.set(id, tensor);
    this.#fresh.add(tensor);
    words.push(id, shape.length, ...shape);
  }

  /** What the importer still holds must outlive a recording's body, and any scope that the run began in. */
  keepNew(): void {
    this.gpu.keep([...this.#fresh]);
    this.#fresh.clear();
  }

  #explain(code: number, message: string): unknown {
    const thrown = this.#thrown;
    if (code in CODES) return new SluiceError(CODES[code], message);
    return thrown instanceof SluiceError ? new SluiceError(thrown.code, message + thrown.message) : thrown;
  }

  #free(id: number): void {
    const tensor = this.tensors.get(id);
    if (!tensor) return;
    tensor.dispose();
    this.#fresh.delete(tensor);
    this.tensors.delete(id);
  }

  #send(call: number, reply: number): number {
    try {
      if (this.#words.length === 0) this.#words = new Float64Array(this.#exports!.memory.buffer);
      this.#at = call >>> 3;
      const [receiver, name, ...given] = this.#next() as [Methods, string, ...never[]];
      const result = receiver[name](...given) as Tensor | Record<string, Tensor> | undefined;
      if (!result) return 0;
      const words: number[] = [];
      for (const tensor of "$id" in result ? [result] : Object.values(result))
        this.handOver(tensor as Tensor, words);
      this.#words.set(words, reply >>> 3);
      return words.length;
    } catch (error) {
      this.#thrown = error;
      return -1;
    }
  }

  #bytes(pointer: number): Uint8Array {
    return new Uint8Array(this.#words.buffer, pointer, this.#words[this.#at++]);
  }

  #next(): unknown {
    const tag = this.#words[this.#at++];
    const word = this.#words[this.#at++];
    switch (tag) {
      case 1:
        return word;
      case 2:
        return word !== 0;
      case 3: {
        // One name may be the start of another.
        const key = word * 256 + this.#words[this.#at];
        if (this.#names.has(key)) this.#at++;
        else this.#names.set(key, this.#decoder.decode(this.#bytes(word)));
        return this.#names.get(key);
      }
      case 4:
        return this.#decoder.decode(this.#bytes(word));
      case 5:
        return this.#bytes(word);
      case 6:
        return this.tensors.get(word);
      case 7: {
        const items = [];
        while (items.length < word) items.push(this.#next());
        return items;
      }
      case 8: {
        const members: Record<string, unknown> = {};
        for (let count = 0; count < word; count++) members[this.#next() as string] = this.#next();
        return members;
      }
      case 9:
        return this.gpu;
      case 10:
        return this.host;
      default:
        return undefined;
    }
  }
}
