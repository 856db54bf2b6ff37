// Takes a model's tensors by name out of a loaded safetensors file.
import type { Tensor, WebGpuContext } from "sluice-gpu";

/** Owns the tensors that it is given, and those that it makes of them. */
export class Weights {
  readonly #gpu: WebGpuContext;
  readonly #tensors: Map<string, Tensor>;

  constructor(gpu: WebGpuContext, tensors: Map<string, Tensor>) {
    this.#gpu = gpu;
    this.#tensors = new Map(tensors);
  }

  get(name: string): Tensor {
    const tensor = this.#tensors.get(name);
    if (!tensor) throw new Error(`The weights have no tensor "${name}". They may be another model's.`);
    return tensor;
  }

  /** Joins projections of the same input, so that they take one dispatch, and frees the parts. */
  join(names: string[]): Tensor {
    const parts = names.map((name) => this.get(name));
    const whole = this.#gpu.concat(parts);
    for (const part of parts) part.dispose();
    this.#tensors.set(names.join("+"), whole);
    return whole;
  }

  dispose(): void {
    for (const tensor of this.#tensors.values()) tensor.dispose();
  }
}
