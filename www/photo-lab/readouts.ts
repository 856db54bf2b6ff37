// Shows what the last frame made and what it cost.
import { byId, setText } from "../shell/dom.js";

type Counts = Record<"dispatches" | "submits", number>;

export function showCosts(before: Counts, after: Counts, ms: number): void {
  for (const name of ["dispatches", "submits"] as const) {
    setText(`frame-${name}`, (after[name] - before[name]).toLocaleString("en"));
    setText(`all-${name}`, after[name].toLocaleString("en"));
  }
  setText("frame-time", `${ms.toFixed(1)} ms`);
}

export function showHistogram(counts: Uint32Array): void {
  const path = byId("histogram", SVGPathElement);
  const { height } = path.ownerSVGElement!.viewBox.baseVal;
  const tallest = Math.max(...counts);
  // By the square root, or one large flat area would dwarf all the rest.
  const steps = Array.from(counts, (count) => `V${(height * (1 - Math.sqrt(count / tallest))).toFixed(1)}h1`);
  path.setAttribute("d", `M0 ${height}${steps.join("")}V${height}z`);
}
