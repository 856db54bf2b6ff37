// What every object shares: an id in the Rust context, its text, and disposal.

import { ensureStack, type WebGpuContext as Core } from "../pkg/sluice.js";

/** `Symbol.dispose`, or what compilers use for it where the engine has none. @internal */
const DISPOSE: symbol = Symbol.dispose ?? Symbol.for("Symbol.dispose");

/** The Rust context, and the collector's line to it. Each of its objects keeps it alive. @internal */
export class Home {
  readonly #core: Core;
  /** Rust reads this to tell a disposed object from another context's. */
  readonly id: number;
  readonly collector: FinalizationRegistry<number>;

  constructor(core: Core) {
    this.#core = core;
    this.id = core.id();
    this.collector = new FinalizationRegistry((id) => core.collectObject(id));
  }

  /** Every call goes through here, so that a stack overflow comes before it and never inside it. */
  get core(): Core {
    ensureStack();
    return this.#core;
  }

  /** The dtype and shape of a tensor that a call has just made, and so has found the stack's room for. */
  aboutTensor(id: number): string {
    return this.#core.tensorAbout(id);
  }
}

/** Gives a class `Symbol.dispose`, which calls its `dispose()`. @internal */
export function makeDisposable(prototype: { dispose(): void }): void {
  Object.defineProperty(prototype, DISPOSE, {
    value(this: typeof prototype) {
      this.dispose();
    },
    writable: true,
    configurable: true,
  });
}

/** An object of a context. scripts/api/seal.js keeps this class out of the published types. */
export abstract class Handle {
  /** What follows the class's name in its text. A browser's console shows no getters, but does show this. @internal */
  declare readonly $about: string;
  /** @internal */
  declare readonly $home: Home;
  /** Rust reads this when the object is an argument. @internal */
  declare readonly $id: number;
  /** @internal */
  declare readonly $raw: () => this;
  /** @internal */
  declare readonly [Symbol.toStringTag]: string;
  /** Calls `dispose()`, for `using`. */
  declare [Symbol.dispose]: () => void;

  static {
    makeDisposable(this.prototype);
  }

  /** @internal */
  constructor(home: Home, id: number, about: string) {
    this.$about = about;
    this.$home = home;
    this.$id = id;
    this.$raw = () => this;
    // Ids are never reused, so being collected after dispose() is harmless and needs no unregistering.
    home.collector.register(this, id);
  }

  /** What it is, in a line, as `console.log` shows it. It reads nothing from the GPU. */
  toString(): string {
    const state = this.$raw().$home.core.hasObject(this.$id) ? "" : " (disposed)";
    return `${this[Symbol.toStringTag]} ${this.$about}`.trimEnd() + state;
  }

  /** Frees it now; a second call does nothing. Work already asked for is not affected. */
  dispose(): void {
    this.$raw().$home.core.disposeObject(this.$id);
  }
}
