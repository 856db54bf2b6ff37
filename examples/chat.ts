// What the chat command and the chat page share: loading a model from kept files, and fitting a conversation to it.
import { SluiceError, type WebGpuContext } from "sluice-gpu";
import { type LanguageModel, loadLanguageModel, type Message } from "sluice-gpu/llm";
import { type Files, hubFolder, type Job, MissingFile } from "./files.js";
import { damaged } from "./load.js";

export const SMOLLM = hubFolder("HuggingFaceTB/SmolLM2-135M-Instruct");

/** The room in the context that a prompt leaves for its reply. */
export const REPLY_TOKENS = 512;

/** No request goes here: `files` answers them all. */
const ORIGIN = "https://model.invalid/";
const INDEX = "model.safetensors.index.json";
const OPTIONAL = ["generation_config.json", "chat_template.jinja", INDEX];

export async function loadChat(
  gpu: WebGpuContext,
  files: Files,
  job: Job = {},
  context?: number,
): Promise<LanguageModel> {
  // The small files come first. So with the weights kept, the server need not be asked for one that is not.
  const isKept = (await files.has?.("model.safetensors")) || (await files.has?.(INDEX));
  const opened: string[] = [];
  const failures = new Map<string, Error>();

  async function open(input: RequestInfo | URL): Promise<Response> {
    const name = decodeURIComponent(new Request(input).url.slice(ORIGIN.length));
    if (isKept && OPTIONAL.includes(name) && !(await files.has?.(name)))
      return new Response(null, { status: 404 });
    opened.push(name);
    return files.open(name, job).catch((error: Error) => {
      failures.set(name, error);
      return new Response(null, { status: error instanceof MissingFile ? 404 : 500 });
    });
  }

  try {
    return await loadLanguageModel(
      gpu,
      files.gguf ? new Request(ORIGIN + encodeURIComponent(files.gguf)) : ORIGIN,
      {
        context,
        fetch: open,
        signal: job.signal,
        onProgress: (done, total) => job.onProgress?.("Loading the weights", done, total, "bytes"),
      },
    );
  } catch (error) {
    if (!(error instanceof SluiceError)) throw error;
    const message = (error.message = error.message.replaceAll(ORIGIN, ""));
    const words = message.split(/[\s:"]+/);
    const name = opened.find((name) => words.includes(name)) ?? opened[opened.length - 1];
    throw error.code === "format" ? await damaged(files, name, error) : (failures.get(name) ?? error);
  }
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
