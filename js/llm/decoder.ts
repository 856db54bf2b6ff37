// The network: from token ids to the next token's logits, through a cache of keys and values.

import type { Tensor, WebGpuContext } from "../index.js";
import type { Architecture, Rotation } from "./architecture.js";
import { fail } from "./checks.js";
import type { Layer, Linear, Weights } from "./weights.js";

/** Where consecutive tokens lie. */
export interface Span {
  positions: Tensor;
  /** How much of the cache attention is given. */
  reach: number;
  /** How much of that is filled, if not all. */
  keyLength?: Tensor;
  /** Submits the layers so far, so that the GPU starts on them while the rest are planned. */
  flush?: () => void;
}

const LAYERS_IN_A_SUBMIT = 2;

/** A layer with what it keeps. */
interface Stage extends Layer {
  keys: Tensor;
  values: Tensor;
  frequencies: Tensor;
  window: number | undefined;
}

const project = (x: Tensor, { weight, bias }: Linear) => x.linear(weight, bias);

export class Decoder {
  /** How many logits it gives. */
  readonly vocabulary: number;
  readonly #gpu: WebGpuContext;
  readonly #architecture: Architecture;
  readonly #weights: Weights;
  readonly #stages: Stage[];

  /** `own` takes each tensor that it makes, to free it with the model. */
  constructor(
    gpu: WebGpuContext,
    architecture: Architecture,
    weights: Weights,
    readonly context: number,
    own: (tensor: Tensor) => Tensor,
  ) {
    const { keyHeads, dim, local } = architecture;
    this.#gpu = gpu;
    this.#architecture = architecture;
    this.#weights = weights;
    this.vocabulary = weights.embedding.shape[0];
    const most = Math.floor(
      Math.min(gpu.device.limits.maxStorageBufferBindingSize, 2 ** 32 - 2) / (2 * keyHeads * dim),
    );
    if (context > most)
      fail(
        "limit",
        `A context of ${context} tokens is too long. This device binds a layer's keys for ${most}.`,
      );
    const table = (turn: Rotation) =>
      own(gpu.tensor(Float32Array.from({ length: dim / 2 }, (_, index) => turn(index, dim))));
    const far = { frequencies: table(architecture.rotation), window: undefined };
    const near = local && { frequencies: table(local.rotation), window: local.window };
    const cache = () => own(gpu.zeros([1, keyHeads, context, dim], "float16")).realize();
    this.#stages = weights.layers.map((layer, index) => ({
      ...layer,
      ...(near && local.has(index) ? near : far),
      keys: cache(),
      values: cache(),
    }));
  }

  get caches(): Tensor[] {
    return this.#stages.flatMap(({ keys, values }) => [keys, values]);
  }

  /** Adds tokens to the cache, and gives the last one's hidden state, [1, width]. Call it in a scope. */
  take(ids: Tensor, span: Span): Tensor {
    const { family, width } = this.#architecture;
    let x = this.#weights.embedding.take(ids);
    if (family === "gemma3") x = x.mul(Math.sqrt(width));
    for (const [index, stage] of this.#stages.entries()) {
      const input = x;
      const rows = stage === this.#stages.at(-1) ? 1 : ids.size;
      x = this.#gpu.scope(() => this.#feedForward(this.#attend(input, stage, span, rows), stage));
      input.dispose();
      if (index % LAYERS_IN_A_SUBMIT === 0) span.flush?.();
    }
    return x;
  }

  logits(hidden: Tensor): Tensor {
    const { eps, softcap } = this.#architecture;
    const logits = project(hidden.rmsNorm(this.#weights.norm, eps), this.#weights.head).reshape([-1]);
    return softcap ? logits.div(softcap).tanh().mul(softcap) : logits;
  }

  #normed(x: Tensor, weight: Tensor | undefined): Tensor {
    return weight ? x.rmsNorm(weight, this.#architecture.eps) : x;
  }

  /** Every row goes into the cache, but only the last `rows` go on. */
  #attend(x: Tensor, stage: Stage, { positions, reach, keyLength }: Span, rows: number): Tensor {
    const { keyHeads, dim, scale, interleaved } = this.#architecture;
    const [length] = x.shape;
    const normed = this.#normed(x, stage.mixNorm);
    // Products that are asked for together share a dispatch.
    const [q, k, v] = [stage.q, stage.k, stage.v]
      .map((part) => project(normed, part))
      .map((part) => part.reshape([1, length, -1, dim]).transpose([0, 2, 1, 3]));
    const turned = (part: Tensor, norm?: Tensor) =>
      this.#normed(part, norm).rope(positions, stage.frequencies, { interleaved });
    stage.keys.put(positions, turned(k, stage.kNorm), 2);
    stage.values.put(positions, v, 2);

    const last = (all: Tensor, ...before: number[]) => (rows < length ? all.slice([...before, -rows]) : all);
    const [keys, values] = [stage.keys, stage.values].map((cache) =>
      cache.slice([0, 0, 0], [1, keyHeads, reach]),
    );
    const attended = last(turned(q, stage.qNorm), 0, 0)
      .attention(keys, values, { causal: true, keyLength, scale, window: stage.window })
      .transpose([0, 2, 1, 3])
      .reshape([rows, -1]);
    return this.#normed(project(attended, stage.mix), stage.mixedNorm).add(last(x));
  }

  #feedForward(x: Tensor, { upNorm, gate, up, down, downNorm }: Layer): Tensor {
    const normed = this.#normed(x, upNorm);
    const opening = project(normed, gate);
    const opened = this.#architecture.family === "gemma3" ? opening.gelu("tanh") : opening.silu();
    return this.#normed(project(opened.mul(project(normed, up)), down), downNorm).add(x);
  }
}
