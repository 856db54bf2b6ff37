// The river page: joins the controls to the simulation, and shows what a frame costs.
import type { Stats } from "sluice-gpu";
import { offerProfiler } from "../profiler/panel.js";
import { Animation, sizedCanvas } from "../shell/animation.js";
import { byId, setText } from "../shell/dom.js";
import { followPointer, type Point } from "../shell/pointer.js";
import { startPage } from "../shell/shell.js";
import { Slider } from "../shell/slider.js";
import { River, type Settings } from "./river.js";

const percent = (value: number) => `${value}%`;
const current = new Slider({ label: "Current", value: 80, min: 10, max: 100, format: percent });
const post = new Slider({ label: "Width of the post", value: 14, min: 4, max: 30, format: percent });
const thickness = new Slider({ label: "Viscosity", value: 10, max: 100, format: percent });
byId("sliders", HTMLElement).append(current.element, post.element, thickness.element);

const place: Point = [0.2, 0.5];

function readSettings(): Settings {
  return {
    post: place,
    radius: post.value / 200,
    speed: (0.125 * current.value) / 100,
    viscosity: 0.002 * 100 ** (thickness.value / 100),
    view: byId("view", HTMLSelectElement).selectedIndex,
  };
}

function showCosts(before: Stats, after: Stats, ms: number): void {
  const made = (stats: Stats) => stats.buffersCreated + stats.bindGroupsCreated + stats.pipelinesCreated;
  setText("dispatches", `${after.dispatches - before.dispatches}`);
  setText("made", `${made(after) - made(before)}`);
  setText("read", `${after.downloadedBytes - before.downloadedBytes}`);
  setText("cpu", `${ms.toFixed(1)} ms`);
}

void startPage(
  async (gpu) => {
    const canvas = sizedCanvas(gpu);
    const river = await River.open(gpu, canvas);
    river.record(readSettings());
    let frames = 0;

    const animation = new Animation(gpu, (seconds) => {
      const [before, start] = [gpu.stats(), performance.now()];
      river.draw(readSettings(), seconds > 0);
      if (seconds > 0) showCosts(before, gpu.stats(), performance.now() - start);
      setText("frames", `${(frames += Number(seconds > 0))}`);
    });

    followPointer(canvas, place, () => animation.redraw());
    const inputs = byId("inputs", HTMLFieldSetElement);
    inputs.addEventListener("input", () => animation.redraw());
    inputs.disabled = false;
    byId("restart", HTMLButtonElement).addEventListener("click", () => {
      if (gpu.isLost) return;
      river.restart();
      frames = 0;
      animation.redraw();
    });
    offerProfiler(gpu, () => animation.redraw());
    return {
      restore() {
        river.record(readSettings());
        frames = 0;
        animation.redraw();
      },
    };
  },
  { allowReadback: false },
);
