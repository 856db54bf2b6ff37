// A labelled slider that shows its value.
import { create } from "./dom.js";

export interface SliderOptions {
  label: string;
  value: number;
  min?: number;
  max: number;
  step?: number;
  format?: (value: number) => string;
}

export class Slider {
  readonly element: HTMLElement;
  readonly #input: HTMLInputElement;
  readonly #readout = create("span", { ariaHidden: "true" });
  readonly #format: (value: number) => string;
  // The input itself would move a value to its nearest step.
  #value = 0;

  constructor({ label, value, min = 0, max, step = 1, format = String }: SliderOptions) {
    this.#format = format;
    this.#input = create("input", { type: "range", min: `${min}`, max: `${max}`, step: `${step}` });
    this.#input.ariaLabel = label;
    this.#input.addEventListener("input", () => {
      const moved = this.#input.valueAsNumber;
      // The last step may fall short of the end.
      this.#show(max - moved < 0.999 * step ? max : moved);
    });
    this.element = create(
      "div",
      { className: "slider" },
      create("span", { ariaHidden: "true" }, label),
      this.#readout,
      this.#input,
    );
    this.value = value;
  }

  get value(): number {
    return this.#value;
  }

  set value(value: number) {
    this.#input.valueAsNumber = value;
    this.#show(value);
  }

  #show(value: number): void {
    this.#value = value;
    this.#readout.textContent = this.#input.ariaValueText = this.#format(value);
  }
}
