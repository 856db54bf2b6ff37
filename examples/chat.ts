// What the chat command and the chat page share: loading a model from kept files, and fitting a conversation to it.
import type { WebGpuContext } from "sluice-gpu";
import { type LanguageModel, loadLanguageModel, type Message } from "sluice-gpu/llm";
import { loadByFetch } from "./fetch.js";
import { type Files, hubFolder, type Job } from "./files.js";

export const SMOLLM = hubFolder("HuggingFaceTB/SmolLM2-135M-Instruct");

/** The room in the context that a prompt leaves for its reply. */
export const REPLY_TOKENS = 512;

export function loadChat(
  gpu: WebGpuContext,
  files: Files,
  job: Job = {},
  context?: number,
): Promise<LanguageModel> {
  if (files.tryOut) return files.tryOut((files) => loadChat(gpu, files, job, context), job);
  return loadByFetch(files, files.gguf, job, async (source, options) => {
    const model = await loadLanguageModel(gpu, source, { ...options, context });
    try {
      // A model without a chat template loads, but could never answer.
      model.encode([{ role: "user", content: "Hello" }]);
      return model;
    } catch (error) {
      model.dispose();
      throw error;
    }
  });
}

/** `messages` without the oldest exchanges, where those would crowd the reply; and how long that reply may be. */
export function fit(model: LanguageModel, messages: Message[]): { messages: Message[]; room: number } {
  const most = model.context - Math.min(REPLY_TOKENS, model.context >> 2);
  const first = messages[0].role === "system" ? 1 : 0;
  for (const kept = [...messages]; ; kept.splice(first, 2)) {
    const { length } = model.encode(kept);
    if (length <= most) return { messages: kept, room: model.context - length };
    if (kept.length - first <= 2)
      throw new RangeError(`The message is too long: it needs ${length} tokens, and ${most} fit.`);
  }
}

/** A sentence for each limit that a reply met. `leftOut` counts the messages that `fit` dropped. */
export function limitsMet(tokens: number, maxTokens: number, leftOut: number): string[] {
  const limits = [];
  if (tokens >= maxTokens)
    limits.push(`The reply was cut off at its limit of ${maxTokens} token${maxTokens > 1 ? "s" : ""}.`);
  if (leftOut > 0) limits.push(`The model did not see the first ${leftOut} messages, which no longer fit.`);
  return limits;
}
