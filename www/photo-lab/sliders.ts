// The filters' sliders: their values, their read-outs, and the button that zeroes them.
import { byId } from "../shell/dom.js";
import type { Settings } from "./darkroom.js";

const slider = (name: keyof Settings) => byId(name, HTMLInputElement);
const sliders = [slider("blur"), slider("edges"), slider("equalise")];

export function readSettings(): Settings {
  const [blur, edges, equalise] = sliders.map(({ valueAsNumber }) => valueAsNumber);
  return { blur, edges, equalise };
}

/** Enables the controls. */
export function onSettings(listener: () => void): void {
  const changed = () => {
    showValues();
    listener();
  };
  for (const input of sliders) input.addEventListener("input", changed);
  byId("original", HTMLButtonElement).addEventListener("click", () => {
    for (const input of sliders) input.valueAsNumber = 0;
    changed();
  });
  showValues();
  byId("inputs", HTMLFieldSetElement).disabled = false;
}

function showValues(): void {
  for (const input of sliders) {
    const text = input.valueAsNumber === 0 ? "off" : `${input.value}${input.dataset.unit}`;
    byId(`${input.id}-value`, HTMLElement).textContent = text;
    input.ariaValueText = text;
  }
}
