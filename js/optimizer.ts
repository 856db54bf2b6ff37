// Optimizer: moves parameters against their gradients.

import { refuse } from "./error.js";
import { Handle, type Home } from "./handle.js";
import { publish } from "./public.js";
import { Tensor } from "./tensor.js";
import { named } from "./tree.js";

/** The options of `sgd`. The defaults are PyTorch's. */
export interface SgdOptions {
  /** The learning rate: by default 0.001. */
  rate?: number;
  /** How much of the step before goes into the next: by default none. */
  momentum?: number;
  /** This times a parameter is added to its gradient: by default 0. */
  weightDecay?: number;
  /** Gradients whose joint norm is larger are scaled down to it. */
  clipNorm?: number;
}

/** The options of `adamW`. The defaults are PyTorch's. */
export interface AdamWOptions {
  /** The learning rate: by default 0.001. */
  rate?: number;
  /** How much a step keeps of the running means of the gradients and of their squares: by default `[0.9, 0.999]`. */
  betas?: readonly [number, number];
  /** What is added to the divisor: by default 1e-8. */
  eps?: number;
  /** Each step shrinks the parameters by this times the rate: by default 0.01. */
  weightDecay?: number;
  /** Gradients whose joint norm is larger are scaled down to it. */
  clipNorm?: number;
}

/** The tensors of `value` that have the names and shapes of `own`, in its order. */
function matching(own: Map<string, number[]>, value: unknown, what: string): Tensor[] {
  const given = named(value, what);
  for (const name of [...own.keys(), ...given.keys()]) {
    const [wanted, found] = [own.get(name), given.get(name)?.shape].map((shape) =>
      shape ? `shape [${shape.join(", ")}]` : "nothing",
    );
    if (found !== wanted) refuse(`the ${what} must have ${wanted} for "${name}", not ${found}.`);
  }
  return Array.from(own.keys(), (name) => given.get(name)!);
}

function shapesOf(tensors: Map<string, Tensor>): Map<string, number[]> {
  return new Map(Array.from(tensors, ([name, { shape }]) => [name, shape]));
}

/** Moves float32 parameters against their gradients, in place. Its steps can be recorded. It owns its state. */
export class Optimizer<Params = unknown> extends Handle {
  readonly #shapes: Map<string, number[]>;
  readonly #state: Map<string, Tensor>;

  static {
    publish(this.prototype, "Optimizer");
  }

  /** @internal */
  constructor(home: Home, params: Params, options: unknown, isAdam: boolean) {
    const tensors = named(params, "params");
    const ids: number[] = home.core.optimizer([...tensors.values()], options, isAdam);
    super(home, ids.pop()!, isAdam ? "adamW" : "sgd");
    const kinds = ["m", "v"].slice(0, (ids.length - 1) / tensors.size);
    const names = [...tensors.keys()].flatMap((name) =>
      kinds.map((kind) => (name ? `${kind}.${name}` : kind)),
    );
    this.#shapes = shapesOf(tensors);
    this.#state = new Map(ids.map((id, at) => [names[at] ?? "step", new Tensor(home, id)]));
    home.core.keep(this.#state);
  }

  /** The learning rate. A new one holds for all later steps, those of a sequence too. */
  get rate(): number {
    return this.$home.core.optimizerRate(this.$id, false, 0);
  }

  set rate(rate: number) {
    this.$raw().$home.core.optimizerRate(this.$id, true, rate);
  }

  /** Its own running means, `m.NAME` and `v.NAME`, and its count, `step`. Setting it copies saved ones into them. */
  get state(): Map<string, Tensor> {
    return new Map(this.#state);
  }

  set state(saved: Map<string, Tensor>) {
    const own = this.$raw().#state;
    const tensors = matching(shapesOf(own), saved, "state's tensors");
    const targets = [...own.values()];
    // One that is disposed, or of another context, throws before anything is overwritten.
    for (const tensor of tensors)
      if (!this.$raw().$home.core.hasObject(tensor.$id)) targets[0].assign(tensor);
    targets.forEach((tensor, at) => tensor.assign(tensors[at]));
  }

  /** Takes a step. `grads` has the structure of the parameters. */
  step(grads: Params): void {
    this.$home.core.optimizerStep(this.$id, matching(this.#shapes, grads, "grads"));
  }

  /** Frees it and its state. The parameters stay. @internal */
  override dispose(): void {
    for (const tensor of this.#state.values()) tensor.dispose();
    super.dispose();
  }
}
