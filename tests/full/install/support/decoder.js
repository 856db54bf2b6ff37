// A decoder of one layer with a cache, as a folder that transformers.js opens.
import { tokenizerJson, byteLevel, VOCABULARY } from "../../../js/llm/support/vocabularies.js";
import { FLOAT, floats, INT64, ints, model, node } from "../../../js/onnx/files.js";
import { Random } from "../../../js/support/random.js";

const [HEADS, DIM, WIDTH] = [2, 8, 16];
/** It says only these, which are the small letters, so that its text shows every token. */
const isLetter = (id) => id >= 4 + 97 && id < 4 + 123;

export function tinyDecoder() {
  const random = new Random(1);
  const matrix = (name, rows, columns = WIDTH) =>
    floats(
      name,
      Array.from({ length: rows * columns }, () => random.between(-100, 100) / 100),
      [rows, columns],
    );
  const heads = (name) => [
    node("MatMul", `x w${name}`, `${name}1`),
    node("Reshape", `${name}1 split`, `${name}2`),
    node("Transpose", `${name}2`, name, { perm: [0, 2, 1, 3] }),
  ];
  const caches = (prefix, length) =>
    Object.fromEntries(
      ["key", "value"].map((part) => [`${prefix}.0.${part}`, [FLOAT, ["batch_size", HEADS, length, DIM]]]),
    );
  const tokens = [INT64, ["batch_size", "sequence_length"]];
  const onnx = model({
    inputs: { input_ids: tokens, position_ids: tokens, ...caches("past_key_values", "past_sequence_length") },
    outputs: {
      logits: [FLOAT, ["batch_size", "sequence_length", VOCABULARY]],
      ...caches("present", "total"),
    },
    constants: [
      ...Object.entries({ words: VOCABULARY, places: 32, wq: WIDTH, wk: WIDTH, wv: WIDTH }).map((each) =>
        matrix(...each),
      ),
      matrix("head", WIDTH, VOCABULARY),
      floats(
        "bias",
        Array.from({ length: VOCABULARY }, (_, id) => (isLetter(id) ? 0 : -1000)),
      ),
      floats("scale", [0.03]),
      ints("split", [0, 0, HEADS, DIM]),
      ints("join", [0, 0, WIDTH]),
    ],
    // Only the last row's logits count, so attention needs no mask.
    nodes: [
      node("Gather", "words input_ids", "word"),
      node("Gather", "places position_ids", "place"),
      node("Add", "word place", "x"),
      ...["q", "k", "v"].flatMap(heads),
      node("Concat", "past_key_values.0.key k", "present.0.key", { axis: 2 }),
      node("Concat", "past_key_values.0.value v", "present.0.value", { axis: 2 }),
      node("Transpose", "present.0.key", "keys", { perm: [0, 1, 3, 2] }),
      node("MatMul", "q keys", "products"),
      node("Mul", "products scale", "scores"),
      node("Softmax", "scores", "weights"),
      node("MatMul", "weights present.0.value", "attended"),
      node("Transpose", "attended", "rows", { perm: [0, 2, 1, 3] }),
      node("Reshape", "rows join", "joined"),
      node("Add", "joined x", "mixed"),
      node("MatMul", "mixed head", "raw"),
      node("Add", "raw bias", "logits"),
    ],
  });
  const sizes = {
    hidden_size: WIDTH,
    num_attention_heads: HEADS,
    num_key_value_heads: HEADS,
    num_hidden_layers: 1,
  };
  return {
    "config.json": JSON.stringify({ model_type: "llama", ...sizes }),
    "generation_config.json": "{}",
    "tokenizer.json": JSON.stringify(tokenizerJson(byteLevel())),
    "tokenizer_config.json": "{}",
    "onnx/model.onnx": onnx,
  };
}
