// The MiniLM example and `sluice-gpu/llm`, as they ship.
import { WebGpuContext } from "sluice-gpu";
import { inBackground } from "../../../examples/load.js";
import { MiniLm } from "../../../examples/minilm/model.js";
import type { Ways } from "../../harness/types.js";
import type { BertConfig, LlamaConfig } from "../configs.js";
import { type Checkpoint, readCheckpoint, weightsStart } from "../read.js";
import type { DecodeJob, EmbedJob, Open, Trial } from "../types.js";

type Chat = Awaited<ReturnType<typeof loadChat>>;

export const open: Open = async ({ gpu: entry, maxBatch }) => {
  const create = () => WebGpuContext.create({ gpu: entry, maxBatch, powerPreference: "high-performance" });
  const gpu = await create();
  let encoder: Promise<MiniLm> | undefined, chat: Promise<Chat> | undefined;
  const sharedEncoder = (folder: string) =>
    (encoder ??= readCheckpoint<BertConfig>(folder).then((read) => loadEncoder(gpu, read)));
  // In a context of its own, so that the peak is this model's alone.
  const sharedChat = (folder: string) => (chat ??= create().then((own) => loadChat(own, folder)));

  return (job): Ways<Trial> => {
    switch (job.kind) {
      case "embed":
        return { replay: async () => embed(gpu, await sharedEncoder(job.folder), job) };
      case "start":
        return { safetensors: () => start(gpu, job) };
      case "decode":
        return { replay: async () => decode(await sharedChat(job.folder), job) };
      case "chat":
        return { "top-k": async () => converse(await sharedChat(job.folder), job) };
    }
  };
};

async function loadEncoder(gpu: WebGpuContext, { config, bytes }: Checkpoint<BertConfig>) {
  // As in the example's loader. The build that this one is compared with may be from before `prepare`.
  if (gpu.prepare !== undefined) inBackground(MiniLm.prepare(gpu, config));
  return new MiniLm(gpu, config, await gpu.loadSafetensors(bytes));
}

async function loadChat(gpu: WebGpuContext, folder: string) {
  const { config, bytes } = await readCheckpoint<LlamaConfig>(folder);
  // Imported late, since the build that this one is compared with may lack it.
  const { loadLanguageModel } = await import("sluice-gpu/llm");
  const model = await loadLanguageModel(gpu, folder, { context: 2048 });
  const keyWidth = (config.hidden_size / config.num_attention_heads) * config.num_key_value_heads;
  const cacheBytes = 2 * config.num_hidden_layers * model.context * keyWidth * Uint16Array.BYTES_PER_ELEMENT;
  const weightBytes = bytes.length - weightsStart(bytes);
  return { gpu, model, neededBytes: weightBytes + cacheBytes, loadedBytes: held(gpu) };
}

function held(gpu: WebGpuContext): number {
  const { liveBytes, pooledBytes } = gpu.stats();
  return liveBytes + pooledBytes;
}

const flatten = (rows: Float32Array[]) => ({ values: rows.flatMap((row) => [...row]) });

async function profile(gpu: WebGpuContext, body: () => Promise<unknown>): Promise<string> {
  // The first profile makes its query sets while the GPU idles.
  await gpu.profile(body);
  return (await gpu.profile(body)).toString();
}

async function embed(gpu: WebGpuContext, model: MiniLm, { ids }: EmbedJob): Promise<Trial> {
  // Recorded on other ids, so that the check sees what the replays computed.
  let rows = await model.embed(ids.map((row) => row.toReversed()));
  return {
    async run(count) {
      for (let i = 0; i < count; i++) rows = await model.embed(ids);
    },
    output: () => flatten(rows),
    profile: () => profile(gpu, () => model.embed(ids)),
  };
}

async function start(gpu: WebGpuContext, { folder, ids }: EmbedJob): Promise<Trial> {
  const checkpoint = await readCheckpoint<BertConfig>(folder);
  let rows: Float32Array[], phases: string;
  return {
    async run() {
      const began = performance.now();
      const model = await loadEncoder(gpu, checkpoint);
      const loaded = performance.now();
      rows = await model.embed(ids);
      const [load, first] = [loaded - began, performance.now() - loaded].map(Math.round);
      phases = `load ${load} ms, first embedding ${first} ms, ${gpu.stats().pipelinesCreated} pipelines`;
    },
    output: () => flatten(rows),
    profile: () => Promise.resolve(phases),
  };
}

/** After the first run, the prompt is in the cache. */
function decode({ gpu, model }: Chat, { ids, steps }: DecodeJob): Trial {
  let values: number[];
  async function generate(maxTokens: number): Promise<void> {
    values = [];
    for await (const token of model.generate(ids, { maxTokens })) values.push(token);
  }
  return {
    async run(count) {
      for (let i = 0; i < count; i++) await generate(steps);
    },
    output: () => ({ values }),
    profile: () => profile(gpu, () => generate(1)),
  };
}

function converse({ gpu, model, neededBytes, loadedBytes }: Chat, { ids, steps }: DecodeJob): Trial {
  const values: number[] = [];
  let heldBytes = loadedBytes;
  return {
    async run() {
      for await (const token of model.generate(ids, { maxTokens: steps, topK: 40, seed: 1 })) {
        values.push(token);
        heldBytes = Math.max(heldBytes, held(gpu));
      }
    },
    output: () => ({ values, memory: { neededBytes, heldBytes, peakBytes: gpu.stats().peakBytes } }),
  };
}
