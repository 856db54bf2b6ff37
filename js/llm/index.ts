// The entry point `sluice-gpu/llm`: language models, written on the public API.

export { loadLanguageModel } from "./load.js";
export type { LanguageModel, LanguageModelOptions, Message, Sampling } from "./types.js";
