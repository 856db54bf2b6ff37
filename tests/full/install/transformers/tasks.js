// A user's program on transformers.js, with the models beside it. It also counts what Sluice does meanwhile.
import { env, pipeline } from "@huggingface/transformers";
import { WebGpuContext } from "sluice-gpu";

Object.assign(env, { allowLocalModels: true, allowRemoteModels: false, localModelPath: "./models/" });

export async function continueText(options) {
  const generate = await pipeline("text-generation", "tiny/decoder", { ...options, dtype: "fp32" });
  const gpu = await WebGpuContext.shared();
  const before = gpu.stats().downloadedBytes;
  const [{ generated_text: text }] = await generate("Lock", { max_new_tokens: 6, do_sample: false });
  await generate.dispose();
  await gpu.sync();
  return { text, downloadedBytes: gpu.stats().downloadedBytes - before, liveBytes: gpu.stats().liveBytes };
}

export async function embedText() {
  const embed = await pipeline("feature-extraction", "Xenova/all-MiniLM-L6-v2", { device: "webgpu" });
  const embedding = await embed("A lock lifts boats.", { pooling: "mean", normalize: true });
  await embed.dispose();
  return { ids: embed.tokenizer.encode("A lock lifts boats."), embedding: [...embedding.data] };
}
