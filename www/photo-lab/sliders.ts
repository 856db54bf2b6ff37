// The filters' sliders, and the button that zeroes them.
import { byId } from "../shell/dom.js";
import { Slider } from "../shell/slider.js";
import type { Settings } from "./darkroom.js";

const inUnits = (unit: string) => (value: number) => (value === 0 ? "off" : `${value}${unit}`);

const sliders = [
  new Slider({ label: "Blur", value: 1, max: 24, format: inUnits(" px") }),
  new Slider({ label: "Ink the edges", value: 40, max: 100, format: inUnits("%") }),
  new Slider({ label: "Equalise", value: 50, max: 100, format: inUnits("%") }),
];
byId("sliders", HTMLElement).append(...sliders.map(({ element }) => element));

export function readSettings(): Settings {
  const [blur, edges, equalise] = sliders.map(({ value }) => value);
  return { blur, edges, equalise };
}

/** Enables the controls. */
export function onSettings(listener: () => void): void {
  for (const { element } of sliders) element.addEventListener("input", listener);
  byId("original", HTMLButtonElement).addEventListener("click", () => {
    for (const slider of sliders) slider.value = 0;
    listener();
  });
  byId("inputs", HTMLFieldSetElement).disabled = false;
}
