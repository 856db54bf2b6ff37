// Cuts a stream of text at the first stop string.

export class Stops {
  /** Whether one has come. */
  found = false;
  readonly #stops: readonly string[];
  #held = "";

  constructor(stops: string | readonly string[] = []) {
    this.#stops = [stops].flat();
  }

  /** The text that is now known to lie before every stop. With `last`, nothing is held back. */
  pass(piece: string, last = false): string {
    const text = this.#held + piece;
    const places = this.#stops.map((stop) => text.indexOf(stop)).filter((place) => place >= 0);
    this.found = places.length > 0;
    if (this.found || last) return text.slice(0, Math.min(...places));
    let safe = 0;
    while (safe < text.length && !this.#stops.some((stop) => stop.startsWith(text.slice(safe)))) safe++;
    this.#held = text.slice(safe);
    return text.slice(0, safe);
  }
}
