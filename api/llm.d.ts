// The types of sluice-gpu/llm as they were released. Written by `npm run api:record`.

import type { WebGpuContext, LoadSource } from "./index.js";

declare function loadLanguageModel(
  gpu: WebGpuContext,
  source: LoadSource,
  options?: LanguageModelOptions,
): Promise<LanguageModel>;

interface LanguageModel {
  readonly context: number;
  chat(messages: readonly Message[], sampling?: Sampling): AsyncGenerator<string, void, undefined>;
  generate(ids: ArrayLike<number>, sampling?: Sampling): AsyncGenerator<number, void, undefined>;
  encode(text: string | readonly Message[]): number[];
  decode(ids: ArrayLike<number>): string;
  logits(ids: ArrayLike<number>): Promise<Float32Array>;
  dispose(): void;
  [Symbol.dispose](): void;
}

interface LanguageModelOptions extends LoadOptions {
  context?: number;
}

interface Message {
  role: string;
  content: string;
}

interface Sampling {
  maxTokens?: number;
  temperature?: number;
  topK?: number;
  topP?: number;
  minP?: number;
  repetitionPenalty?: number;
  seed?: number;
  stop?: string | readonly string[];
  signal?: AbortSignal;
}

export { loadLanguageModel, type LanguageModel, type LanguageModelOptions, type Message, type Sampling };
