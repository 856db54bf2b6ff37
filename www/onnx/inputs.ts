// Asks the visitor for what a model leaves open about its inputs, and makes up feeds to fit.
import type { WebGpuContext } from "sluice-gpu";
import type { OnnxFeed, OnnxPort } from "sluice-gpu/onnx";
import { create } from "../shell/dom.js";
import "../shell/field.css";

const WHOLE = { type: "number", step: "1", value: "1", required: true };
const SIZES = { pattern: String.raw`\s*(\d+\s*(,\s*\d+\s*)*)?`, title: "Sizes between commas", value: "1" };

export class Inputs {
  /** By label. Sizes of one name share a field. */
  readonly #fields = new Map<string, HTMLInputElement>();
  readonly #ports: { port: OnnxPort; shape(): number[]; fill?: HTMLInputElement }[];

  constructor(ports: readonly OnnxPort[]) {
    const shapes = ports.map((port) => this.#askShape(port));
    this.#ports = ports.map((port, index) => ({
      port,
      shape: shapes[index],
      // Whole numbers are ids, masks or lengths, and random ones would be out of range.
      fill: port.dtype.includes("float") ? undefined : this.#field(`Fill ${port.name} with`, WHOLE),
    }));
  }

  get elements(): HTMLElement[] {
    return [...this.#fields].map(([label, field]) => create("label", { className: "field" }, label, field));
  }

  /** Floats are random, from 0 to 1. The tensors among the feeds are the caller's to dispose of. */
  feeds(gpu: WebGpuContext): Record<string, OnnxFeed> {
    const most = gpu.device.limits.maxStorageBufferBindingSize / 4;
    const feeds = gpu.scope(() =>
      this.#ports.map(({ port, fill, ...asked }): OnnxFeed => {
        const shape = asked.shape();
        const size = shape.reduce((product, side) => product * side, 1);
        if (size > most)
          throw new RangeError(
            `${port.name} would have ${size} elements, and this GPU takes ${Math.floor(most)}.`,
          );
        return fill
          ? { data: new Int32Array(size).fill(fill.valueAsNumber), shape }
          : gpu.rand(shape).realize();
      }),
    );
    return Object.fromEntries(this.#ports.map(({ port }, index) => [port.name, feeds[index]]));
  }

  #askShape({ name, shape }: OnnxPort): () => number[] {
    if (!shape) {
      const field = this.#field(`Shape of ${name}`, SIZES);
      return () => field.value.match(/\d+/g)?.map(Number) ?? [];
    }
    const sides = shape.map((side, axis) =>
      typeof side === "number"
        ? side
        : this.#field(side === "?" ? `Axis ${axis} of ${name}` : side, { ...WHOLE, min: "0" }),
    );
    return () => sides.map((side) => (typeof side === "number" ? side : side.valueAsNumber));
  }

  #field(label: string, properties: Partial<HTMLInputElement>): HTMLInputElement {
    if (!this.#fields.has(label)) this.#fields.set(label, create("input", properties));
    return this.#fields.get(label)!;
  }
}
