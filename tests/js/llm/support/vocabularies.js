// Two small vocabularies, of bytes and of SentencePiece's pieces, and each as a tokenizer.json.

export const VOCABULARY = 320;
export const SPECIALS = ["<s>", "<|im_start|>", "<|im_end|>"];
/** An added token that is not special. */
export const THINK = 3;
export const FIRST_BYTE = 4;

/** The id of each byte of a text, in either vocabulary. */
export const byteIds = (text) => Array.from(new TextEncoder().encode(text), (byte) => FIRST_BYTE + byte);

function padded(tokens) {
  return [...tokens, ...Array.from({ length: VOCABULARY - tokens.length }, (_, index) => `<pad${index}>`)];
}

export function byteLevel() {
  let spare = 256;
  const bytes = Array.from({ length: 256 }, (_, byte) =>
    String.fromCharCode(byte > 32 && (byte < 127 || byte > 160) && byte !== 173 ? byte : spare++),
  );
  const merges = ["Ġ t", "h e", "Ġt he", "1 2", "12 3", "3 4", "Ġ Ġ", "' S", "Ċ Ċ", "Ã ©", ". Ċ", "S x"];
  // No merge makes the last, but Llama 3 takes a word whole if it can.
  const words = [...merges.map((merge) => merge.replace(" ", "")), "Ġcat"];
  return { kind: "gpt2", tokens: padded([...SPECIALS, "<think>", ...bytes, ...words]), merges };
}

export function pieces() {
  const bytes = Array.from(
    { length: 256 },
    (_, byte) => `<0x${byte.toString(16).toUpperCase().padStart(2, "0")}>`,
  );
  const merges = ["h e", "▁ t", "▁t he", "t h", "a t", "c at", "▁ cat", "▁▁ ▁", "▁ ▁"];
  const tokens = padded([
    ...SPECIALS,
    "<think>",
    ...bytes,
    ...merges.map((merge) => merge.replace(" ", "")),
    ..."▁theca",
  ]);
  return { kind: "llama", tokens, merges };
}

export function tokenizerJson({ kind, tokens, merges }) {
  const added_tokens = tokens.slice(0, 4).map((content, id) => ({ id, content, special: id !== THINK }));
  const model = { type: "BPE", vocab: Object.fromEntries(tokens.map((token, id) => [token, id])), merges };
  if (kind === "gpt2") {
    const pretokenizers = [
      { type: "Digits", individual_digits: true },
      { type: "ByteLevel", add_prefix_space: false },
    ];
    const pre_tokenizer = { type: "Sequence", pretokenizers };
    return {
      added_tokens,
      normalizer: null,
      pre_tokenizer,
      post_processor: null,
      decoder: { type: "ByteLevel" },
      model,
    };
  }
  const replace = (String, content) => ({ type: "Replace", pattern: { String }, content });
  const single = [{ SpecialToken: { id: "<s>", type_id: 0 } }, { Sequence: { id: "A", type_id: 0 } }];
  return {
    added_tokens,
    normalizer: replace(" ", "▁"),
    pre_tokenizer: null,
    post_processor: { type: "TemplateProcessing", single, pair: single },
    decoder: { type: "Sequence", decoders: [replace("▁", " "), { type: "ByteFallback" }, { type: "Fuse" }] },
    model: { ...model, byte_fallback: true },
  };
}
