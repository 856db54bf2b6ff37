// Writes a model with random weights in its publisher's layout.
import { appendFileSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { sizeOf } from "../harness/arrays.js";
import { nthSeed, randomFloats } from "../harness/random.js";
import type { BertConfig, LlamaConfig } from "./configs.js";
import { CONFIG, type Header, WEIGHTS } from "./read.js";

type Shapes = Record<string, number[]>;

export function writeBert(folder: string, config: BertConfig): void {
  const { hidden_size: width, intermediate_size: wide } = config;
  const shapes: Shapes = {
    "embeddings.word_embeddings.weight": [config.vocab_size, width],
    "embeddings.position_embeddings.weight": [config.max_position_embeddings, width],
    "embeddings.token_type_embeddings.weight": [config.type_vocab_size, width],
  };
  const affine = (name: string, ...shape: number[]) =>
    Object.assign(shapes, { [`${name}.weight`]: shape, [`${name}.bias`]: [shape[0]] });
  affine("embeddings.LayerNorm", width);
  for (let index = 0; index < config.num_hidden_layers; index++) {
    const layer = `encoder.layer.${index}`;
    for (const part of ["self.query", "self.key", "self.value", "output.dense"]) {
      affine(`${layer}.attention.${part}`, width, width);
    }
    affine(`${layer}.attention.output.LayerNorm`, width);
    affine(`${layer}.intermediate.dense`, wide, width);
    affine(`${layer}.output.dense`, width, wide);
    affine(`${layer}.output.LayerNorm`, width);
  }
  write(folder, config, shapes, "F32");
}

export function writeLlama(folder: string, config: LlamaConfig): void {
  const { hidden_size: width, intermediate_size: wide } = config;
  const keyWidth = (width / config.num_attention_heads) * config.num_key_value_heads;
  const layer: Shapes = {
    input_layernorm: [width],
    "self_attn.q_proj": [width, width],
    "self_attn.k_proj": [keyWidth, width],
    "self_attn.v_proj": [keyWidth, width],
    "self_attn.o_proj": [width, width],
    post_attention_layernorm: [width],
    "mlp.gate_proj": [wide, width],
    "mlp.up_proj": [wide, width],
    "mlp.down_proj": [width, wide],
  };
  const shapes: Shapes = {
    "model.embed_tokens.weight": [config.vocab_size, width],
    "model.norm.weight": [width],
  };
  for (let index = 0; index < config.num_hidden_layers; index++) {
    for (const [part, shape] of Object.entries(layer)) shapes[`model.layers.${index}.${part}.weight`] = shape;
  }
  write(folder, config, shapes, "BF16");
  // The rows give ids, so only the vocabulary's size counts.
  const vocab = Object.fromEntries(Array.from({ length: config.vocab_size }, (_, id) => [`T${id}`, id]));
  const parts = {
    added_tokens: [],
    normalizer: null,
    pre_tokenizer: null,
    post_processor: null,
    decoder: null,
  };
  writeFileSync(
    join(folder, "tokenizer.json"),
    JSON.stringify({ ...parts, model: { type: "BPE", vocab, merges: [] } }),
  );
}

function write(folder: string, config: object, shapes: Shapes, dtype: "F32" | "BF16"): void {
  const header: Header = {};
  let end = 0;
  for (const [name, shape] of Object.entries(shapes)) {
    const start = end;
    end += sizeOf(shape) * (dtype === "F32" ? 4 : 2);
    header[name] = { dtype, shape, data_offsets: [start, end] };
  }
  const json = JSON.stringify(header);
  const padded = Buffer.from(json.padEnd(Math.ceil(json.length / 8) * 8));

  mkdirSync(folder);
  writeFileSync(join(folder, CONFIG), JSON.stringify(config));
  const file = join(folder, WEIGHTS);
  writeFileSync(file, BigUint64Array.of(BigInt(padded.length)));
  appendFileSync(file, padded);
  Object.entries(shapes).forEach(([name, shape], index) => {
    // A matrix keeps the variance of its input, so that every layer bears on the output that is checked.
    const reach = shape.length === 2 ? Math.sqrt(3 / shape[1]) : 0.1;
    // Llama's last norm is left with random signs, or its tied embedding would favour repeating a token.
    const centre = /layernorm\.weight$/i.test(name) ? 1 : 0;
    const values = randomFloats(sizeOf(shape), nthSeed(index + 1), centre, reach);
    appendFileSync(file, new Uint8Array((dtype === "F32" ? values : toBfloat16(values)).buffer));
  });
}

function toBfloat16(values: Float32Array): Uint16Array {
  const words = new Uint32Array(values.buffer);
  const halves = new Uint16Array(words.length);
  for (let i = 0; i < words.length; i++) halves[i] = words[i] >>> 16;
  return halves;
}
