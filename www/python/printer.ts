// Passes a program's output on at once, or in batches when there is so much that it would swamp the page.
import { MOST_OUTPUT, type Printed } from "./messages.js";

const BATCH_MS = 250;

export class Printer {
  #held: Printed[] = [];
  #writes = 0;
  #sentAt = 0;
  #timer: ReturnType<typeof setTimeout> | undefined;

  constructor(private readonly send: (pieces: Printed[]) => void) {}

  print(piece: Printed): void {
    const last = this.#held.at(-1);
    if (last?.stream === piece.stream) last.text += piece.text;
    else this.#held.push(piece);
    // A program that never awaits lets no timer run, so the clock is read too. For the same reason the first line
    // too many goes at once: it makes the page say that the limit is passed.
    if (++this.#writes <= MOST_OUTPUT.lines + 1 || performance.now() - this.#sentAt > BATCH_MS) this.#flush();
    else this.#timer ??= setTimeout(() => this.#flush(), BATCH_MS);
  }

  endRun(): void {
    this.#flush();
    this.#writes = 0;
  }

  #flush(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    // With one character too many, so that the page can tell that some are missing.
    const most = MOST_OUTPUT.characters + 1;
    this.send(this.#held.splice(0).map(({ text, stream }) => ({ text: text.slice(-most), stream })));
    this.#sentAt = performance.now();
  }
}
