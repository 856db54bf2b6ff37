// Ranks lines of text by how near their meaning is to a query's.
import type { Job } from "../files.js";
import type { Embedder } from "./embedder.js";

export interface Match {
  line: string;
  /** The cosine of the two embeddings, from -1 to 1. */
  score: number;
}

/** The lines of a text, without the blank ones. */
export const linesOf = (text: string) =>
  text
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean);

export class Search {
  readonly #embedder: Embedder;
  /** The last search's embeddings, so that a new query over the same lines embeds only itself. */
  #known = new Map<string, Float32Array>();
  readonly #cut = new Set<string>();

  constructor(embedder: Embedder) {
    this.#embedder = embedder;
  }

  /** Each distinct line, the best first. */
  async rank(query: string, lines: readonly string[], job: Job = {}): Promise<Match[]> {
    const texts = [...new Set([query, ...lines])];
    const missing = texts.filter((text) => !this.#known.has(text));
    const vectors = await this.#embedder.embed(missing, job, (text) => this.#cut.add(text));
    missing.forEach((text, index) => this.#known.set(text, vectors[index]));
    const known = (this.#known = new Map(texts.map((text) => [text, this.#known.get(text)!])));

    const wanted = known.get(query)!;
    const score = (line: string) =>
      known.get(line)!.reduce((sum, value, index) => sum + value * wanted[index], 0);
    return [...new Set(lines)]
      .map((line) => ({ line, score: score(line) }))
      .sort((a, b) => b.score - a.score);
  }

  /** Whether a query or a line of a search was too long, so that only its start counted. */
  wasCut(text: string): boolean {
    return this.#cut.has(text);
  }

  dispose(): void {
    this.#embedder.dispose();
  }
}
