// The filters' sliders, and the button that sets them aside.
import { byId } from "../shell/dom.js";
import { Slider } from "../shell/slider.js";
import type { Settings } from "./filters.js";

const inUnits = (unit: string) => (value: number) => (value === 0 ? "off" : `${value}${unit}`);

const sliders = [
  new Slider({ label: "Blur", value: 1, max: 24, format: inUnits(" px") }),
  new Slider({ label: "Ink the edges", value: 40, max: 100, format: inUnits("%") }),
  new Slider({ label: "Equalise", value: 50, max: 100, format: inUnits("%") }),
];
byId("sliders", HTMLElement).append(...sliders.map(({ element }) => element));

const original = byId("original", HTMLButtonElement);
const showsOriginal = () => original.ariaPressed === "true";

export function readSettings(): Settings {
  const [blur, edges, equalise] = sliders.map(({ value }) => (showsOriginal() ? 0 : value));
  return { blur, edges, equalise };
}

/** Enables the controls. */
export function onSettings(listener: () => void): void {
  function show(isOriginal: boolean): void {
    original.ariaPressed = `${isOriginal}`;
    listener();
  }

  for (const { element } of sliders) element.addEventListener("input", () => show(false));
  original.addEventListener("click", () => show(!showsOriginal()));
  byId("inputs", HTMLFieldSetElement).disabled = false;
}
