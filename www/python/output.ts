// Shows the end of what a program prints, and says when that is not all of it.
import { byId, create, setText } from "../shell/dom.js";
import { count } from "../shell/numbers.js";
import { MOST_OUTPUT, type Printed } from "./messages.js";

export class Output {
  readonly #element = byId("output", HTMLElement);
  #size = { lines: 0, characters: 0 };
  #scrolling = 0;

  clear(): void {
    this.#element.replaceChildren();
    this.#size = { lines: 0, characters: 0 };
    setText("cut", "");
  }

  add(pieces: Printed[]): void {
    const lines = pieces.flatMap(({ text, stream }) =>
      text.split(/(?<=\n)/).map((text) => ({ text, stream })),
    );
    if (lines.length > MOST_OUTPUT.lines) this.#sayCut("lines");
    for (const { text, stream } of lines.slice(-MOST_OUTPUT.lines)) {
      this.#element.append(create("span", { className: stream }, text));
      this.#count(text, 1);
    }
    while (this.#size.lines > MOST_OUTPUT.lines) this.#cut("lines", Infinity);
    while (this.#size.characters > MOST_OUTPUT.characters)
      this.#cut("characters", this.#size.characters - MOST_OUTPUT.characters);
    // Once a frame, since it lays the page out.
    cancelAnimationFrame(this.#scrolling);
    this.#scrolling = requestAnimationFrame(() => (this.#element.scrollTop = this.#element.scrollHeight));
  }

  /** Takes at most `length` characters from the first span, which has at most one line. */
  #cut(unit: keyof typeof MOST_OUTPUT, length: number): void {
    const first = this.#element.firstChild!;
    const text = first.textContent!;
    this.#count(text.slice(0, length), -1);
    if (length < text.length) first.textContent = text.slice(length);
    else first.remove();
    this.#sayCut(unit);
  }

  #count(text: string, sign: 1 | -1): void {
    this.#size.lines += text.endsWith("\n") ? sign : 0;
    this.#size.characters += sign * text.length;
  }

  #sayCut(unit: keyof typeof MOST_OUTPUT): void {
    setText("cut", `The start is left out: this page holds the last ${count(MOST_OUTPUT[unit])} ${unit}.`);
  }
}
