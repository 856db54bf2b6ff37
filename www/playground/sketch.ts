// A visitor's kernel, bound to its buffers and ready to draw frames.
import type { BoundKernel, CanvasTarget, DeviceBuffer, Kernel, WebGpuContext } from "sluice-gpu";
import { type Leaf, leavesOf } from "./leaves.js";

/** The uniforms that the page fills in. */
export type Given = Record<"size" | "time" | "pointer", number[]>;

const isGiven = (name: string): name is keyof Given => ["size", "time", "pointer"].includes(name);

export class Sketch {
  /** The parts of uniforms that need a control. */
  readonly leaves: Leaf[] = [];
  /** The uniforms that can have none, and are zero. */
  readonly zeroed: string[] = [];
  readonly #given: Leaf[] = [];
  readonly #bound: BoundKernel;
  readonly #buffers = new Map<string, DeviceBuffer>();

  private constructor(
    private readonly gpu: WebGpuContext,
    private readonly kernel: Kernel,
    private readonly size: [width: number, height: number],
    source: string,
  ) {
    this.#bound = kernel.bind();
    for (const uniform of kernel.bindings.filter(({ kind }) => kind === "uniform")) {
      const leaves = leavesOf(source, uniform);
      if (!leaves) this.zeroed.push(uniform.name);
      for (const leaf of leaves ?? []) (isGiven(leaf.path) ? this.#given : this.leaves).push(leaf);
    }
    this.clear();
  }

  static async compile(gpu: WebGpuContext, source: string, { width, height }: HTMLCanvasElement) {
    const kernel = await gpu.kernel(source);
    if (kernel.bindings.some(({ name, kind }) => name === "pixels" && kind === "read_write"))
      return new Sketch(gpu, kernel, [width, height], source);
    kernel.dispose();
    throw new Error("There is nothing to draw. Declare `var<storage, read_write> pixels: array<u32>`.");
  }

  /** Gives every buffer afresh, full of zeros: on a new device too. */
  clear(): void {
    const pixels = this.size[0] * this.size[1];
    for (const { name, kind, type } of this.kernel.bindings) {
      if (!("size" in type) || (kind === "uniform" && !this.zeroed.includes(name))) continue;
      const bytes = kind === "uniform" ? type.size : pixels * (name === "pixels" ? 4 : 16);
      this.#buffers.get(name)?.dispose();
      this.#buffers.set(name, this.gpu.buffer(bytes));
      this.#bound.set(name, this.#buffers.get(name)!);
    }
  }

  draw(target: CanvasTarget, given: Given, read: (leaf: Leaf) => number[]): void {
    const set = ({ path }: Leaf, values: number[]) =>
      this.#bound.set(path, values.length > 1 ? values : values[0]);
    for (const leaf of this.#given) set(leaf, given[leaf.path as keyof Given]);
    for (const leaf of this.leaves) set(leaf, read(leaf));
    this.#bound.run(this.size);
    target.drawImageFromBuffer(this.#buffers.get("pixels")!, this.size[1], this.size[0]);
  }

  dispose(): void {
    for (const owned of [this.#bound, this.kernel, ...this.#buffers.values()]) owned.dispose();
  }
}
