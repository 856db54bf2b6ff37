// Text to ids, by @huggingface/tokenizers, and ids back to bytes.

import { fail, messageOf } from "./checks.js";
import { Tokenizer as Library } from "./libraries.js";

/** As much of tokenizer.json as is looked at here. */
export interface Description {
  added_tokens: { id: number; content: string; special?: boolean; normalized?: boolean }[];
  normalizer: object | null;
  pre_tokenizer: Splitter | null;
  post_processor: object | null;
  model: { vocab?: object };
}

export interface Splitter {
  type: string;
  pretokenizers?: Splitter[];
  [setting: string]: unknown;
}

export interface Vocabulary {
  description: Description;
  /** Tokens have a character for each byte. Otherwise they are SentencePiece's text, or one byte by name. */
  byteLevel: boolean;
  /** Encoding puts a space before the text, and decoding takes it off. */
  spaced: boolean;
  /** What goes before every text, if the description does not add that itself. */
  start?: number;
  /** The ids that end a reply. */
  ends: number[];
}

export const GPT2 = String.raw`'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+`;

export const splitBy = (Regex: string): Splitter => ({
  type: "Split",
  pattern: { Regex },
  behavior: "Isolated",
  invert: false,
});

/** The byte that each character of a byte-level token stands for. Unprintable bytes have those from 256 on. */
function bytesOfCharacters(): Map<string, number> {
  let spare = 256;
  const isPrintable = (byte: number) => byte > 32 && (byte < 127 || byte > 160) && byte !== 173;
  const bytes = Array.from({ length: 256 }, (_, byte) => byte);
  return new Map(bytes.map((byte) => [String.fromCharCode(isPrintable(byte) ? byte : spare++), byte]));
}

/** Two of the library's splitters take JavaScript's digits and spaces, where the publishers' take Unicode's. */
function byUnicode(splitter: Splitter): Splitter {
  const { type, pretokenizers, individual_digits, use_regex, add_prefix_space } = splitter;
  if (type === "Digits") return splitBy(individual_digits ? "\\p{N}" : "\\p{N}+");
  if (type === "ByteLevel" && use_regex !== false && !add_prefix_space)
    return { type: "Sequence", pretokenizers: [splitBy(GPT2), { type, use_regex: false }] };
  return { ...splitter, pretokenizers: pretokenizers?.map(byUnicode) };
}

/** Inside a special token's name, this hides it until the text has been cut at those. No text has such characters. */
const VEIL = "\ufdd0\ufdef\ufdd0";

/** Some files do not call the tokens of a turn special, such as DeepSeek's `<｜User｜>`. */
const MARKER = /^<([|｜].+[|｜]|(start|end)_of_turn)>$/;

/** An embedding may be padded, and may lack a few added tokens. Any larger difference means another model's tokenizer. */
export function checkFit({ model, added_tokens }: Description, rows: number): void {
  const tokens = Object.keys(model.vocab ?? {});
  const [size, added] = [tokens.length, new Set(added_tokens.map(({ content }) => content))];
  if (
    tokens.filter((token) => !added.has(token)).length > rows ||
    size + added_tokens.length < 0.9 * rows - 128
  )
    fail("format", `The tokenizer has ${size} tokens, and the weights have ${rows}. It is another model's.`);
}

export class Tokenizer {
  readonly #library: Library;
  readonly #byteOf: Map<string, number> | undefined;
  readonly #spaced: boolean;
  readonly #start: number | undefined;
  readonly #added: Set<number>;
  readonly #specials: string[];
  readonly #utf8 = new TextEncoder();

  constructor({ description, byteLevel, spaced, start }: Vocabulary) {
    try {
      const { added_tokens: added, pre_tokenizer: splitter } = description;
      const unveil = { type: "Replace", pattern: { String: VEIL }, content: "" };
      const pretokenizers = splitter ? [unveil, byUnicode(splitter)] : [unveil];
      const changed = { ...description, pre_tokenizer: { type: "Sequence", pretokenizers }, decoder: null };
      this.#library = new Library(changed, {});
      this.#added = new Set(added.map(({ id }) => id));
      this.#specials = added
        .filter(({ special, content }) => special || MARKER.test(content))
        .map(({ content }) => content);
      const [[first], [bare]] = [true, false].map(
        (add_special_tokens) => this.#library.encode("a", { add_special_tokens }).ids,
      );
      this.#start = start ?? (first === bare ? undefined : first);
    } catch (error) {
      fail("format", `The model's tokenizer cannot be read: ${messageOf(error)}`);
    }
    this.#byteOf = byteLevel ? bytesOfCharacters() : undefined;
    this.#spaced = spaced;
  }

  idOf(token: string): number | undefined {
    return this.#library.token_to_id(token);
  }

  /** `text`, changed so that `encode` finds no special token in it. */
  plain(text: string): string {
    for (const name of this.#specials) {
      const [first] = name;
      // Twice, for a name that overlaps itself.
      const veiled = () => first + VEIL + name.slice(first.length);
      if (name.length > first?.length) text = text.replaceAll(name, veiled).replaceAll(name, veiled);
    }
    return text;
  }

  encode(text: string): number[] {
    const { ids } = this.#library.encode(text, { add_special_tokens: false });
    return this.#start === undefined || ids[0] === this.#start ? ids : [this.#start, ...ids];
  }

  decode(ids: number[]): string {
    const textOf = this.reader();
    const pieces = ids.slice(ids[0] === this.#start ? 1 : 0).map((id) => textOf(id));
    return pieces.join("") + textOf();
  }

  /**
   * A function that gives the whole characters which each next id adds, and with no id what is left over.
   * A text that `continues` another keeps its first space.
   */
  reader(continues = false): (id?: number) => string {
    const utf8 = new TextDecoder("utf-8", { ignoreBOM: true });
    let trims = this.#spaced && !continues;
    return (id) => {
      const text = id === undefined ? utf8.decode() : utf8.decode(this.#bytes(id), { stream: true });
      const trimmed = trims && text.startsWith(" ") ? text.slice(1) : text;
      trims &&= text === "";
      return trimmed;
    };
  }

  #bytes(id: number): Uint8Array {
    // An embedding is often padded with rows that have no token.
    const token = this.#library.id_to_token(id) ?? "";
    const byteOf = this.#byteOf;
    if (byteOf) {
      const bytes = Array.from(token, (character) => byteOf.get(character) ?? -1);
      return this.#added.has(id) || bytes.includes(-1) ? this.#utf8.encode(token) : Uint8Array.from(bytes);
    }
    const byte = /^<(0x[0-9A-F]{2})>$/.exec(token)?.[1];
    if (byte) return Uint8Array.of(Number(byte));
    return this.#utf8.encode(token.replaceAll("▁", " "));
  }
}
