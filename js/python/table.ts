// Objects by integer id, for callers that cannot hold a JS reference cheaply.

import { refuse, SluiceError } from "../error.js";

/** Ids start at 1 and are never reused, so a stale one cannot reach another object. @internal */
export class Table<T extends { dispose(): void }> {
  readonly #objects = new Map<number, T>();
  readonly #noun: string;
  #lastId = 0;

  constructor(noun: string) {
    this.#noun = noun;
  }

  get size(): number {
    return this.#objects.size;
  }

  add(object: T): number {
    this.#objects.set(++this.#lastId, object);
    return this.#lastId;
  }

  has(id: number): boolean {
    return this.#objects.has(id);
  }

  get(id: number): T {
    const object = this.#objects.get(id);
    if (object) return object;
    if (Number.isInteger(id) && id >= 1 && id <= this.#lastId)
      throw new SluiceError("disposed", `${this.#noun} ${id} has been freed.`);
    const shown = typeof id === "string" ? JSON.stringify(id) : String(id);
    refuse(`there is no ${this.#noun} with the id ${shown}.`);
  }

  free(id: number): boolean {
    this.#objects.get(id)?.dispose();
    return this.#objects.delete(id);
  }

  clear(): void {
    for (const id of this.#objects.keys()) this.free(id);
  }
}
