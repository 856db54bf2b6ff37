// Writes GGUF files, and makes and decodes blocks of every type, one weight at a time.

import { halfFromBits } from "../reference/dtypes.js";
import { joined, textBytes } from "./safetensors.js";

const half = (block, at) => halfFromBits(block[at] | (block[at + 1] << 8), "float16");
const signed = (byte) => (byte << 24) >> 24;
const bits = (block, at, first, count) => (block[at + (first >> 3)] >> (first % 8)) & (2 ** count - 1);
/** In each `2 * run` weights, the first `run` are low nibbles, and the rest the high ones of the same bytes. */
const nibble = (block, at, i, run = 16) =>
  bits(block, at + Math.floor(i / (2 * run)) * run + (i % run), i & run ? 4 : 0, 4);
const fiveBits = (block, at, i) => nibble(block, at + 4, i) + 16 * bits(block, at, i, 1);

const IQ4 = [-127, -104, -83, -65, -49, -35, -22, -10, 1, 13, 25, 38, 53, 69, 89, 113];

/** Twelve bytes hold a scale and a minimum of six bits for each 32 weights. */
function nested(block, i, level) {
  const j = i >> 5;
  const [scale, least] = [0, 1].map((which) =>
    j < 4
      ? bits(block, 4 + 4 * which + j, 0, 6)
      : bits(block, 8 + j, 4 * which, 4) + 16 * bits(block, 4 * which + j, 6, 2),
  );
  return half(block, 0) * scale * level - half(block, 2) * least;
}

/** Each type's number, weights and bytes in a block, where its float16 are, and weight `i` of a block. */
export const TYPES = {
  Q4_0: [2, 32, 18, [0], (b, i) => half(b, 0) * (nibble(b, 2, i) - 8)],
  Q4_1: [3, 32, 20, [0, 2], (b, i) => half(b, 0) * nibble(b, 4, i) + half(b, 2)],
  Q5_0: [6, 32, 22, [0], (b, i) => half(b, 0) * (fiveBits(b, 2, i) - 16)],
  Q5_1: [7, 32, 24, [0, 2], (b, i) => half(b, 0) * fiveBits(b, 4, i) + half(b, 2)],
  Q8_0: [8, 32, 34, [0], (b, i) => half(b, 0) * signed(b[2 + i])],
  Q4_K: [12, 256, 144, [0, 2], (b, i) => nested(b, i, nibble(b, 16, i, 32))],
  Q5_K: [
    13,
    256,
    176,
    [0, 2],
    (b, i) => nested(b, i, nibble(b, 48, i, 32) + 16 * bits(b, 16 + (i % 32), i >> 5, 1)),
  ],
  Q6_K: [
    14,
    256,
    210,
    [208],
    (b, i) => {
      const high = bits(b, 128 + (i >> 7) * 32 + (i % 32), ((i % 128) >> 5) * 2, 2);
      return half(b, 208) * signed(b[192 + (i >> 4)]) * (nibble(b, 0, i, 64) + 16 * high - 32);
    },
  ],
  IQ4_NL: [20, 32, 18, [0], (b, i) => half(b, 0) * IQ4[nibble(b, 2, i)]],
  IQ4_XS: [
    23,
    256,
    136,
    [0],
    (b, i) => {
      const scale = bits(b, 4, 4 * (i >> 5), 4) + 16 * bits(b, 2, 2 * (i >> 5), 2);
      return half(b, 0) * (scale - 32) * IQ4[nibble(b, 8, i)];
    },
  ],
};

/** Random blocks for `count` weights. Their float16 have exponent fields in `exponents`, where 0 is subnormal. */
export function randomBlocks(random, type, count, exponents = [0, 9]) {
  const [, weights, size, halves] = TYPES[type];
  const bytes = random.bytes((count / weights) * size);
  for (let at = 0; at < bytes.length; at += size)
    for (const place of halves)
      bytes[at + place + 1] = (bytes[at + place + 1] & 0x83) | (random.between(...exponents) << 2);
  return bytes;
}

export function decoded(type, bytes) {
  const [, weights, size, , weight] = TYPES[type];
  return Float32Array.from({ length: (bytes.length / size) * weights }, (_, i) =>
    weight(bytes.subarray(Math.floor(i / weights) * size), i % weights),
  );
}

const VALUES = [
  "u8",
  "i8",
  "u16",
  "i16",
  "u32",
  "i32",
  "f32",
  "bool",
  "string",
  "array",
  "u64",
  "i64",
  "f64",
];
const ARRAYS = [
  Uint8Array,
  Int8Array,
  Uint16Array,
  Int16Array,
  Uint32Array,
  Int32Array,
  Float32Array,
  Uint8Array,
];

export const word = (number) => Uint32Array.of(number);
export const long = (number) => BigUint64Array.of(BigInt(number));

/** The value of an "array" is the type of its items, and the items. */
function valueBytes(type, value) {
  if (type === "array") {
    const [inner, items] = value;
    return joined([
      word(VALUES.indexOf(inner)),
      long(items.length),
      ...[items.map((it) => valueBytes(inner, it))].map(joined),
    ]);
  } else if (type === "string") {
    const bytes = typeof value === "string" ? textBytes(value) : value;
    return joined([long(bytes.length), bytes]);
  }
  if (type === "f64") return Float64Array.of(value);
  return type.endsWith("64") ? long(value) : ARRAYS[VALUES.indexOf(type)].of(value);
}

/**
 * `tensors` maps names to [type, shape, data], and perhaps an offset to claim; a type may be a number. `metadata`
 * maps keys to [type, value]. Either may be a list of pairs. The header lists the tensors backwards, unless
 * they are wanted `inOrder`, as llama.cpp does.
 */
export function ggufOf(tensors, metadata = {}, version = 3, inOrder = false) {
  const [listed, pairs] = [tensors, metadata].map((all) => (Array.isArray(all) ? all : Object.entries(all)));
  const alignment = Number(metadata["general.alignment"]?.[1]) || 32;
  const padding = (length) => new Uint8Array((alignment - (length % alignment)) % alignment).fill(0xee);
  const [infos, data] = [[], []];
  let offset = 0;
  for (const [name, [type, shape, bytes, claimed = offset]] of listed) {
    const number = TYPES[type]?.[0] ?? { F32: 0, F16: 1, BF16: 30 }[type] ?? type;
    const sides = shape.toReversed().map(long);
    infos.unshift(
      joined([valueBytes("string", name), word(shape.length), ...sides, word(number), long(claimed)]),
    );
    data.push(bytes, padding(bytes.byteLength));
    offset += bytes.byteLength + data.at(-1).length;
  }
  const header = joined([
    ...[textBytes("GGUF"), word(version), long(listed.length), long(pairs.length)],
    ...pairs.flatMap(([key, [type, value]]) => [
      valueBytes("string", key),
      word(VALUES.indexOf(type)),
      valueBytes(type, value),
    ]),
    ...(inOrder ? infos.reverse() : infos),
  ]);
  return joined([header, padding(header.length), ...data.slice(0, -1)]);
}

/** A random matrix of any type on the GPU, and its weights. */
export async function randomMatrix(gpu, random, type, shape, exponents) {
  const count = shape.reduce((all, side) => all * side);
  if (!TYPES[type]) {
    const weights = Float32Array.from({ length: count }, () => random.between(-64, 64) / 512);
    return [gpu.tensor(weights, { shape, dtype: type }), weights];
  }
  const bytes = randomBlocks(random, type, count, exponents);
  const { tensors } = await gpu.loadGguf(ggufOf({ w: [type, shape, bytes] }));
  return [tensors.get("w"), decoded(type, bytes)];
}
