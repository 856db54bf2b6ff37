// A progress bar and a line of words under a row of buttons.
import { create } from "./dom.js";
import "./readout.css";

export class Readout {
  readonly #bar = create("progress", { ariaLabel: "Progress", hidden: true });
  // A screen reader speaks every change of the status, so the running figure has an element of its own.
  readonly #status = create("span", { role: "status" });
  readonly #figure = create("span");
  readonly #element: HTMLElement;
  readonly #row: Element;

  constructor(id: string, row: Element) {
    const words = create("p", { className: "hint" }, this.#status, " ", this.#figure);
    this.#element = create("div", { id, className: "readout" }, this.#bar, words);
    (this.#row = row).after(this.#element);
  }

  begin(status: string): void {
    this.say(status);
    this.show("");
    this.#bar.hidden = false;
    // A job that starts by itself does not take the visitor away from what they look at.
    if (this.#row.getBoundingClientRect().top < innerHeight && this.#row.getBoundingClientRect().bottom > 0)
      this.#element.scrollIntoView({ block: "nearest" });
  }

  say(status: string): void {
    if (this.#status.textContent !== status) this.#status.textContent = status;
  }

  show(figure: string, share?: number): void {
    this.#figure.textContent = figure;
    if (share === undefined) this.#bar.removeAttribute("value");
    else this.#bar.value = share;
  }

  end(status: string): void {
    this.say(status);
    this.show("");
    this.#bar.hidden = true;
  }
}
