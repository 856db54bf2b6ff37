// A seeded source of random choices, so that a failure can be run again.

export class Random {
  #state;

  constructor(seed) {
    this.#state = Math.imul(seed + 1, 0x9e3779b1);
  }

  /** A Weyl sequence through an integer hash. */
  word() {
    let x = (this.#state = (this.#state + 0x9e3779b9) | 0);
    x = Math.imul(x ^ (x >>> 16), 0x85ebca6b);
    x = Math.imul(x ^ (x >>> 13), 0xc2b2ae35);
    return (x ^ (x >>> 16)) >>> 0;
  }

  /** Both ends included. */
  between(low, high) {
    return low + (this.word() % (high - low + 1));
  }

  chance(probability) {
    return this.word() < probability * 2 ** 32;
  }

  /** Undefined when there are none. */
  pick(items) {
    return items[this.between(0, items.length - 1)];
  }

  bytes(length) {
    const bytes = new Uint8Array(length);
    for (let i = 0; i < length; i++) bytes[i] = this.word();
    return bytes;
  }
}
