// Shows a model's inputs and outputs, and its times. Whatever the file names goes in as text.
import type { OnnxModel, OnnxPort } from "sluice-gpu/onnx";
import { byId, create } from "../shell/dom.js";
import type { Timing } from "./timing.js";

const fill = (id: string, children: HTMLElement[]) => byId(id, HTMLElement).replaceChildren(...children);
const milliseconds = (ms: number) => `${ms.toFixed(ms < 100 ? 1 : 0)} ms`;

function itemFor({ name, onnxType, shape }: OnnxPort, start?: readonly number[]): HTMLElement {
  const type = `${onnxType} ${shape ? `[${shape.join(", ")}]` : "of any shape"}`;
  const item = create("li", {}, create("code", {}, name), " ", create("span", {}, type));
  if (!start?.length) return item;
  const more = start.length < (shape as number[]).reduce((size, side) => size * side, 1) ? ", …" : "";
  item.append(
    create(
      "pre",
      {},
      start.map((value) => (Number.isInteger(value) ? value : Number(value.toPrecision(4)))).join(", ") +
        more,
    ),
  );
  return item;
}

/** With a timing, the outputs have the shapes and the first values that its last run gave. */
export function report(model: OnnxModel, timing?: Timing): void {
  fill(
    "inputs",
    model.inputs.map((port) => itemFor(port)),
  );
  fill(
    "outputs",
    model.outputs.map((port) => {
      const { shape = port.shape, start } = timing?.outputs.get(port.name) ?? {};
      return itemFor({ ...port, onnxType: port.onnxType, shape }, start);
    }),
  );
  const figures = timing && {
    "First run": milliseconds(timing.firstMs),
    "Quickest run": milliseconds(timing.laterMs[0]),
    "Dispatches a run": `${timing.dispatches}`,
  };
  fill(
    "times",
    Object.entries(figures ?? {}).map(([label, figure]) =>
      create("tr", {}, create("th", { scope: "row" }, label), create("td", {}, figure)),
    ),
  );
}

export function verdictOf({ laterMs }: Timing): string {
  return `A run takes ${milliseconds(laterMs[laterMs.length >> 1])}, as the median of ${laterMs.length}.`;
}

export function showMissing(missing: string[]): void {
  fill(
    "missing",
    missing.map((each) => create("li", {}, each)),
  );
}
