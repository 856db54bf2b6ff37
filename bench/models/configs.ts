// The two models' configurations as their publishers give them, and small ones for a software adapter.

const miniLm = {
  model_type: "bert",
  vocab_size: 30522,
  hidden_size: 384,
  intermediate_size: 1536,
  num_hidden_layers: 6,
  num_attention_heads: 12,
  max_position_embeddings: 512,
  type_vocab_size: 2,
  hidden_act: "gelu",
  layer_norm_eps: 1e-12,
};

const smolLm = {
  model_type: "llama",
  vocab_size: 49152,
  hidden_size: 576,
  intermediate_size: 1536,
  num_hidden_layers: 30,
  num_attention_heads: 9,
  num_key_value_heads: 3,
  max_position_embeddings: 8192,
  rms_norm_eps: 1e-5,
  rope_theta: 100000,
  tie_word_embeddings: true,
};

export type BertConfig = typeof miniLm;
export type LlamaConfig = typeof smolLm;

const small = { vocab_size: 512, intermediate_size: 128, num_hidden_layers: 2 };

export function bertConfig(software: boolean): BertConfig {
  return software ? { ...miniLm, ...small, hidden_size: 64, num_attention_heads: 2 } : miniLm;
}

export function llamaConfig(software: boolean): LlamaConfig {
  const heads = { hidden_size: 192, num_attention_heads: 3, num_key_value_heads: 1 };
  return software ? { ...smolLm, ...small, ...heads } : smolLm;
}
