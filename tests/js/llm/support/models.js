// Tiny language models of each architecture, as a publisher's folder and as a GGUF file.

import { Random } from "../../support/random.js";
import { fileOf, textBytes } from "../../tensor/support/safetensors.js";
import { converted } from "./convert.js";
import { byteLevel, pieces, tokenizerJson, VOCABULARY } from "./vocabularies.js";

export const WIDTH = 64;

const SHARED = {
  vocab_size: VOCABULARY,
  hidden_size: WIDTH,
  intermediate_size: 96,
  num_hidden_layers: 2,
  num_attention_heads: 4,
  num_key_value_heads: 2,
  max_position_embeddings: 64,
  rms_norm_eps: 1e-5,
  tie_word_embeddings: true,
};

/** Each has what sets its family apart, at sizes where that shows in a short prompt. */
export const CONFIGS = {
  llama: {
    model_type: "llama",
    rope_theta: 500,
    rope_scaling: {
      rope_type: "llama3",
      factor: 8,
      low_freq_factor: 1,
      high_freq_factor: 4,
      original_max_position_embeddings: 32,
    },
    tie_word_embeddings: false,
  },
  qwen2: { model_type: "qwen2", rope_theta: 1e6 },
  qwen3: { model_type: "qwen3", rope_theta: 1e6, num_attention_heads: 6, head_dim: 16 },
  gemma3: {
    model_type: "gemma3_text",
    num_hidden_layers: 7,
    num_attention_heads: 6,
    head_dim: 16,
    query_pre_attn_scalar: 16,
    sliding_window: 5,
    rope_theta: 1e3,
    rope_local_base_freq: 1e4,
    rope_scaling: { rope_type: "linear", factor: 8 },
    final_logit_softcapping: 3,
  },
};

export const TEMPLATE =
  "{% for message in messages %}{{ '<|im_start|>' + message.role + '\\n' + message.content + eos_token + '\\n' }}" +
  "{% if message.role == 'tool' %}{{ raise_exception('There are no tools.') }}{% endif %}{% endfor %}" +
  "{% if add_generation_prompt %}{{ '<|im_start|>assistant\\n' }}{% endif %}";

function shapesOf(config) {
  const { model_type: type, num_attention_heads: heads, intermediate_size: wide } = config;
  const dim = config.head_dim ?? WIDTH / heads;
  const rows = { q: heads * dim, k: config.num_key_value_heads * dim, v: config.num_key_value_heads * dim };
  const layer = {
    "self_attn.o_proj.weight": [WIDTH, heads * dim],
    "mlp.gate_proj.weight": [wide, WIDTH],
    "mlp.up_proj.weight": [wide, WIDTH],
    "mlp.down_proj.weight": [WIDTH, wide],
  };
  for (const [part, count] of Object.entries(rows)) {
    layer[`self_attn.${part}_proj.weight`] = [count, WIDTH];
    if (type === "qwen2") layer[`self_attn.${part}_proj.bias`] = [count];
    if (/3/.test(type) && part !== "v") layer[`self_attn.${part}_norm.weight`] = [dim];
  }
  const norms = [
    "input",
    "post_attention",
    ...(/gemma/.test(type) ? ["pre_feedforward", "post_feedforward"] : []),
  ];
  for (const norm of norms) layer[`${norm}_layernorm.weight`] = [WIDTH];

  const shapes = { "model.embed_tokens.weight": [config.vocab_size, WIDTH], "model.norm.weight": [WIDTH] };
  if (!config.tie_word_embeddings) shapes["lm_head.weight"] = [config.vocab_size, WIDTH];
  for (let index = 0; index < config.num_hidden_layers; index++)
    for (const [name, shape] of Object.entries(layer)) shapes[`model.layers.${index}.${name}`] = shape;
  return shapes;
}

export class TinyModel {
  template = TEMPLATE;

  /** `value(name, row, column)` gives the weights. They are random where it gives undefined. */
  constructor(family, { value, vocabulary = family === "gemma3" ? pieces() : byteLevel(), ...config } = {}) {
    Object.assign(this, { family, vocabulary, config: { ...SHARED, ...CONFIGS[family], ...config } });
    const random = new Random(1);
    const tensors = Object.entries(shapesOf(this.config)).map(([name, shape]) => {
      const columns = shape.at(-1);
      const reach = shape.length === 2 ? Math.sqrt(3 / columns) : 0.5;
      // A last norm of random signs keeps a tied embedding from repeating its token. Gemma adds its own 1.
      const centre = /layers.*norm/.test(name) && family !== "gemma3" ? 1 : 0;
      const data = Float32Array.from(
        { length: shape.reduce((a, b) => a * b) },
        (_, at) =>
          value?.(name, Math.floor(at / columns), at % columns) ??
          centre + reach * (random.word() / 2 ** 31 - 1),
      );
      return [name, { shape, data }];
    });
    this.tensors = Object.fromEntries(tensors);
  }

  /** The files' bytes by name. */
  folder() {
    const json = (value) => textBytes(JSON.stringify(value));
    const tensors = Object.entries(this.tensors).map(([name, { shape, data }]) => [
      name,
      ["F32", shape, data],
    ]);
    return {
      "config.json": json(this.config),
      "tokenizer.json": json(tokenizerJson(this.vocabulary)),
      "tokenizer_config.json": json({ eos_token: "<|im_end|>", chat_template: this.template }),
      "model.safetensors": fileOf(Object.fromEntries(tensors)),
    };
  }

  /** `changes` replace metadata, and remove it with undefined. */
  gguf(changes) {
    return converted(this, changes);
  }
}

/** A Llama whose layer adds nothing. After a token of `stateOf(id)`, token `next` has `logit(state, next)`. */
export function tableModel(stateOf, logit, options) {
  const value = (name, row, column) => {
    if (name.includes("embed_tokens")) return column === stateOf(row) ? 1000 : 0;
    if (name.includes("lm_head")) return logit(column, row) / Math.sqrt(WIDTH);
    return name.includes("norm") ? 1 : 0;
  };
  return new TinyModel("llama", { value, num_hidden_layers: 1, ...options });
}

/** Answers anything with `script`, whose ids differ, and then with `last`, which by default ends its turn. */
export function scriptedModel(script, options, last = 2) {
  const says = [...script, last];
  const logit = (state, next) => (next === says[state] ? 30 : 0);
  return tableModel((id) => script.indexOf(id) + 1, logit, options);
}
