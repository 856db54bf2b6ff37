// Writes a Llama of random blocks as a GGUF file, with the types that `llama-quantize` would give each tensor.
import { appendFileSync, writeFileSync } from "node:fs";
import { sizeOf } from "../harness/arrays.js";
import { fillRandom, nthSeed, randomFloats } from "../harness/random.js";

export interface Shape {
  layers: number;
  width: number;
  wide: number;
  heads: number;
  keyHeads: number;
  vocabulary: number;
  tied: boolean;
}

export type Mix = "q4_0" | "q4_k_m";

/** `scale` is where a block's float16 lies, and `spread` the deviation of random weights when that is 1. */
const TYPES = {
  F32: { id: 0, weights: 1, bytes: 4, scale: 0, spread: 1 },
  Q4_0: { id: 2, weights: 32, bytes: 18, scale: 0, spread: 4.6 },
  Q5_0: { id: 6, weights: 32, bytes: 22, scale: 0, spread: 9.2 },
  Q8_0: { id: 8, weights: 32, bytes: 34, scale: 0, spread: 74 },
  Q4_K: { id: 12, weights: 256, bytes: 144, scale: 0, spread: 258 },
  Q6_K: { id: 14, weights: 256, bytes: 210, scale: 208, spread: 1370 },
};

interface Entry {
  name: string;
  shape: number[];
  type: (typeof TYPES)[keyof typeof TYPES];
}

function entriesOf({ layers, width, wide, heads, keyHeads, vocabulary, tied }: Shape, mix: Mix): Entry[] {
  const norm = (name: string) => ({ name, shape: [width], type: TYPES.F32 });
  const matrix = (name: string, rows: number, columns: number, isFiner = false) => {
    const [usual, finer] = columns % 256 === 0 ? [TYPES.Q4_K, TYPES.Q6_K] : [TYPES.Q5_0, TYPES.Q8_0];
    return { name, shape: [rows, columns], type: isFiner ? finer : mix === "q4_0" ? TYPES.Q4_0 : usual };
  };
  const entries = [matrix("token_embd", vocabulary, width, tied), norm("output_norm")];
  if (!tied) entries.push(matrix("output", vocabulary, width, true));
  const [keyWidth, eighth] = [(width / heads) * keyHeads, layers >> 3];
  for (let layer = 0; layer < layers; layer++) {
    const isFiner =
      mix === "q4_k_m" && (layer < eighth || layer >= (7 * layers) >> 3 || (layer - eighth) % 3 === 2);
    const own = [
      norm("attn_norm"),
      matrix("attn_q", width, width),
      matrix("attn_k", keyWidth, width),
      matrix("attn_v", keyWidth, width, isFiner),
      matrix("attn_output", width, width),
      norm("ffn_norm"),
      matrix("ffn_gate", wide, width),
      matrix("ffn_up", wide, width),
      matrix("ffn_down", width, wide, isFiner),
    ];
    entries.push(...own.map((entry) => ({ ...entry, name: `blk.${layer}.${entry.name}` })));
  }
  return entries;
}

/** The bits of the float16 nearest to a small positive number. */
function toHalf(value: number): number {
  const exponent = Math.max(Math.floor(Math.log2(value)), -14);
  return ((exponent + 14) << 10) + Math.round(value * 2 ** (10 - exponent));
}

const bytesOf = ({ shape, type }: Entry) => (sizeOf(shape) / type.weights) * type.bytes;
const aligned = (bytes: number) => Math.ceil(bytes / 32) * 32;

/** A matrix keeps the variance of its input. Scales have random signs, so that the weights' mean is zero. */
function randomData(entry: Entry, seed: number): Uint8Array {
  const { shape, type } = entry;
  if (type === TYPES.F32) return new Uint8Array(randomFloats(shape[0], seed, 1, 0.1).buffer);
  const words = new Uint32Array(aligned(bytesOf(entry)) / 4);
  fillRandom(words, seed);
  const halves = new Uint16Array(words.buffer);
  const scale = 1 / (type.spread * Math.sqrt(shape[1]));
  const [step, least] = [scale, 7.5 * scale].map(toHalf);
  for (let at = type.scale / 2; at < bytesOf(entry) / 2; at += type.bytes / 2) {
    const sign = halves[at] & 0x8000;
    halves[at] = sign | step;
    if (type === TYPES.Q4_K) halves[at + 1] = sign | least;
  }
  return new Uint8Array(words.buffer);
}

const u32 = (value: number) => Buffer.from(Uint32Array.of(value).buffer);
const u64 = (value: number) => Buffer.from(BigUint64Array.of(BigInt(value)).buffer);
const text = (value: string) => Buffer.concat([u64(Buffer.byteLength(value)), Buffer.from(value)]);

function typed(value: string | string[] | number): Buffer[] {
  if (typeof value === "string") return [u32(8), text(value)];
  if (Array.isArray(value)) return [u32(9), u32(8), u64(value.length), Buffer.concat(value.map(text))];
  return Number.isInteger(value)
    ? [u32(4), u32(value)]
    : [u32(6), Buffer.from(Float32Array.of(value).buffer)];
}

export function writeGguf(file: string, shape: Shape, mix: Mix): void {
  // The small letters, a line feed as a byte-level vocabulary writes it, and words that no prompt has.
  const tokens = [..."abcdefghijklmnopqrstuvwxyzĊAB", "AB"];
  while (tokens.length < shape.vocabulary) tokens.push(`T${tokens.length}`);
  const metadata = Object.entries({
    "general.architecture": "llama",
    "llama.block_count": shape.layers,
    "llama.context_length": 16384,
    "llama.embedding_length": shape.width,
    "llama.feed_forward_length": shape.wide,
    "llama.attention.head_count": shape.heads,
    "llama.attention.head_count_kv": shape.keyHeads,
    "llama.attention.layer_norm_rms_epsilon": 1e-5,
    "tokenizer.ggml.model": "gpt2",
    "tokenizer.ggml.pre": "gpt-2",
    "tokenizer.ggml.tokens": tokens,
    "tokenizer.ggml.merges": ["A B"],
  });
  const entries = entriesOf(shape, mix);
  const parts = [Buffer.from("GGUF"), u32(3), u64(entries.length), u64(metadata.length)];
  for (const [key, value] of metadata) parts.push(text(key), ...(typed(value) as typeof parts));
  let offset = 0;
  for (const entry of entries) {
    const { name, shape, type } = entry;
    parts.push(
      text(`${name}.weight`),
      u32(shape.length),
      ...shape.toReversed().map(u64),
      u32(type.id),
      u64(offset),
    );
    offset += aligned(bytesOf(entry));
  }
  writeFileSync(file, Buffer.concat(parts, aligned(Buffer.concat(parts).length)));
  entries.forEach((entry, index) => appendFileSync(file, randomData(entry, nthSeed(index + 1))));
}
