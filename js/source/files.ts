// Feeds safetensors and GGUF files to a `Load` of the wasm, which says what it needs next.

import { Load } from "../../pkg/sluice.js";
import type { WebGpuContext } from "../context.js";
import type { LoadOptions, LoadSource } from "../types.js";
import { withoutSecrets } from "./secrets.js";
import { reading, type Source, TELLING_BYTES } from "./source.js";
import { refuse } from "./transfer.js";

/** A file's metadata, and then its tensors. @internal */
export type Loaded = [Map<string, unknown>, ...[name: string, id: number, isPacked: boolean][]];

/** A `model.safetensors.index.json`. */
interface Index {
  weight_map: Record<string, string>;
  metadata?: { total_size?: unknown };
}

type Filter = (name: string) => boolean;

/** The user's filter is asked once for each name. */
function remembering(filter: Filter = () => true): Filter {
  const answers = new Map<string, boolean>();
  return (name) => {
    if (!answers.has(name)) {
      const answer = filter(name) as unknown as Promise<unknown> | undefined;
      if (typeof answer?.then === "function") {
        answer.then(undefined, () => {});
        refuse("filter returned a promise. It must be synchronous.");
      }
      answers.set(name, !!answer);
    }
    return answers.get(name)!;
  };
}

/**
 * Sends one file to the GPU, and gives the bytes of its tensors; or gives the index that it is. An index has
 * `promised` so many bytes of tensors in this file and those after it.
 */
async function feed(load: Load, file: Source, wants: Filter, promised: number): Promise<number | Index> {
  let opened: number | Index | [end: number, data: number, later: number] = TELLING_BYTES;
  while (typeof opened === "number") {
    const [head, asked]: [Uint8Array, number] = [await file.head(opened), opened];
    opened = file.blaming(() => load.open(head, asked, file.size, wants));
  }
  if (!Array.isArray(opened)) return opened;
  const [end, data, later] = opened;
  const take = (chunk?: Uint8Array) => load.take(chunk);
  await file.pour(take, end, later + Math.max(promised - data, 0), () => load.room());
  return data;
}

async function feedShards(load: Load, first: Source, index: Index, wants: Filter): Promise<void> {
  const wanted = Object.entries(index.weight_map).filter(([name]) => wants(name));
  const [shards, homes] = [new Set(wanted.map(([, shard]) => shard)), new Map<string, string>()];
  let [promised, left] = [index.metadata?.total_size as number, shards.size];
  if (!Number.isSafeInteger(promised)) promised = 0;
  for (const shard of shards) {
    const file = await first.beside(shard);
    const isHere = (name: string) => {
      if (!wants(name)) return false;
      if (homes.has(name)) refuse(`tensor "${name}" is in another shard too.`, "format");
      return !!homes.set(name, shard);
    };
    const data = await feed(load, file, isHere, --left && promised);
    promised -= file.blaming(() =>
      typeof data === "number" ? data : refuse("not safetensors, but JSON.", "format"),
    );
  }
  for (const [name, shard] of wanted.filter(([name, shard]) => homes.get(name) !== shard)) {
    const fault = `tensor "${name}" is not in ${withoutSecrets(shard)}`;
    first.blaming(() => refuse(`the index does not add up: ${fault}.`, "format"));
  }
}

/** @internal */
export function loadTensors(
  gpu: WebGpuContext,
  isGguf: boolean,
  source: LoadSource,
  options?: LoadOptions,
): Promise<Loaded> {
  return reading(gpu, isGguf ? "loadGguf()" : "loadSafetensors()", source, options, async (first) => {
    const [load, wants] = [new Load(gpu.$home.core, isGguf), remembering(options?.filter)];
    try {
      const index = await feed(load, first, wants, 0);
      if (typeof index !== "number") await feedShards(load, first, index, wants);
      for (let name; (name = first.blaming(() => load.nextFile(first.fileName)));) {
        await feed(load, await first.beside(name), wants, 0);
      }
      await gpu.$home.core.drain();
      first.transfer.check();
      return first.blaming(() => load.finish()) as Loaded;
    } finally {
      load.free();
    }
  });
}
