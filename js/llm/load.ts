// Opens a GGUF file or a publisher's folder as a language model.

import { type LoadSource, type LoadOptions, WebGpuContext } from "../index.js";
import type { Checkpoint, Tensors } from "./architecture.js";
import { COUNT, fail, readOptions, refuseSurplus, type Rule, shown, SIGNAL } from "./checks.js";
import { findFolder } from "./folder.js";
import { readGguf } from "./gguf.js";
import { buildModel } from "./model.js";
import { readFolder } from "./publisher.js";
import type { LanguageModel, LanguageModelOptions } from "./types.js";

const MOST_BY_DEFAULT = 4096;
/** What older checkpoints store though it is computed, and the parts of a model that see pictures. */
const NOT_THE_DECODERS = /\.inv_freq$|^(model\.)?(vision_tower|multi_modal_projector)\.|^(v|mm)\./;

const FUNCTION: Rule = ["a function", (value) => typeof value === "function"];

function isHeaders(value: unknown): boolean {
  try {
    return Boolean(new Headers(value as HeadersInit));
  } catch {
    return false;
  }
}

const RULES: Record<keyof LanguageModelOptions, Rule> = {
  context: COUNT,
  onProgress: FUNCTION,
  signal: SIGNAL,
  headers: ["names with values, each one line of Latin-1 text", isHeaders],
  fetch: FUNCTION,
  filter: FUNCTION,
};

/**
 * Loads a Llama, Qwen 2, Qwen 3 or Gemma 3. The source is a GGUF file, as `gpu.loadGguf` takes it, or the URL or
 * path of a folder as transformers saves it.
 */
export function loadLanguageModel(
  gpu: WebGpuContext,
  source: LoadSource,
  options?: LanguageModelOptions,
): Promise<LanguageModel>;
export async function loadLanguageModel(
  gpu: WebGpuContext,
  source: LoadSource,
  options: LanguageModelOptions = {},
  ...surplus: unknown[]
): Promise<LanguageModel> {
  if (!(gpu instanceof WebGpuContext))
    fail("invalid-argument", `loadLanguageModel() takes a WebGpuContext first, not ${shown(gpu)}.`);
  refuseSurplus("loadLanguageModel", 3, surplus);
  const { context, filter, ...others } = readOptions("loadLanguageModel", options, RULES);
  const loading: LoadOptions = {
    ...others,
    filter: (name) => !NOT_THE_DECODERS.test(name) && (!filter || filter(name)),
  };
  options.signal?.throwIfAborted();

  let tensors: Tensors = new Map();
  try {
    let checkpoint: Checkpoint;
    const folder = await findFolder(source, loading);
    if (folder) {
      let weights: string;
      [checkpoint, weights] = await readFolder(folder);
      tensors = await gpu.loadSafetensors(folder.locate(weights), loading);
    } else {
      const file = await gpu.loadGguf(source, loading);
      checkpoint = await readGguf(file.metadata, (tensors = file.tensors));
    }
    const usual = Math.min(checkpoint.architecture.trained, MOST_BY_DEFAULT);
    const model = buildModel(gpu, checkpoint, tensors, context ?? usual);
    // A cache that the GPU has no room for fails here.
    await gpu.sync();
    options.signal?.throwIfAborted();
    return model;
  } catch (error) {
    for (const tensor of tensors.values()) tensor.dispose();
    throw error;
  }
}
