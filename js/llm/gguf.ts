// Reads a model's architecture, tokenizer and chat template out of a GGUF file's metadata.

import { Tensor } from "../index.js";
import {
  type Architecture,
  type Checkpoint,
  END_NAMES,
  FAMILIES,
  rotation,
  type Tensors,
} from "./architecture.js";
import { fail, isList, Settings } from "./checks.js";
import { GPT2, splitBy, type Vocabulary } from "./tokenizer.js";

/** Values of `tokenizer.ggml.token_type`. */
const [NORMAL, UNKNOWN, CONTROL, USER_DEFINED] = [1, 2, 3, 4];

const wordsAnd = (digits: string) =>
  String.raw`(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|${digits}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+`;
const LLAMA3 = [wordsAnd(String.raw`\p{N}{1,3}`)];
const QWEN2 = [wordsAnd(String.raw`\p{N}`)];

/** A file only names its pre-tokenizer. These are the patterns that each splits a text by, in turn. */
const PRE_TOKENIZERS: Record<string, string[]> = {
  "gpt-2": [GPT2],
  smollm: [String.raw`\p{N}`, GPT2],
  "llama-bpe": LLAMA3,
  "llama-v3": LLAMA3,
  llama3: LLAMA3,
  qwen2: QWEN2,
  "deepseek-r1-qwen": QWEN2,
};

/** What Ollama's files of Gemma 3 give under another name, or leave to its engine to know. */
function impliedByOllama(metadata: Map<string, unknown>): Record<string, unknown> {
  const find = (name: string) => metadata.get(`gemma3.${name}`);
  const [sees, local] = [find("vision.block_count"), find("rope.local.freq_base")];
  if (!sees && !local) return {};
  // Every size that sees has a long context, and slows its rope for that.
  const isLong = sees || Number(find("context_length")) >= 131072;
  return {
    "gemma3.attention.layer_norm_rms_epsilon": 1e-6,
    "gemma3.rope.freq_base": find("rope.global.freq_base") ?? 1e6,
    "gemma3.rope.freq_base_swa": local,
    "gemma3.rope.scaling.factor": isLong ? 8 : 1,
  };
}

/** A file gives a flag for each layer, or says how often one does not slide. */
function readSliding(file: Settings, key: string): (layer: number) => boolean {
  const flags = file.find(key);
  if (isList(flags)) return (layer) => Boolean(flags[layer]);
  const period = file.count(key, 6);
  return (layer) => (layer + 1) % period !== 0;
}

async function readArchitecture(file: Settings, tensors: Tensors): Promise<Architecture> {
  const family = file.choice("general.architecture", FAMILIES);
  const key = (name: string) => `${family}.${name}`;
  const [layers, width] = [file.count(key("block_count")), file.count(key("embedding_length"))];
  const heads = file.count(key("attention.head_count"));
  const dim = file.count(key("attention.key_length"), width / heads);
  file.require(key("expert_count"), 0);
  file.require(key("attention.causal"), true);
  file.require(key("rope.dimension_count"), dim);
  file.require(key("rope.scaling.attn_factor"), 1);
  const scaling = file.choice(key("rope.scaling.type"), ["none", "linear"], "linear");
  const factor = file.find(key("rope.scaling.factor"))
    ? key("rope.scaling.factor")
    : key("rope.scale_linear");
  const turn = rotation(
    file.positive(key("rope.freq_base"), 1e4),
    scaling === "linear" ? file.positive(factor, 1) : 1,
  );

  // Llama 3 slows each frequency by a factor of its own.
  const table = tensors.get("rope_freqs.weight");
  if (table && !(table instanceof Tensor && table.size === dim / 2))
    fail("format", `The tensor "rope_freqs.weight" must have ${dim / 2} numbers.`);
  const factors = await table?.data();
  table?.dispose();
  tensors.delete("rope_freqs.weight");

  const architecture: Architecture = {
    family,
    layers,
    width,
    heads,
    keyHeads: file.count(key("attention.head_count_kv"), heads),
    dim,
    eps: file.positive(key("attention.layer_norm_rms_epsilon")),
    trained: file.count(key("context_length")),
    scale: dim ** -0.5,
    interleaved: family === "llama",
    rotation: (index, dim) => turn(index, dim) / (factors?.[index] ?? 1),
  };
  if (family !== "gemma3") return architecture;

  const [window, softcap] = [key("attention.sliding_window"), key("final_logit_softcapping")];
  // No key says so, but the largest Gemma 3, which has 62 layers, scales by another size than a head's.
  if (layers === 62) architecture.scale = (width / heads) ** -0.5;
  if (file.find(softcap)) architecture.softcap = file.positive(softcap);
  if (file.find(window)) {
    architecture.local = {
      window: file.count(window),
      rotation: rotation(file.positive(key("rope.freq_base_swa"), 1e4)),
      has: readSliding(file, key("attention.sliding_window_pattern")),
    };
  }
  return architecture;
}

/**
 * SentencePiece joins the neighbours that make the piece of the highest score, the leftmost first. These merges do
 * the same: among equal scores, as in a run of spaces, the longer left part goes on growing.
 */
function mergesOf(tokens: string[], scores: number[]): [string, string][] {
  const known = new Set(tokens);
  const merges: { pair: [string, string]; score: number }[] = [];
  for (const [id, token] of tokens.entries()) {
    for (let cut = 1; cut < token.length; cut++) {
      const left = token.slice(0, cut);
      if (known.has(left) && known.has(token.slice(cut)))
        merges.push({ pair: [left, token.slice(cut)], score: scores[id] ?? 0 });
    }
  }
  merges.sort((a, b) => b.score - a.score || b.pair[0].length - a.pair[0].length);
  return merges.map(({ pair }) => pair);
}

/**
 * A file that was converted from a tokenizer.json gives every piece the same score. SentencePiece numbers its pieces
 * by their scores, except that runs of spaces are joined last.
 */
function scoresOf(pieces: string[], given: number[]): number[] {
  const isRanked = new Set(given.filter((_, id) => pieces[id])).size > 1;
  return isRanked ? given : pieces.map((piece, id) => (/^▁+$/.test(piece) ? -pieces.length : -id));
}

function readVocabulary(file: Settings, tokens: string[]): Vocabulary {
  const key = (name: string) => `tokenizer.ggml.${name}`;
  const byteLevel = file.choice(key("model"), ["gpt2", "llama"]) === "gpt2";
  const types = file.list<number>(key("token_type"), "number", []);
  const vocab = Object.fromEntries(tokens.map((token, id) => [token, id]));
  const added_tokens = tokens.flatMap((content, id) => {
    const special = [UNKNOWN, CONTROL].includes(types[id]) || END_NAMES.test(content);
    return special || types[id] === USER_DEFINED ? { id, content, special, normalized: false } : [];
  });
  const ends = ["eos", "eot", "eom"].map((name) => file.find(key(`${name}_token_id`)) as number);
  ends.push(...file.list<number>(key("eos_token_ids"), "number", []));
  const startIf = (usual: boolean) =>
    (file.find(key("add_bos_token")) ?? usual) ? startOf(file, byteLevel) : undefined;
  const shared = { added_tokens, post_processor: null };

  if (byteLevel) {
    // Early files of Llama 3 do not name theirs.
    const isUnnamed = (file.find(key("pre")) ?? "default") === "default" && "<|start_header_id|>" in vocab;
    const patterns = isUnnamed
      ? LLAMA3
      : PRE_TOKENIZERS[file.choice(key("pre"), Object.keys(PRE_TOKENIZERS))];
    const pretokenizers = [...patterns.map(splitBy), { type: "ByteLevel", use_regex: false }];
    const merges = file.list(key("merges"), "string", []);
    const model = { type: "BPE", vocab, merges, ignore_merges: patterns === LLAMA3 };
    const description = {
      ...shared,
      normalizer: null,
      pre_tokenizer: { type: "Sequence", pretokenizers },
      model,
    };
    return { description, byteLevel, spaced: false, start: startIf(patterns === LLAMA3), ends };
  }

  const spaced = file.find(key("add_space_prefix")) !== false;
  const spaces = { type: "Replace", pattern: { String: " " }, content: "▁" };
  const normalizers = spaced ? [{ type: "Prepend", prepend: "▁" }, spaces] : [spaces];
  const pieces = tokens.map((token, id) => ((types[id] ?? NORMAL) === NORMAL ? token : ""));
  const merges = mergesOf(pieces, scoresOf(pieces, file.list(key("scores"), "number", [])));
  const model = {
    type: "BPE",
    vocab,
    merges,
    byte_fallback: true,
    unk_token: tokens[types.indexOf(UNKNOWN)],
  };
  const description = {
    ...shared,
    normalizer: { type: "Sequence", normalizers },
    pre_tokenizer: null,
    model,
  };
  return { description, byteLevel, spaced, start: startIf(true), ends };
}

const startOf = (file: Settings, byteLevel: boolean) =>
  (file.find("tokenizer.ggml.bos_token_id") as number | undefined) ?? (byteLevel ? undefined : 1);

export async function readGguf(metadata: Map<string, unknown>, tensors: Tensors): Promise<Checkpoint> {
  const implied = impliedByOllama(metadata);
  const file = new Settings("The GGUF file", (key) => {
    const value = metadata.get(key) ?? implied[key];
    return typeof value === "bigint" ? Number(value) : value;
  });
  const architecture = await readArchitecture(file, tensors);
  const tokens = file.list<string>("tokenizer.ggml.tokens", "string");
  const nameOf = (name: string) => tokens[file.find(`tokenizer.ggml.${name}_token_id`) as number] ?? "";
  const source = file.text("tokenizer.chat_template", "") || undefined;
  const chat = { source, bos_token: nameOf("bos"), eos_token: nameOf("eos") };
  return { architecture, naming: 0, vocabulary: readVocabulary(file, tokens), chat };
}
