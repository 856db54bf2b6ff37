// Text in, embeddings out: MiniLM with its tokenizer, in batches of similar length.
import { Tokenizer } from "@huggingface/tokenizers";
import type { WebGpuContext } from "sluice-gpu";
import { type Files, hubFolder, type Job } from "../files.js";
import { loadModel, type Parts } from "../load.js";
import { checkWeights, MiniLm, type MiniLmConfig } from "./model.js";

export const MINILM = hubFolder("sentence-transformers/all-MiniLM-L6-v2");

/** Where sentence-transformers cuts a text for this model. */
export const MOST_TOKENS = 256;
/** These bound a batch's memory, and the wait for a stop. */
const BATCH = { rows: 32, tokens: 2048 };
/** A table may be padded with rows that have no token, but not with more than this share. */
const MOST_PADDING = 0.01;

export class Embedder {
  readonly #tokenizer: Tokenizer;
  readonly #model: MiniLm;

  static load(gpu: WebGpuContext, files: Files, job: Job = {}): Promise<Embedder> {
    const build = (parts: Parts<MiniLmConfig>) => new Embedder(gpu, parts);
    return loadModel(gpu, "bert", files, job, build, (config) => MiniLm.prepare(gpu, config));
  }

  private constructor(gpu: WebGpuContext, { config, tokenizer, tensors }: Parts<MiniLmConfig>) {
    checkWeights(config, tensors);
    this.#tokenizer = new Tokenizer(...tokenizer);
    const tokens = [...this.#tokenizer.get_vocab(true).values()].reduce(
      (most, id) => Math.max(most, id + 1),
      0,
    );
    const [rows] = tensors.get("embeddings.word_embeddings.weight")!.shape;
    if (tokens > rows || tokens < rows * (1 - MOST_PADDING))
      throw new Error(
        `tokenizer.json is another model's: it has ${tokens} tokens, and the weights have ${rows}.`,
      );
    this.#model = new MiniLm(gpu, config, tensors);
  }

  /** A text that is too long loses its end, but keeps the token that closes it. */
  encode(text: string, onCut?: (text: string) => void): number[] {
    const { ids } = this.#tokenizer.encode(text);
    if (ids.length > MOST_TOKENS) onCut?.(text);
    ids.splice(MOST_TOKENS - 1, ids.length - MOST_TOKENS);
    return ids;
  }

  /** One vector of length 1 for each text. `onCut` hears of each that is too long. */
  async embed(
    texts: readonly string[],
    { signal, onProgress }: Job = {},
    onCut?: (text: string) => void,
  ): Promise<Float32Array[]> {
    const order = [...texts.keys()].sort((a, b) => texts[a].length - texts[b].length);
    const vectors = new Array<Float32Array>(texts.length);
    let done = 0;
    for (const rows of this.#batches(
      order.map((index) => texts[index]),
      onCut,
    )) {
      onProgress?.("Embedding", done, texts.length, "lines");
      for (const vector of await this.#model.embed(rows)) vectors[order[done++]] = vector;
      signal?.throwIfAborted();
    }
    onProgress?.("Embedding", done, texts.length, "lines");
    return vectors;
  }

  dispose(): void {
    this.#model.dispose();
  }

  /** Tokenizes only as far as the next batch, so that a long list does not hold up a page. */
  *#batches(texts: string[], onCut?: (text: string) => void): Generator<number[][]> {
    const rows: number[][] = [];
    for (const text of texts) {
      const row = this.encode(text, onCut);
      const longest = Math.max(row.length, ...rows.map(({ length }) => length));
      if (rows.length === BATCH.rows || (rows.length + 1) * longest > BATCH.tokens) yield rows.splice(0);
      rows.push(row);
    }
    yield rows;
  }
}
