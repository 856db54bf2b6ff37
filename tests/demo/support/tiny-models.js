// Model folders of a few kilobytes, laid out as the publishers' are, whose behaviour is known by construction.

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
export function tinyEmbedder() {
  const letters = [..."abcdefghijklmnopqrstuvwxyz"];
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

/** The character that stands for each byte in a byte-level vocabulary. */
function byteCharacters() {
  let spare = 256;
  return Array.from({ length: 256 }, (_, byte) =>
    String.fromCharCode(byte > 32 && (byte < 127 || byte > 160) && byte !== 173 ? byte : spare++),
  );
}

/** A Llama whose layer adds nothing, so that its logits are products of the rows that `embed(id, column)` gives. */
export function tinyLlama(embed, extraTokens = []) {
  const tokens = ["<|endoftext|>", "<|im_start|>", "<|im_end|>", ...byteCharacters(), ...extraTokens];
  const tensors = {
    "model.embed_tokens.weight": [
      [tokens.length, WIDTH],
      (index) => embed(Math.floor(index / WIDTH), index % WIDTH),
    ],
  };
  for (const name of ["norm", "layers.0.input_layernorm", "layers.0.post_attention_layernorm"]) {
    tensors[`model.${name}.weight`] = [[WIDTH], () => 1];
  }
  for (const name of [
    "self_attn.q",
    "self_attn.k",
    "self_attn.v",
    "self_attn.o",
    "mlp.gate",
    "mlp.up",
    "mlp.down",
  ]) {
    tensors[`model.layers.0.${name}_proj.weight`] = [[WIDTH, WIDTH], () => 0];
  }
  return folder(
    {
      model_type: "llama",
      num_key_value_heads: 2,
      rms_norm_eps: 1e-5,
      rope_theta: 1e4,
      bos_token_id: 1,
      eos_token_id: 2,
    },
    {
      pre_tokenizer: { type: "ByteLevel", add_prefix_space: false },
      decoder: { type: "ByteLevel" },
      model: { type: "BPE", vocab: numbered(tokens), merges: [] },
    },
    tensors,
  );
}

/** Replies with `pieces`, a token for each string or list of bytes. An endless one repeats the last for ever. */
export function tinyChat(pieces, { endless = false } = {}) {
  const characters = byteCharacters();
  const tokens = pieces.map((piece) => Array.from(Buffer.from(piece), (byte) => characters[byte]).join(""));
  const script = [...pieces.map((_, index) => 259 + index), ...(endless ? [] : [2])];
  // A token shares a column with the next in the script, which is ten times larger and so beats the token itself.
  return tinyLlama((id, column) => {
    const place = script.indexOf(id) + 1;
    return column === place || column === place + 1 ? 10 ** place : 0;
  }, tokens);
}
