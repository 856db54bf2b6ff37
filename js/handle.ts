// What every object shares: an id in the Rust context, and disposal.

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
  /** @internal */
  declare readonly $home: Home;
  /** Rust reads this when the object is an argument. @internal */
  declare readonly $id: number;
  /** Calls `dispose()`, for `using`. */
  declare [Symbol.dispose]: () => void;

  static {
    makeDisposable(this.prototype);
  }

  /** @internal */
  constructor(home: Home, id: number) {
    this.$home = home;
    this.$id = id;
    // Ids are never reused, so being collected after dispose() is harmless and needs no unregistering.
    home.collector.register(this, id);
  }

  /** Frees it now; a second call does nothing. Work already asked for is not affected. */
  dispose(): void {
    this.$home.core.disposeObject(this.$id);
  }
}
