// Reads a model's architecture, tokenizer and chat template out of the files that transformers writes.

import { type Architecture, type Checkpoint, type Rotation, rotation } from "./architecture.js";
import { fail, isObject, messageOf, Settings } from "./checks.js";
import type { Folder } from "./folder.js";
import type { Description, Vocabulary } from "./tokenizer.js";

const TYPES = {
  llama: "llama",
  qwen2: "qwen2",
  qwen3: "qwen3",
  gemma3: "gemma3",
  gemma3_text: "gemma3",
} as const;

/** A config.json leaves out some of what equals its family's default. */
const DEFAULTS: Record<Architecture["family"], object> = {
  llama: {},
  qwen2: {},
  qwen3: { head_dim: 128 },
  gemma3: {
    num_hidden_layers: 26,
    hidden_size: 2304,
    num_attention_heads: 8,
    num_key_value_heads: 4,
    head_dim: 256,
    max_position_embeddings: 131072,
    rope_theta: 1e6,
  },
};

/** `settings` are `rope_parameters`, or the older `rope_scaling`. */
function readRotation(settings: unknown, usualBase: number): Rotation {
  const rope = Settings.of("config.json", settings);
  const base = rope.positive("rope_theta", usualBase);
  const type = rope.choice(
    rope.find("type") ? "type" : "rope_type",
    ["default", "linear", "llama3"],
    "default",
  );
  rope.require("partial_rotary_factor", 1);
  if (type !== "llama3") return rotation(base, type === "linear" ? rope.positive("factor") : 1);

  // Pairs that turn few times in the first training's context are slowed, and those that turn often are not.
  const [factor, few, many] = ["factor", "low_freq_factor", "high_freq_factor"].map((key) =>
    rope.positive(key),
  );
  const trained = rope.count("original_max_position_embeddings");
  return (index, dim) => {
    const frequency = rotation(base)(index, dim);
    const turns = (trained * frequency) / (2 * Math.PI);
    const kept = turns <= few ? 0 : turns >= many ? 1 : (turns - few) / (many - few);
    return frequency * (kept + (1 - kept) / factor);
  };
}

function readArchitecture(whole: Record<string, unknown>): Architecture {
  const known = Object.keys(TYPES) as (keyof typeof TYPES)[];
  const family = TYPES[Settings.of("config.json", whole).choice("model_type", known)];
  const own = isObject(whole.text_config) ? whole.text_config : whole;
  const config = Settings.of("config.json", { ...DEFAULTS[family], ...own });
  if (whole.quantization_config)
    fail("unsupported", "config.json has a quantization_config. Load a GGUF file, or the unquantised model.");
  const [width, heads] = [config.count("hidden_size"), config.count("num_attention_heads")];
  const dim = config.count("head_dim", width / heads);
  const parameters = config.find("rope_parameters");
  const ropeOf = (kind: string) => Settings.of("config.json", parameters).find(kind);
  // Model cards tell people to add `rope_scaling`, also to a file that has the newer key.
  const rope = Object.assign({}, ropeOf("full_attention") ?? parameters, config.find("rope_scaling"));
  config.require("hidden_act", family === "gemma3" ? "gelu_pytorch_tanh" : "silu");
  config.require("use_sliding_window", false);
  config.require("partial_rotary_factor", 1);
  const architecture: Architecture = {
    family,
    layers: config.count("num_hidden_layers"),
    width,
    heads,
    keyHeads: config.count("num_key_value_heads", heads),
    dim,
    eps: config.positive("rms_norm_eps", 1e-6),
    trained: config.count("max_position_embeddings", 2048),
    scale: dim ** -0.5,
    interleaved: false,
    ownHead: (config.find("tie_word_embeddings") ?? whole.tie_word_embeddings) === false,
    rotation: readRotation(rope, config.positive("rope_theta", 1e4)),
  };
  if (family !== "gemma3") return architecture;

  config.require("hidden_activation", "gelu_pytorch_tanh");
  config.require("use_bidirectional_attention", false);
  const [kinds, period] = [
    config.list<string>("layer_types", "string", []),
    config.count("sliding_window_pattern", 6),
  ];
  architecture.scale = config.positive("query_pre_attn_scalar", 256) ** -0.5;
  if (config.find("final_logit_softcapping"))
    architecture.softcap = config.positive("final_logit_softcapping");
  architecture.local = {
    window: config.count("sliding_window", 4096),
    rotation: readRotation(ropeOf("sliding_attention"), config.positive("rope_local_base_freq", 1e4)),
    has: (layer) => (kinds.length > 0 ? kinds[layer] === "sliding_attention" : (layer + 1) % period !== 0),
  };
  return architecture;
}

function readVocabulary(
  file: Record<string, unknown>,
  startName: string | undefined,
  endName: string,
  ends: number[],
): Vocabulary {
  if (!Array.isArray(file.added_tokens) || !file.added_tokens.every(isObject))
    fail("format", "tokenizer.json has no list of added_tokens.");
  const description = file as unknown as Description;
  const decoder = JSON.stringify(file.decoder ?? null);
  const idsOf = (name?: string) =>
    description.added_tokens.filter(({ content }) => content === name).map(({ id }) => id);
  return {
    description,
    byteLevel: decoder.includes('"ByteLevel"'),
    spaced: decoder.includes('"Strip"') || (decoder.includes('"Metaspace"') && !decoder.includes('"never"')),
    start: idsOf(startName).at(0),
    ends: [...ends, ...idsOf(endName)],
  };
}

/** Also gives the name of the file that the weights start from. */
export async function readFolder(folder: Folder): Promise<[Checkpoint, weights: string]> {
  async function json(name: string, needed = true): Promise<Record<string, unknown>> {
    const text = await folder.read(name, needed);
    try {
      const value: unknown = JSON.parse(text?.replace(/^\ufeff/, "") ?? "{}");
      if (!isObject(value)) throw new Error("it holds no object.");
      return value;
    } catch (error) {
      fail("format", `${name} is damaged, or is not the model's file: ${messageOf(error)}`);
    }
  }

  const config = await json("config.json");
  const architecture = readArchitecture(config);
  const index = "model.safetensors.index.json";
  const [tokenizer, names, generation, template, shards] = await Promise.all([
    json("tokenizer.json"),
    json("tokenizer_config.json", false),
    json("generation_config.json", false),
    folder.read("chat_template.jinja", false),
    folder.read(index, false),
  ]);
  const [bos_token, eos_token] = [names.bos_token, names.eos_token].map((token) => {
    const name = isObject(token) ? token.content : token;
    return typeof name === "string" ? name : "";
  });
  // A model may have several templates, by name.
  const sources = [names.chat_template]
    .flat()
    .map((each) => (isObject(each) && each.name === "default" ? each.template : each));
  const source = template ?? sources.find((each) => typeof each === "string");
  const ends = [config.eos_token_id, generation.eos_token_id].flat() as number[];
  const vocabulary = readVocabulary(tokenizer, names.add_bos_token ? bos_token : undefined, eos_token, ends);
  const chat = { source, bos_token, eos_token };
  return [{ architecture, naming: 1, vocabulary, chat }, shards === undefined ? "model.safetensors" : index];
}
