// The language model as users hold it: checks their arguments, and joins the tokenizer to the engine.

import type { SluiceError, Tensor, WebGpuContext } from "../index.js";
import { type Checkpoint, END_NAMES, type Tensors } from "./architecture.js";
import { fail, isList, refuseSurplus, shown } from "./checks.js";
import { Decoder } from "./decoder.js";
import { Engine } from "./engine.js";
import { readSampling } from "./sampling.js";
import { Stops } from "./stops.js";
import { promptWriter } from "./template.js";
import { checkFit, Tokenizer } from "./tokenizer.js";
import type { LanguageModel, Message, Sampling } from "./types.js";
import { arrange } from "./weights.js";

/** Each token with the text that it releases, and at the end any text that was still held back. */
type Stream = AsyncGenerator<[string, number?]>;

async function* textsOf(stream: Stream) {
  for await (const [text] of stream) yield text;
}

async function* idsOf(stream: Stream) {
  for await (const [, id] of stream) if (id !== undefined) yield id;
}

/** It takes over the tensors, and adds to them those that it makes. */
export function buildModel(
  gpu: WebGpuContext,
  checkpoint: Checkpoint,
  tensors: Tensors,
  context: number,
): LanguageModel {
  const own = (tensor: Tensor) => (tensors.set(`made ${tensors.size}`, tensor), tensor);
  const weights = arrange(checkpoint, tensors, own);
  const decoder = new Decoder(gpu, checkpoint.architecture, weights, context, own);
  const engine = new Engine(gpu, decoder, own);
  // The GPU process compiles while the tokenizer is built. The first run meets any fault again, and reports it.
  engine.prepare().catch(() => {});

  const { vocabulary } = checkpoint;
  const tokenizer = new Tokenizer(vocabulary);
  checkFit(vocabulary.description, decoder.vocabulary);
  const writePrompt = promptWriter(checkpoint.chat, tokenizer);
  const named = vocabulary.description.added_tokens.filter(({ content }) => END_NAMES.test(content));
  const ends = new Set([...vocabulary.ends, ...named.map(({ id }) => id)]);

  function readIds(call: string, ids: unknown): number[] {
    if (!isList(ids)) fail("invalid-argument", `${call}() takes an array of token ids, not ${shown(ids)}.`);
    return Array.from(ids, (id) => {
      if (typeof id === "number" && Number.isInteger(id) && id >= 0 && id < decoder.vocabulary) return id;
      const code = Number.isInteger(id) ? "out-of-range" : "invalid-argument";
      return fail(
        code,
        `${call}(): a token id is a whole number from 0 to ${decoder.vocabulary - 1}, not ${shown(id)}.`,
      );
    });
  }

  function readPrompt(call: string, given: unknown): number[] {
    const ids = readIds(call, given);
    if (ids.length === 0) fail("invalid-argument", `${call}() needs at least one token.`);
    if (ids.length > context) {
      const remedy = "Shorten it, or load the model with a larger `context`.";
      fail("limit", `The prompt has ${ids.length} tokens, and the context holds ${context}. ${remedy}`);
    }
    return ids;
  }

  /** Reads its arguments at the call, so that the caller may change them before the first token. */
  function start(call: string, ids: unknown, given: Sampling, textOf: (id: number) => string): Stream {
    const sampling = readSampling(call, given);
    const tokens = engine.generate(readPrompt(call, ids), sampling);
    return untilEnd(tokens, textOf, new Stops(sampling.stop));
  }

  async function* untilEnd(
    tokens: AsyncGenerator<number>,
    textOf: (id: number) => string,
    stops: Stops,
  ): Stream {
    let limit: SluiceError | undefined;
    try {
      for await (const id of tokens) {
        if (ends.has(id)) break;
        yield [stops.pass(textOf(id)), id];
        if (stops.found) return;
      }
    } catch (error) {
      limit = error as SluiceError | undefined;
      if (limit?.code !== "limit") throw error;
    }
    // A character that the last token leaves unfinished is left out.
    const rest = stops.pass("", true);
    if (rest) yield [rest];
    if (limit) throw limit;
  }

  function dispose(): void {
    engine.dispose();
    for (const tensor of tensors.values()) tensor.dispose();
  }

  const model = {
    context,
    chat(messages: readonly Message[], sampling: Sampling = {}, ...surplus: unknown[]) {
      refuseSurplus("chat", 2, surplus);
      return textsOf(start("chat", writePrompt(messages), sampling, tokenizer.reader()));
    },
    generate(ids: ArrayLike<number>, sampling: Sampling = {}, ...surplus: unknown[]) {
      refuseSurplus("generate", 2, surplus);
      return idsOf(start("generate", ids, sampling, tokenizer.reader(true)));
    },
    encode(text: string | readonly Message[], ...surplus: unknown[]) {
      refuseSurplus("encode", 1, surplus);
      if (typeof text === "string") return tokenizer.encode(text);
      if (Array.isArray(text)) return writePrompt(text);
      fail("invalid-argument", `encode() takes a string or an array of messages, not ${shown(text)}.`);
    },
    decode(ids: ArrayLike<number>, ...surplus: unknown[]) {
      refuseSurplus("decode", 1, surplus);
      return tokenizer.decode(readIds("decode", ids));
    },
    async logits(ids: ArrayLike<number>, ...surplus: unknown[]) {
      refuseSurplus("logits", 1, surplus);
      return engine.logits(readPrompt("logits", ids));
    },
    dispose,
    toString: () => `LanguageModel ${checkpoint.architecture.family}, context ${context}`,
    [Symbol.dispose ?? Symbol.for("Symbol.dispose")]: dispose,
  };
  return model;
}
