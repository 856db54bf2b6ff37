// What a decoder is made of, in the same terms whichever file it came from.

import type { PackedMatrix, Tensor } from "../index.js";
import type { ChatFormat } from "./template.js";
import type { Vocabulary } from "./tokenizer.js";

export const FAMILIES = ["llama", "qwen2", "qwen3", "gemma3"] as const;

export type Weight = Tensor | PackedMatrix;

/** The angle by which each position turns pair `index` of a head that has `dim` elements. */
export type Rotation = (index: number, dim: number) => number;

export const rotation =
  (base: number, slowing = 1): Rotation =>
  (index, dim) =>
    base ** ((-2 * index) / dim) / slowing;

export interface Architecture {
  family: (typeof FAMILIES)[number];
  layers: number;
  width: number;
  heads: number;
  keyHeads: number;
  dim: number;
  eps: number;
  /** The longest context that it was trained for. */
  trained: number;
  /** Of attention's scores. */
  scale: number;
  /** What bounds the logits. */
  softcap?: number;
  /** The embedding cannot stand in for a head that is missing. */
  ownHead?: boolean;
  /** Rope turns neighbours, and not halves. */
  interleaved: boolean;
  rotation: Rotation;
  /** Layers that see only the nearest keys, and have a rotation of their own. */
  local?: { window: number; rotation: Rotation; has(layer: number): boolean };
}

/** Each tensor's name in a GGUF file, and in a publisher's. Those of a layer follow its prefix. */
export const NAMES = {
  layer: ["blk", "model.layers"],
  embedding: ["token_embd", "model.embed_tokens"],
  norm: ["output_norm", "model.norm"],
  head: ["output", "lm_head"],
  mixNorm: ["attn_norm", "input_layernorm"],
  q: ["attn_q", "self_attn.q_proj"],
  k: ["attn_k", "self_attn.k_proj"],
  v: ["attn_v", "self_attn.v_proj"],
  qNorm: ["attn_q_norm", "self_attn.q_norm"],
  kNorm: ["attn_k_norm", "self_attn.k_norm"],
  mix: ["attn_output", "self_attn.o_proj"],
  upNorm: ["ffn_norm", "post_attention_layernorm"],
  gate: ["ffn_gate", "mlp.gate_proj"],
  up: ["ffn_up", "mlp.up_proj"],
  down: ["ffn_down", "mlp.down_proj"],
  // Gemma's, whose publisher means the first of these by the name that others give to `upNorm`.
  mixedNorm: ["post_attention_norm", "post_attention_layernorm"],
  gemmaUpNorm: ["ffn_norm", "pre_feedforward_layernorm"],
  downNorm: ["post_ffw_norm", "post_feedforward_layernorm"],
} as const;

/** All that a model's files hold. */
export interface Checkpoint {
  architecture: Architecture;
  /** The column of `NAMES` that its tensors go by. */
  naming: 0 | 1;
  vocabulary: Vocabulary;
  chat: ChatFormat;
}

export type Tensors = Map<string, Weight>;

/** Converters and publishers often name only one of the tokens that end a turn. */
export const END_NAMES = /^<(\|(endoftext|end_of_text|im_end|eot_id|eom_id|end)\||end_of_turn)>$/;
