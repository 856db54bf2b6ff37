// Checks of what users pass, and of the settings in a model's files.

import { SluiceError, type SluiceErrorCode } from "../index.js";

export function fail(code: SluiceErrorCode, message: string): never {
  throw new SluiceError(code, message);
}

/** A value as a message shows it. */
export function shown(value: unknown): string {
  if (typeof value === "string") return JSON.stringify(value.slice(0, 80));
  if (typeof value === "function") return "a function";
  return isObject(value) ? (Array.isArray(value) ? "an array" : "an object") : String(value);
}

export const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null;

export const isList = (value: unknown): value is ArrayLike<unknown> =>
  Array.isArray(value) || (ArrayBuffer.isView(value) && "length" in value);

export const messageOf = (error: unknown) => (error instanceof Error ? error.message : String(error));

/** What a value must be, in words and as a test. */
export type Rule = readonly [words: string, holds: (value: unknown) => boolean];

export const numberRule = (words: string, holds: (value: number) => boolean): Rule => [
  words,
  (value) => typeof value === "number" && holds(value),
];
export const COUNT = numberRule(
  "a whole number of 1 or more",
  (value) => Number.isInteger(value) && value > 0,
);
export const POSITIVE = numberRule("a number above 0", (value) => value > 0 && value < Infinity);
export const SIGNAL: Rule = ["an AbortSignal", (value) => value instanceof AbortSignal];

/** A checked copy, with those that are inherited too. */
export function readOptions<Options>(call: string, options: Options, rules: Record<string, Rule>): Options {
  if (!isObject(options) || {}.toString.call(options) !== "[object Object]")
    fail("invalid-argument", `${call}() takes an object of options, not ${shown(options)}.`);
  const entries = Object.keys({ ...options, ...rules }).map((name) => [name, options[name]] as const);
  for (const [name, value] of entries) {
    if (!Object.hasOwn(rules, name))
      fail("invalid-argument", `${call}() has no option "${name}". It has ${Object.keys(rules).join(", ")}.`);
    const [words, holds] = rules[name];
    if (value === undefined || holds(value)) continue;
    // Headers are likely to hold a token.
    fail(
      "invalid-argument",
      `${call}(): ${name} must be ${words}${name === "headers" ? "" : `, not ${shown(value)}`}.`,
    );
  }
  return Object.fromEntries(entries) as Options;
}

export function refuseSurplus(call: string, most: number, surplus: unknown[]): void {
  if (surplus.some((value) => value !== undefined))
    fail("invalid-argument", `${call}() got ${most + surplus.length} arguments, and takes at most ${most}.`);
}

/** Reads the settings of a file. One that is missing takes its `fallback`, and with none is a `format` error. */
export class Settings {
  constructor(
    readonly file: string,
    readonly find: (key: string) => unknown,
  ) {}

  static of(file: string, values: unknown): Settings {
    return new Settings(file, (key) => (isObject(values) ? (values[key] ?? undefined) : undefined));
  }

  count(key: string, fallback?: number): number {
    return this.#read(key, COUNT, fallback);
  }

  positive(key: string, fallback?: number): number {
    return this.#read(key, POSITIVE, fallback);
  }

  text(key: string, fallback?: string): string {
    return this.#read(key, ["a string", (value) => typeof value === "string"], fallback);
  }

  list<Item>(key: string, type: "string" | "number", fallback?: Item[]): Item[] {
    const holds = (value: unknown) =>
      isList(value) && Array.from(value).every((item) => typeof item === type);
    return Array.from(this.#read<ArrayLike<Item>>(key, [`a list of ${type}s`, holds], fallback));
  }

  /** The setting, if it is one of `known`. Any other is refused by its name. */
  choice<Name extends string>(key: string, known: readonly Name[], fallback?: Name): Name {
    const name = this.text(key, fallback) as Name;
    if (known.includes(name)) return name;
    fail("unsupported", `${this.file}: ${key} is ${shown(name)}. Supported are ${known.join(", ")}.`);
  }

  /** Refuses a model whose setting is there, and is not `plain`. */
  require(key: string, plain: unknown): void {
    const value = this.find(key) ?? plain;
    if (value !== plain)
      fail("unsupported", `${this.file}: ${key} is ${shown(value)}, and only ${shown(plain)} is supported.`);
  }

  #read<Value>(key: string, [words, holds]: Rule, fallback?: Value): Value {
    const value = this.find(key) ?? fallback;
    if (value === undefined) fail("format", `${this.file} has no ${key}.`);
    if (!holds(value)) fail("format", `${this.file}: ${key} must be ${words}, not ${shown(value)}.`);
    return value as Value;
  }
}
