// Converts a tiny model to a GGUF file of float32, with the names and the changes that llama.cpp expects.

import { ggufOf } from "../../tensor/support/gguf.js";
import { frequenciesOf } from "./reference.js";
import { SPECIALS, THINK } from "./vocabularies.js";

const RENAMED = [
  [/^model\.layers/, "blk"],
  ["model.embed_tokens", "token_embd"],
  ["model.norm", "output_norm"],
  ["lm_head", "output"],
  ["input_layernorm", "attn_norm"],
  ["self_attn.o_proj", "attn_output"],
  [/self_attn\.(.)_proj/, "attn_$1"],
  ["self_attn.", "attn_"],
  [/mlp\.(\w+)_proj/, "ffn_$1"],
  ["pre_feedforward_layernorm", "ffn_norm"],
  ["post_feedforward_layernorm", "post_ffw_norm"],
];

/** A value with its type. Its key tells whether a number is a float. */
function typed(value, key) {
  if (typeof value === "number") return [/eps|freq_base|factor|softcap/.test(key) ? "f32" : "u32", value];
  if (typeof value !== "object") return [typeof value === "string" ? "string" : "bool", value];
  const type = Array.isArray(value) ? typed(value[0], key)[0] : value instanceof Int32Array ? "i32" : "f32";
  return ["array", [type, [...value]]];
}

function tokenizerOf({ kind, tokens, merges }) {
  const typeOf = (token, id) =>
    SPECIALS.includes(token) ? 3 : id === THINK ? 4 : token.startsWith("<0x") ? 6 : 1;
  const own =
    kind === "gpt2"
      ? { pre: "smollm", merges }
      : {
          scores: Float32Array.from(tokens, (token, id) => (/^▁▁/.test(token) ? -1e9 : -id)),
          add_space_prefix: false,
        };
  const all = {
    model: kind,
    tokens,
    token_type: Int32Array.from(tokens, typeOf),
    bos_token_id: 0,
    eos_token_id: 2,
  };
  return { ...all, ...own };
}

const prefixed = (prefix, values) =>
  Object.fromEntries(Object.entries(values).map(([key, value]) => [`${prefix}.${key}`, value]));

export function converted({ family, config, tensors, vocabulary, template }, changes) {
  const dim = config.head_dim ?? config.hidden_size / config.num_attention_heads;
  const afterAttention = family === "gemma3" ? "post_attention_norm" : "ffn_norm";
  const all = Object.entries(tensors).map(([original, { shape, data }]) => {
    const renames = [...RENAMED, ["post_attention_layernorm", afterAttention]];
    const name = renames.reduce((name, [from, to]) => name.replace(from, to), original);
    if (family === "gemma3" && name.includes("norm"))
      return { name, shape, data: data.map((value) => value + 1) };
    if (family !== "llama" || !/attn_[qk]/.test(name)) return { name, shape, data };
    // The rows that rope turns together become neighbours.
    const paired = data.map((_, at) => {
      const [row, column] = [Math.floor(at / shape[1]), at % shape[1]];
      const within = row % dim;
      return data[(row - within + (within >> 1) + ((within & 1) * dim) / 2) * shape[1] + column];
    });
    return { name, shape, data: paired };
  });
  const scaling = config.rope_scaling;
  if (scaling?.rope_type === "llama3") {
    const [plain, scaled] = [undefined, scaling].map((each) => frequenciesOf(dim, config.rope_theta, each));
    const data = Float32Array.from(plain, (frequency, index) => frequency / scaled[index]);
    all.push({ name: "rope_freqs.weight", shape: [dim / 2], data });
  }
  const metadata = {
    "general.architecture": family,
    ...prefixed(family, {
      block_count: config.num_hidden_layers,
      context_length: config.max_position_embeddings,
      embedding_length: config.hidden_size,
      feed_forward_length: config.intermediate_size,
      final_logit_softcapping: config.final_logit_softcapping,
      "attention.head_count": config.num_attention_heads,
      "attention.head_count_kv": config.num_key_value_heads,
      "attention.key_length": config.head_dim,
      "attention.value_length": config.head_dim,
      "attention.sliding_window": config.sliding_window,
      "attention.layer_norm_rms_epsilon": config.rms_norm_eps,
      "rope.freq_base": config.rope_theta,
      ...(scaling?.rope_type === "linear" && {
        "rope.scaling.type": "linear",
        "rope.scaling.factor": scaling.factor,
      }),
    }),
    ...prefixed("tokenizer.ggml", tokenizerOf(vocabulary)),
    "tokenizer.chat_template": template,
  };
  const pairs = Object.entries({ ...metadata, ...changes }).filter(([, value]) => value !== undefined);
  return ggufOf(
    all.map(({ name, shape, data }) => [name, ["F32", shape, data]]),
    pairs.map(([key, value]) => [key, typed(value, key)]),
    3,
    true,
  );
}
