// all-MiniLM-L6-v2: a BERT encoder that turns each row of token ids into one vector of length 1.
import type { Sequence, Tensor, WebGpuContext } from "sluice-gpu";
import { Weights } from "../weights.js";

/** The part of config.json that the model reads. */
export interface MiniLmConfig {
  hidden_size: number;
  intermediate_size: number;
  num_hidden_layers: number;
  num_attention_heads: number;
  layer_norm_eps: number;
}

type Affine = [weight: Tensor, bias: Tensor];
type Layer = Record<"qkv" | "mix" | "mixNorm" | "up" | "down" | "downNorm", Affine>;
type Recording = { ids: Tensor; lengths: Tensor; sequence: Sequence<Tensor> };

/** Rows are padded to a multiple of this, so that a few recordings serve all lengths. */
const PADDING = 16;
const MOST_RECORDINGS = 8;

/** The shape of each weight, but with tables of few rows. */
function shapesOf(config: MiniLmConfig): Map<string, number[]> {
  const { hidden_size: width, intermediate_size: wide } = config;
  const shapes = new Map<string, number[]>();
  const affine = (name: string, ...shape: number[]) =>
    shapes.set(`${name}.weight`, shape).set(`${name}.bias`, [shape[0]]);
  for (const table of ["word", "position", "token_type"])
    shapes.set(`embeddings.${table}_embeddings.weight`, [2 * PADDING, width]);
  affine("embeddings.LayerNorm", width);
  for (let index = 0; index < config.num_hidden_layers; index++) {
    const layer = `encoder.layer.${index}`;
    for (const name of ["attention.output", "output"]) affine(`${layer}.${name}.LayerNorm`, width);
    for (const name of ["self.query", "self.key", "self.value", "output.dense"])
      affine(`${layer}.attention.${name}`, width, width);
    affine(`${layer}.intermediate.dense`, wide, width);
    affine(`${layer}.output.dense`, width, wide);
  }
  return shapes;
}

/** Throws unless the tensors are of the model that `config` describes. */
export function checkWeights(config: MiniLmConfig, tensors: Map<string, Tensor>): void {
  const shapes = shapesOf(config);
  const layers = [...tensors.keys()].filter((name) => /^encoder\..*\.weight$/.test(name));
  const misfit = [...shapes.keys(), ...layers].find((name) => {
    const from = name.includes("_embeddings") ? 1 : 0;
    return shapes.get(name)?.slice(from).join() !== tensors.get(name)?.shape.slice(from).join();
  });
  if (misfit) throw new Error(`config.json and the weights are of two models: they differ at "${misfit}".`);
}

export class MiniLm {
  readonly #gpu: WebGpuContext;
  readonly #config: MiniLmConfig;
  readonly #weights: Weights;
  readonly #layers: Layer[];
  /** By padded shape, the least recently used first. */
  readonly #recordings = new Map<string, Recording>();

  /** Compiles the kernels for one short text. It needs no weights, and so can run while they load. */
  static prepare(gpu: WebGpuContext, config: MiniLmConfig): Promise<void> {
    return gpu.prepare(() => {
      const standIn = (shape: number[], dtype?: "int32") =>
        gpu.tensor(gpu.buffer(shape.reduce((bytes, side) => bytes * side, 4)), { shape, dtype });
      const oneLayer = { ...config, num_hidden_layers: 1 };
      const tensors = new Map([...shapesOf(oneLayer)].map(([name, shape]) => [name, standIn(shape)]));
      const model = new MiniLm(gpu, oneLayer, tensors);
      return model.forward(standIn([1, PADDING], "int32"), standIn([1], "int32"));
    });
  }

  /** The model takes over the tensors. */
  constructor(gpu: WebGpuContext, config: MiniLmConfig, tensors: Map<string, Tensor>) {
    this.#gpu = gpu;
    this.#config = config;
    this.#weights = new Weights(gpu, tensors);
    this.#layers = Array.from({ length: config.num_hidden_layers }, (_, index) => {
      const layer = `encoder.layer.${index}`;
      const join = (kind: string) =>
        this.#weights.join(
          ["query", "key", "value"].map((part) => `${layer}.attention.self.${part}.${kind}`),
        );
      return {
        qkv: [join("weight"), join("bias")],
        mix: this.#affine(`${layer}.attention.output.dense`),
        mixNorm: this.#affine(`${layer}.attention.output.LayerNorm`),
        up: this.#affine(`${layer}.intermediate.dense`),
        down: this.#affine(`${layer}.output.dense`),
        downNorm: this.#affine(`${layer}.output.LayerNorm`),
      };
    });
  }

  /** One embedding for each row of ids. The rows may differ in length, and run as one padded batch. */
  async embed(rows: readonly ArrayLike<number>[]): Promise<Float32Array[]> {
    if (rows.length === 0) return [];
    const counts = Int32Array.from(rows, (row) => row.length);
    if (counts.includes(0)) throw new RangeError("Each row needs at least one token.");
    const length = Math.ceil(Math.max(...counts) / PADDING) * PADDING;
    const padded = new Int32Array(rows.length * length);
    rows.forEach((row, index) => padded.set(row, index * length));

    const { ids, lengths, sequence } = this.#recording(rows.length, length);
    ids.write(padded);
    lengths.write(counts);
    sequence.submit();
    const all = (await sequence.result.data()) as Float32Array;
    const width = all.length / rows.length;
    return rows.map((_, index) => all.subarray(index * width, (index + 1) * width));
  }

  /** From int32 `ids` of shape [batch, length], of which each row's first `lengths` count, to [batch, width]. */
  forward(ids: Tensor, lengths: Tensor): Tensor {
    const [, length] = ids.shape;
    const table = (name: string) => this.#weights.get(`embeddings.${name}_embeddings.weight`);
    let x = table("word")
      .take(ids)
      .add(table("token_type").slice([0], [1]))
      .add(table("position").slice([0], [length]))
      .layerNorm(...this.#affine("embeddings.LayerNorm"), this.#config.layer_norm_eps);
    for (const layer of this.#layers) {
      const input = x;
      x = this.#gpu.scope(() => this.#layer(input, layer, lengths));
      input.dispose();
    }
    // The sum stands in for the mean, since the result is scaled to length 1.
    const counted = this.#gpu
      .arange(length)
      .reshape([length, 1])
      .less(lengths.reshape([-1, 1, 1]));
    const sum = this.#gpu.where(counted, x, 0).sum(1);
    return sum.div(sum.mul(sum).sum(-1, true).sqrt());
  }

  dispose(): void {
    for (const shape of this.#recordings.keys()) this.#forget(shape);
    this.#weights.dispose();
  }

  #layer(x: Tensor, layer: Layer, keyLength: Tensor): Tensor {
    const { num_attention_heads: heads, layer_norm_eps: eps } = this.#config;
    const [batch, length, width] = x.shape;
    const qkv = x
      .linear(...layer.qkv)
      .reshape([batch, length, 3 * heads, -1])
      .transpose([0, 2, 1, 3]);
    const [q, k, v] = [0, 1, 2].map((part) => qkv.slice([0, part * heads], [batch, (part + 1) * heads]));
    const attended = q.attention(k, v, { keyLength }).transpose([0, 2, 1, 3]).reshape([batch, length, width]);
    const mixed = attended
      .linear(...layer.mix)
      .add(x)
      .layerNorm(...layer.mixNorm, eps);
    const wide = mixed.linear(...layer.up).gelu();
    return wide
      .linear(...layer.down)
      .add(mixed)
      .layerNorm(...layer.downNorm, eps);
  }

  #affine(name: string): Affine {
    return [this.#weights.get(`${name}.weight`), this.#weights.get(`${name}.bias`)];
  }

  #recording(batch: number, length: number): Recording {
    const shape = `${batch}x${length}`;
    let recording = this.#recordings.get(shape);
    if (!recording) {
      const [oldest] = this.#recordings.keys();
      if (this.#recordings.size === MOST_RECORDINGS) this.#forget(oldest);
      const ids = this.#gpu.tensor(new Int32Array(batch * length), { shape: [batch, length] });
      const lengths = this.#gpu.tensor(new Int32Array(batch));
      recording = { ids, lengths, sequence: this.#gpu.record(() => this.forward(ids, lengths)) };
    }
    this.#recordings.delete(shape);
    this.#recordings.set(shape, recording);
    return recording;
  }

  #forget(shape: string): void {
    for (const part of Object.values(this.#recordings.get(shape)!)) part.dispose();
    this.#recordings.delete(shape);
  }
}
