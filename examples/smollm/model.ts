// SmolLM2: a Llama decoder that continues token ids, with its cache, position and next token on the GPU.
import type { Sequence, Tensor, WebGpuContext } from "sluice-gpu";
import { Weights } from "../weights.js";

/** The part of config.json that the model reads. */
export interface SmolLmConfig {
  hidden_size: number;
  num_hidden_layers: number;
  num_attention_heads: number;
  num_key_value_heads: number;
  rms_norm_eps: number;
  rope_theta: number;
}

/** The next token is drawn from the `topK` likeliest. The default, 1, is greedy. */
export interface Sampling {
  topK?: number;
  temperature?: number;
  seed?: number;
}

export interface Generation extends Sampling {
  maxTokens?: number;
  signal?: AbortSignal;
}

type Layer = Record<"mixNorm" | "qkv" | "mix" | "upNorm" | "gate" | "up" | "down", Tensor>;
type Cache = { keys: Tensor; values: Tensor };

/** A prompt goes through in pieces of this many tokens, which bounds its memory and the wait for a stop. */
const CHUNK = 128;

export class SmolLm {
  /** How many tokens the cache holds. */
  readonly context: number;
  readonly #gpu: WebGpuContext;
  readonly #config: SmolLmConfig;
  readonly #weights: Weights;
  readonly #layers: Layer[];
  readonly #caches: Cache[];
  readonly #frequencies: Tensor;
  /** What a step reads. `chances` has a random number for each position, since a replay repeats its seeds. */
  readonly #state: Record<"token" | "position" | "temperature" | "chances", Tensor>;
  #step: { topK: number; sequence: Sequence } | undefined;
  /** The tokens whose keys and values are known to be in the cache. */
  #cached: number[] = [];

  /** The model takes over the tensors, and keeps their dtype. */
  constructor(gpu: WebGpuContext, config: SmolLmConfig, tensors: Map<string, Tensor>, context = 2048) {
    this.context = context;
    this.#gpu = gpu;
    this.#config = config;
    const weights = (this.#weights = new Weights(gpu, tensors));
    this.#layers = Array.from({ length: config.num_hidden_layers }, (_, index) => {
      const name = (part: string) => `model.layers.${index}.${part}.weight`;
      return {
        mixNorm: weights.get(name("input_layernorm")),
        qkv: weights.join(["q", "k", "v"].map((part) => name(`self_attn.${part}_proj`))),
        mix: weights.get(name("self_attn.o_proj")),
        upNorm: weights.get(name("post_attention_layernorm")),
        gate: weights.get(name("mlp.gate_proj")),
        up: weights.get(name("mlp.up_proj")),
        down: weights.get(name("mlp.down_proj")),
      };
    });
    const dim = config.hidden_size / config.num_attention_heads;
    const cache = () => gpu.zeros([1, config.num_key_value_heads, context, dim]).realize();
    this.#caches = this.#layers.map(() => ({ keys: cache(), values: cache() }));
    this.#frequencies = gpu.tensor(
      Float32Array.from({ length: dim / 2 }, (_, index) => config.rope_theta ** ((-2 * index) / dim)),
    );
    this.#state = {
      token: gpu.tensor(new Int32Array(1)),
      position: gpu.tensor(new Int32Array(1)),
      temperature: gpu.tensor(new Float32Array(1)),
      chances: gpu.tensor(new Float32Array(context)),
    };
  }

  /** Compiles the kernels for a short prompt and for a greedy step. */
  prepare(): Promise<void> {
    return this.#gpu.prepare(() => {
      this.#take(Array<number>(Math.min(CHUNK / 4, this.context)).fill(0), 0);
      this.#advance(1);
    });
  }

  /** Yields the tokens that follow `prompt`, until there are `maxTokens` or the cache is full. One at a time. */
  async *generate(
    prompt: readonly number[],
    { maxTokens = Infinity, signal, ...sampling }: Generation = {},
  ): AsyncGenerator<number> {
    if (prompt.length === 0 || prompt.length > this.context) {
      throw new RangeError(`A prompt needs 1 to ${this.context} tokens, not ${prompt.length}.`);
    }
    await this.prefill(prompt.slice(0, -1), signal);
    let token = prompt[prompt.length - 1];
    this.seek(token, prompt.length - 1, sampling);
    let left = Math.min(maxTokens, this.context - prompt.length + 1);
    let pending = left > 0 ? this.next() : undefined;
    while (pending) {
      // The GPU runs this step while the host encodes the following one, which a stop leaves unread.
      const following = --left > 0 ? this.next() : undefined;
      following?.catch(() => {});
      const chosen = await pending;
      this.#cached.push(token);
      signal?.throwIfAborted();
      yield (token = chosen);
      pending = following;
    }
  }

  /** Makes the cache hold `ids`. What it already holds of their beginning is not computed again. */
  async prefill(ids: readonly number[], signal?: AbortSignal): Promise<void> {
    const differing = this.#cached.findIndex((id, index) => id !== ids[index]);
    if (differing >= 0) this.#cached.length = differing;
    while (this.#cached.length < ids.length) {
      signal?.throwIfAborted();
      const start = this.#cached.length;
      const chunk = ids.slice(start, start + CHUNK);
      this.#take(chunk, start);
      await this.#gpu.sync();
      this.#cached.push(...chunk);
    }
  }

  /** Has the next step take `token` at `position`, after what the cache holds before that. */
  seek(token: number, position: number, { topK = 1, temperature = 1, seed }: Sampling = {}): void {
    if (!(temperature > 0)) throw new RangeError(`The temperature must be above 0, not ${temperature}.`);
    this.#cached = this.#cached.slice(0, position);
    this.#state.token.write([token]);
    this.#state.position.write([position]);
    this.#state.temperature.write([temperature]);
    this.#gpu.scope(() => this.#state.chances.assign(this.#gpu.rand([this.context], { seed })));
    if (this.#step?.topK === topK) return;
    const sequence = this.#gpu.record(() => this.#advance(topK));
    this.#step?.sequence.dispose();
    this.#step = { topK, sequence };
  }

  /** Replays the step and reads its token, four bytes. It need not be awaited before the next call. */
  next(): Promise<number> {
    if (!this.#step) throw new Error("Call seek() before next().");
    this.#step.sequence.submit();
    return this.#state.token.item();
  }

  dispose(): void {
    const tensors = [this.#state, ...this.#caches].flatMap((group) => Object.values(group));
    for (const part of [...tensors, this.#frequencies, this.#weights, this.#step?.sequence]) part?.dispose();
  }

  #take(ids: number[], start: number): void {
    this.#gpu.scope(() => {
      this.#decode(this.#gpu.tensor(Int32Array.from(ids)), this.#gpu.arange(start, start + ids.length));
    });
  }

  #advance(topK: number): void {
    const { token, position } = this.#state;
    const logits = this.#decode(token, position)
      .rmsNorm(this.#weights.get("model.norm.weight"), this.#config.rms_norm_eps)
      .linear(this.#weights.get("model.embed_tokens.weight"))
      .reshape([-1]);
    token.assign(topK === 1 ? logits.argmax() : this.#draw(logits, topK));
    position.assign(position.add(1));
  }

  #draw(logits: Tensor, topK: number): Tensor {
    const { position, temperature, chances } = this.#state;
    const { values, indices } = logits.topk(topK);
    const passed = values.div(temperature).softmax().cumsum(0).less(chances.take(position));
    // Rounding can leave the last sum under the random number.
    return indices.take(passed.sum().minimum(topK - 1));
  }

  /** Adds consecutive tokens to the cache, and gives their hidden states, [length, width]. */
  #decode(ids: Tensor, positions: Tensor): Tensor {
    const keyLength = positions.slice([-1]).add(1).realize();
    let x = this.#weights.get("model.embed_tokens.weight").take(ids);
    for (const [index, layer] of this.#layers.entries()) {
      const input = x;
      x = this.#gpu.scope(() => this.#layer(input, layer, this.#caches[index], positions, keyLength));
      input.dispose();
    }
    return x;
  }

  #layer(x: Tensor, layer: Layer, { keys, values }: Cache, positions: Tensor, keyLength: Tensor): Tensor {
    const { num_attention_heads: heads, num_key_value_heads: keyHeads, rms_norm_eps: eps } = this.#config;
    const [length, width] = x.shape;
    const qkv = x
      .rmsNorm(layer.mixNorm, eps)
      .linear(layer.qkv)
      .reshape([1, length, heads + 2 * keyHeads, -1])
      .transpose([0, 2, 1, 3]);
    const part = (first: number, count: number) => qkv.slice([0, first], [1, first + count]);
    keys.put(positions, part(heads, keyHeads).rope(positions, this.#frequencies), 2);
    values.put(positions, part(heads + keyHeads, keyHeads), 2);
    const attended = part(0, heads)
      .rope(positions, this.#frequencies)
      .attention(keys, values, { causal: true, keyLength });
    const mixed = attended.transpose([0, 2, 1, 3]).reshape([length, width]).linear(layer.mix).add(x);
    const normed = mixed.rmsNorm(layer.upNorm, eps);
    return normed.linear(layer.gate).silu().mul(normed.linear(layer.up)).linear(layer.down).add(mixed);
  }
}
