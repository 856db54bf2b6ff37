// The public types of `sluice-gpu/llm`.

import type { LoadOptions } from "../index.js";

/** The options of `loadLanguageModel`. */
export interface LanguageModelOptions extends LoadOptions {
  /** How many tokens the cache holds. The default is what the model was trained for, up to 4,096. */
  context?: number;
}

/** One turn of a conversation. */
export interface Message {
  /** `"system"`, `"user"`, `"assistant"`, or another that the model's template knows. */
  role: string;
  /** Its text. A special token's name in it, or in a further field, is plain text, and cannot end the turn. */
  content: string;
}

/** How tokens are chosen, and when that ends. */
export interface Sampling {
  /** The most tokens to make. By default it goes on until the model ends its text. */
  maxTokens?: number;
  /** Divides the logits, and 0 is greedy. The default is 0, or 1 with `topK`, `topP`, `minP` or `seed`. */
  temperature?: number;
  /** Draws only from this many of the likeliest tokens. */
  topK?: number;
  /** Then only from the fewest likeliest whose chances add up to this. */
  topP?: number;
  /** Then only from those with at least this share of the likeliest one's chance. */
  minP?: number;
  /** Divides the logit of each token that is in the context, or multiplies it if negative. The default is 1. */
  repetitionPenalty?: number;
  /** A whole number. The same seed and prompt give the same draws. */
  seed?: number;
  /** Ends at the first of these texts. `chat` leaves it out, and `generate` gives the token that completes it. */
  stop?: string | readonly string[];
  /** Aborting throws the signal's reason. The model stays usable. */
  signal?: AbortSignal;
}

/** A model with its tokenizer and one cache, which is reused as far as a prompt begins as the last one did. */
export interface LanguageModel {
  /** How many tokens the cache holds. */
  readonly context: number;
  /** Streams the reply, a piece for each token. A piece is empty while a character or a stop is undecided. */
  chat(messages: readonly Message[], sampling?: Sampling): AsyncGenerator<string, void, undefined>;
  /** Streams the tokens that follow `ids`, without the one that ends the text. */
  generate(ids: ArrayLike<number>, sampling?: Sampling): AsyncGenerator<number, void, undefined>;
  /** The ids of a text, after the start token if the model has one; or of messages, as `chat` prompts with them. */
  encode(text: string | readonly Message[]): number[];
  /** The text of ids, without the start token that `encode` adds. */
  decode(ids: ArrayLike<number>): string;
  /** The logits of the token after `ids`. */
  logits(ids: ArrayLike<number>): Promise<Float32Array>;
  /** Frees the weights and the cache. */
  dispose(): void;
  /** Calls `dispose()`, for `using`. */
  [Symbol.dispose](): void;
}
