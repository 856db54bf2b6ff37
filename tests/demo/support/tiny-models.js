// Model folders of a few kilobytes, laid out as the publishers' are, whose behaviour is known by construction.
import { scriptedModel } from "../../js/llm/support/models.js";
import { byteLevel, FIRST_BYTE, VOCABULARY } from "../../js/llm/support/vocabularies.js";

const WIDTH = 16;
const json = (value) => Buffer.from(JSON.stringify(value));
const numbered = (tokens) => Object.fromEntries(tokens.map((token, id) => [token, id]));

/** `tensors` maps each name to its shape and a function from an element's flat index to its value. */
function safetensors(tensors) {
  const header = {};
  const parts = [];
  let end = 0;
  for (const [name, [shape, value]] of Object.entries(tensors)) {
    const { buffer } = Float32Array.from({ length: shape.reduce((a, b) => a * b) }, (_, index) =>
      value(index),
    );
    header[name] = { dtype: "F32", shape, data_offsets: [end, (end += buffer.byteLength)] };
    parts.push(Buffer.from(buffer));
  }
  const text = json(header);
  return Buffer.concat([Buffer.from(BigUint64Array.of(BigInt(text.length)).buffer), text, ...parts]);
}

function folder(config, tokenizer, tensors) {
  const parts = { added_tokens: [], normalizer: null, post_processor: null, decoder: null, ...tokenizer };
  return {
    "config.json": json({ hidden_size: WIDTH, num_hidden_layers: 1, num_attention_heads: 2, ...config }),
    "tokenizer.json": json(parts),
    "tokenizer_config.json": json({}),
    "model.safetensors": safetensors(tensors),
  };
}

/** A BERT over single letters, with no sense of position: texts with the same letters get the same embedding. */
export function tinyEmbedder([...letters] = "abcdefghijklmnopqrstuvwxyz") {
  const tokens = ["[UNK]", "[CLS]", "[SEP]", ...letters, ...letters.map((letter) => `##${letter}`)];
  const noise = (index) => (Math.sin(index + 1) * 1e4) % 1;
  const tensors = {
    "embeddings.word_embeddings.weight": [[tokens.length, WIDTH], noise],
    "embeddings.position_embeddings.weight": [[256, WIDTH], () => 0],
    "embeddings.token_type_embeddings.weight": [[2, WIDTH], () => 0],
  };
  const affine = (name, shape, value) =>
    Object.assign(tensors, { [`${name}.weight`]: [shape, value], [`${name}.bias`]: [[WIDTH], () => 0] });
  const layer = "encoder.layer.0";
  for (const name of ["embeddings", `${layer}.attention.output`, `${layer}.output`])
    affine(`${name}.LayerNorm`, [WIDTH], () => 1);
  for (const name of [
    "attention.self.query",
    "attention.self.key",
    "attention.self.value",
    "attention.output.dense",
    "intermediate.dense",
    "output.dense",
  ]) {
    affine(`${layer}.${name}`, [WIDTH, WIDTH], (index) => noise(index * name.length) / 10);
  }
  return folder(
    { model_type: "bert", intermediate_size: WIDTH, layer_norm_eps: 1e-12 },
    {
      pre_tokenizer: { type: "BertPreTokenizer" },
      post_processor: { type: "BertProcessing", cls: ["[CLS]", 1], sep: ["[SEP]", 2] },
      model: {
        type: "WordPiece",
        vocab: numbered(tokens),
        unk_token: "[UNK]",
        continuing_subword_prefix: "##",
      },
    },
    tensors,
  );
}

/** Replies with `pieces`, a token for each string or list of bytes. An endless one repeats the last for ever. */
export function tinyChat(pieces, { endless = false, context = 2048 } = {}) {
  const vocabulary = byteLevel();
  const script = pieces.map((_, index) => VOCABULARY - 1 - index);
  for (const [index, piece] of pieces.entries()) {
    const characters = Array.from(Buffer.from(piece), (byte) => vocabulary.tokens[FIRST_BYTE + byte]);
    vocabulary.tokens[script[index]] = characters.join("");
  }
  const model = scriptedModel(
    script,
    { vocabulary, max_position_embeddings: context },
    endless ? script.at(-1) : undefined,
  );
  const files = Object.entries({ ...model.folder(), "tiny model.gguf": model.gguf() });
  return Object.fromEntries(files.map(([name, bytes]) => [name, Buffer.from(bytes)]));
}
