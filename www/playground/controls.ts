// Makes a control for each part of a uniform. One whose declaration is unchanged keeps its value through an edit.
import { byId, create } from "../shell/dom.js";
import { Slider } from "../shell/slider.js";
import type { Leaf } from "./leaves.js";

interface Control {
  elements: HTMLElement[];
  read(): number[];
}

const NUMBER = String.raw`-?\d+(?:\.\d+)?`;
const RANGE = new RegExp(
  String.raw`^(${NUMBER})\s*\.\.\s*(${NUMBER})(?:\s*=\s*(${NUMBER}(?:\s*,\s*${NUMBER})*))?`,
);
const COLOUR = /^#[\da-f]{6}\b/i;

function colourPicker({ path, count }: Leaf, value: string): Control {
  const input = create("input", { type: "color", value });
  const channel = (at: number) => parseInt(input.value.slice(at, at + 2), 16) / 255;
  return {
    elements: [create("label", { className: "option" }, path, input)],
    read: () => [channel(1), channel(3), channel(5), 1].slice(0, count),
  };
}

function sliders({ path, scalar, count, hint }: Leaf): Control {
  const whole = scalar !== "f";
  const [, from = "0", to = whole ? "10" : "1", starts] = RANGE.exec(hint) ?? [];
  const fit = (text: string) => {
    const value = scalar === "u" ? Math.max(Number(text), 0) : Number(text);
    return whole ? Math.round(value) : value;
  };
  const [min, max] = [fit(from), fit(to)].sort((a, b) => a - b);
  // A power of ten, so that the slider can rest on the start that was written.
  const step = whole ? 1 : 10 ** Math.floor(Math.log10((max - min || 1) / 200));
  const values = starts?.split(",").map(fit) ?? [fit(`${(min + max) / 2}`)];
  const all = Array.from({ length: count }, (_, axis) => {
    const label = count > 1 ? `${path}.${"xyzw"[axis]}` : path;
    return new Slider({
      label,
      min,
      max,
      step,
      value: Math.min(Math.max(values[axis] ?? values[0], min), max),
    });
  });
  return { elements: all.map(({ element }) => element), read: () => all.map(({ value }) => value) };
}

export class Controls {
  readonly element = byId("uniforms", HTMLElement);
  #shown = new Map<string, Control>();

  /** `notes` follow the controls. */
  show(leaves: Leaf[], notes: string[]): void {
    const make = (leaf: Leaf) => {
      const colour = leaf.scalar === "f" && leaf.count > 2 && COLOUR.exec(leaf.hint);
      return colour ? colourPicker(leaf, colour[0]) : sliders(leaf);
    };
    const keyed = leaves.map((leaf) => [JSON.stringify(leaf), leaf] as const);
    this.#shown = new Map(keyed.map(([key, leaf]) => [key, this.#shown.get(key) ?? make(leaf)]));
    this.element.replaceChildren(
      ...[...this.#shown.values()].flatMap(({ elements }) => elements),
      ...notes.map((note) => create("p", { className: "hint" }, note)),
    );
  }

  read(leaf: Leaf): number[] {
    return this.#shown.get(JSON.stringify(leaf))!.read();
  }
}
