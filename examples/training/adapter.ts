// A low-rank adapter that teaches SmolLM2 a text. The model's own weights are quantised, and stay as they are.
import type { PackedMatrix, Tensor, WebGpuContext } from "sluice-gpu";
import { initializer, type Task } from "./train.js";

const RANK = 4;

/** The part of config.json that the model reads. */
export interface Config {
  hidden_size: number;
  num_hidden_layers: number;
  num_attention_heads: number;
  rms_norm_eps: number;
  head_dim?: number | null;
  hidden_act?: string;
  tie_word_embeddings?: boolean;
  rope_theta?: number;
  rope_scaling?: object | null;
  rope_parameters?: { rope_type?: string; rope_theta?: number } | null;
}

/** Other Llamas would run, but as another model than their own. */
function refuseUnlikeSmolLm(config: Config, tensors: Map<string, Tensor>): void {
  const { head_dim: dim, hidden_act: activation = "silu" } = config;
  const rope = config.rope_parameters?.rope_type ?? "default";
  const unlike = [
    tensors.has("lm_head.weight") && !config.tie_word_embeddings && "an lm_head of its own",
    config.rope_scaling && "rope_scaling",
    rope !== "default" && `rope_type "${rope}"`,
    activation !== "silu" && `hidden_act "${activation}"`,
    dim && dim * config.num_attention_heads !== config.hidden_size && `head_dim ${dim}`,
    [...tensors.keys()].find((name) => name.endsWith(".bias")),
  ].filter((what) => typeof what === "string");
  if (unlike.length > 0)
    throw new Error(
      `This example trains models built like SmolLM2, and this one has ${unlike.join(", and ")}.`,
    );
}

/** What a layer's queries and values gain: their input times `down`, and then `up`. */
type Adapter = Record<"q" | "v", { down: Tensor; up: Tensor }>;

/** It takes over `tensors`, and frees each matrix once that is packed. */
export function adapterTask(
  gpu: WebGpuContext,
  config: Config,
  tensors: Map<string, Tensor>,
  ids: number[],
): Task<Adapter[]> {
  refuseUnlikeSmolLm(config, tensors);
  const { hidden_size: width, rms_norm_eps: eps } = config;
  const [dim, packed] = [width / config.num_attention_heads, new Map<string, PackedMatrix>()];
  for (const [name, tensor] of tensors) {
    if (tensor.ndim < 2) continue;
    packed.set(name, tensor.quantize("Q8_0"));
    tensor.dispose();
  }
  const matrix = (name: string) => packed.get(`model.${name}.weight`)!;
  const normed = (x: Tensor, name: string) => x.rmsNorm(tensors.get(`model.${name}.weight`), eps);
  const [inputs, labels] = [ids.slice(0, -1), ids.slice(1)].map((part) => gpu.tensor(Int32Array.from(part)));
  const positions = gpu.arange(inputs.size);
  const base = config.rope_parameters?.rope_theta ?? config.rope_theta ?? 10_000;
  const frequencies = gpu.tensor(
    Float32Array.from({ length: dim / 2 }, (_, at) => base ** ((-2 * at) / dim)),
  );

  function layer(x: Tensor, adapter: Adapter, index: number): Tensor {
    const project = (x: Tensor, name: string) => x.linear(matrix(`layers.${index}.${name}_proj`));
    const before = normed(x, `layers.${index}.input_layernorm`);
    const [q, k, v] = (["q", "k", "v"] as const).map((name) => {
      const frozen = project(before, `self_attn.${name}`);
      const all =
        name === "k" ? frozen : before.linear(adapter[name].down).linear(adapter[name].up).add(frozen);
      return all.reshape([1, inputs.size, -1, dim]).transpose([0, 2, 1, 3]);
    });
    const attended = q
      .rope(positions, frequencies)
      .attention(k.rope(positions, frequencies), v, { causal: true });
    const mixed = project(attended.transpose([0, 2, 1, 3]).reshape(x.shape), "self_attn.o").add(x);
    const after = normed(mixed, `layers.${index}.post_attention_layernorm`);
    return project(project(after, "mlp.gate").silu().mul(project(after, "mlp.up")), "mlp.down").add(mixed);
  }

  // With `up` at zero, training starts from the model as it is.
  const random = initializer(gpu);
  const pair = (name: string) => ({
    down: random(RANK, width),
    up: gpu.zeros([matrix(`layers.0.self_attn.${name}_proj`).shape[0], RANK]),
  });
  return {
    params: Array.from({ length: config.num_hidden_layers }, () => ({ q: pair("q"), v: pair("v") })),
    rate: 0.01,
    measure(adapters) {
      const embedding = matrix("embed_tokens");
      const logits = normed(adapters.reduce(layer, embedding.take(inputs)), "norm").linear(embedding);
      return [logits.crossEntropy(labels), logits.argmax(-1).equal(labels).mean()];
    },
  };
}
