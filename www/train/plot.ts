// Plots the loss against the step. The plot is a square of side 1, which the page stretches.
import type { Progress } from "../../examples/training/train.js";
import { byId, create, setText } from "../shell/dom.js";
import { count } from "../shell/numbers.js";

export function plot(reports: Progress[], steps: number): void {
  const top = Math.ceil(Math.max(1, ...reports.map(({ loss }) => loss)));
  const points = reports.map(({ step, loss }) => `${step / steps},${1 - loss / top}`);
  byId("curve", SVGPolylineElement).setAttribute("points", points.join(" "));
  byId("losses", HTMLElement).replaceChildren(
    ...[top, top / 2, 0].map((loss) => create("span", {}, `${loss}`)),
  );
  setText("last-step", count(steps));
}
