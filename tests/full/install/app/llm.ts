// A user's module that chats with a GGUF file.
import { type ContextOptions, WebGpuContext } from "sluice-gpu";
import { type LanguageModel, loadLanguageModel, type Sampling } from "sluice-gpu/llm";

export async function reply(file: Uint8Array, options?: ContextOptions): Promise<string> {
  const gpu = await WebGpuContext.create(options);
  const model: LanguageModel = await loadLanguageModel(gpu, file, { context: 64 });
  const sampling: Sampling = { temperature: 0, stop: ["!"] };
  let text = "";
  for await (const piece of model.chat([{ role: "user", content: "Hello" }], sampling)) text += piece;
  gpu.dispose();
  return text;
}
