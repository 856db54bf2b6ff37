// Makes a control for each part of a uniform. One whose declaration is unchanged keeps its value through an edit.
import type { Draft } from "../editor/drafts.js";
import { byId, create } from "../shell/dom.js";
import { Slider } from "../shell/slider.js";
import { clamp, isBrokenRange, rangeOf } from "./hints.js";
import type { Leaf } from "./leaves.js";

interface Control {
  element: HTMLElement;
  read(): number[];
  /** What is missing goes back to its start. */
  write(values: number[]): void;
}

const COLOUR = /^#[\da-f]{6}\b/i;

const keyOf = ({ path, scalar, count, hint }: Leaf) => `${path} ${count}${scalar} ${hint}`;

function colourPicker({ path, count }: Leaf, start: string): Control {
  const input = create("input", { type: "color" });
  const channel = (at: number) => parseInt(input.value.slice(at, at + 2), 16) / 255;
  const hex = (value: number) =>
    Math.round(255 * clamp(value, 0, 1))
      .toString(16)
      .padStart(2, "0");
  return {
    element: create("label", { className: "option" }, path, input),
    read: () => [channel(1), channel(3), channel(5), 1].slice(0, count),
    write: (values) => (input.value = values.length < 3 ? start : `#${values.slice(0, 3).map(hex).join("")}`),
  };
}

function sliders({ path, scalar, count, hint }: Leaf): Control {
  const { starts, ...range } = rangeOf(hint, scalar);
  const all = Array.from({ length: count }, (_, axis) => {
    return new Slider({ label: count > 1 ? `${path}.${"xyzw"[axis]}` : path, value: range.min, ...range });
  });
  const element = create("div", {}, ...all.map(({ element }) => element));
  if (isBrokenRange(hint)) element.append(create("p", { className: "hint" }, `“${hint}” is not a range.`));
  return {
    element,
    read: () => all.map(({ value }) => value),
    write(values) {
      for (const [axis, slider] of all.entries())
        slider.value = clamp(values[axis] ?? starts[axis] ?? starts[0], range.min, range.max);
    },
  };
}

export class Controls {
  readonly #element = byId("uniforms", HTMLElement);
  #shown = new Map<string, Control>();

  /** `onInput` gets what `show` takes in its settings. */
  constructor(private readonly onInput: (key: string, values: number[]) => void) {}

  show(leaves: Leaf[], settings: Draft["settings"]): void {
    const keys = leaves.map(keyOf);
    // Putting the same controls in again would take the focus from them.
    if (keys.join("\n") !== [...this.#shown.keys()].join("\n")) {
      this.#shown = new Map(leaves.map((leaf) => [keyOf(leaf), this.#make(leaf)]));
      this.#element.replaceChildren(...[...this.#shown.values()].map(({ element }) => element));
    }
    for (const [key, control] of this.#shown) control.write(settings[key] ?? []);
  }

  read(leaf: Leaf): number[] {
    return this.#shown.get(keyOf(leaf))!.read();
  }

  #make(leaf: Leaf): Control {
    const colour = leaf.scalar === "f" && leaf.count > 2 && COLOUR.exec(leaf.hint);
    const control = colour ? colourPicker(leaf, colour[0]) : sliders(leaf);
    control.element.addEventListener("input", () => this.onInput(keyOf(leaf), control.read()));
    return control;
  }
}
