// A URL, a path, a request, a response, a blob, a stream or bytes, as one run of chunks. What they mean is the
// business of src/formats/.

import { bytesToLoad, describeValue } from "../../pkg/sluice.js";
import type { WebGpuContext } from "../context.js";
import { isFresh, makeError, type SluiceError } from "../error.js";
import { openFile } from "../platform.js";
import type { LoadOptions } from "../types.js";
import { isFile, neighbours, parseUrl, shareOrigin } from "./address.js";
import { explain, withoutSecrets } from "./secrets.js";
import { isRequest, isResponse, refuse, Transfer } from "./transfer.js";

/** Enough of a file to tell its kind, as in src/formats/kind.rs. @internal */
export const TELLING_BYTES = 512;
/** A larger chunk is taken in pieces, between which a load can report progress, wait or be aborted. */
const PIECE_BYTES = 8 << 20;

const NOTHING: Uint8Array = new Uint8Array(0);

/** Takes hold of `value` at once, and cancels whatever `read` leaves open. @internal */
export async function reading<T>(
  gpu: WebGpuContext,
  call: string,
  value: unknown,
  options: LoadOptions | undefined,
  read: (source: Source) => Promise<T>,
): Promise<T> {
  gpu.$home.core.checkLoad(call, options);
  const transfer = new Transfer(value, options, gpu);
  try {
    return await read(new Source(value, transfer));
  } finally {
    transfer.end();
  }
}

const unreadable = (error: unknown): never => refuse(`the file cannot be read: ${explain(error)}.`);

/** @internal */
export class Source {
  /** For errors. Empty if it has none. */
  name = "";
  /** Its size in bytes, where that is certain once it is open. */
  size: number | undefined;
  /** The URL, path or request that has yet to be asked for. */
  #unopened: string | Request | undefined;
  /** Where it was asked for, and where it was found in the end. */
  #asked: URL | undefined;
  #found: URL | undefined;
  #reader: ReadableStreamDefaultReader<unknown> | undefined;
  /** What `head` has gathered, and what is left of the latest chunk. */
  #head = NOTHING;
  #rest = NOTHING;

  constructor(
    value: unknown,
    readonly transfer: Transfer,
  ) {
    const [bytes, given] = [bytesToLoad(value, false), Object(value) as URL & Blob & ReadableStream];
    const text = typeof value === "string" ? value : isRequest(value) ? value.url : given.href;
    if (bytes) {
      [this.#rest, this.size] = [bytes, bytes.length];
    } else if (typeof text === "string") {
      const url = parseUrl(text);
      // It is not quoted, as there is no telling which part is secret.
      if (!url && text.includes("://")) refuse("source is not a valid URL.");
      this.#place(url, text);
      this.#unopened = isRequest(value) ? value : (url?.href ?? text);
    } else if (isResponse(value)) {
      if (value.url) this.#place(parseUrl(value.url), "");
      this.blaming(() => this.#readResponse(value, true));
    } else if (typeof given.getReader === "function") {
      this.#readStream(given);
    } else if (typeof given.stream === "function") {
      this.size = given.size;
      this.#readStream(given.stream());
    } else {
      const kinds = "a URL, a path, a Request, a Response, a Blob, a ReadableStream or bytes";
      refuse(`source must be ${kinds}, not ${describeValue(value)}.`);
    }
  }

  #place(url: URL | undefined, path: string): void {
    this.#asked = url;
    this.name = url?.protocol === "data:" ? "" : withoutSecrets(url?.href ?? path);
  }

  /** The last part of its URL or path, as a URL spells it. */
  get fileName(): string {
    return this.#asked?.pathname.split("/").pop() ?? "";
  }

  /** Has an error of ours say which file it is about. A user's callback keeps its own. */
  #blame(error: unknown): unknown {
    if (isFresh(error)) error.message = `cannot load ${this.name || "the file"}: ${error.message}`;
    return error;
  }

  blaming<T>(body: () => T): T {
    try {
      return body();
    } catch (error) {
      this.transfer.check();
      throw this.#blame(error);
    }
  }

  /** Gives false if what came is a web page. */
  async #open(trusted: boolean): Promise<boolean> {
    const input = this.#unopened!;
    this.#unopened = undefined;
    try {
      const isLocal = !this.#asked || isFile(this.#asked);
      const file = isLocal && (await openFile(isRequest(input) ? input.url : input).catch(unreadable));
      if (file) {
        [this.#asked, this.size] = [new URL(file.url), file.size];
        this.#readStream(file.stream());
        return true;
      }
      const response = await this.transfer.ask(input, trusted);
      this.#readResponse(response, trusted);
      return !response.headers?.get("content-type")?.startsWith("text/html");
    } catch (error) {
      this.transfer.check();
      throw this.#blame(error);
    }
  }

  /**
   * Opens the file `name`, which this one refers to. A hub redirects each file to an address of its own, so it is
   * sought where this one was asked for. But a link may redirect only this one, so it is then sought where this one
   * was found.
   */
  async beside(name: string): Promise<Source> {
    const places = [...neighbours(this.#asked, name), ...neighbours(this.#found, name)];
    const failures = new Map<string, SluiceError>();
    let page: Source | undefined;
    for (const href of new Set(places.map(String))) {
      const source = new Source(href, this.transfer);
      try {
        // The user chose who gets the headers. A file must not be able to send them elsewhere.
        if (await source.#open(!!this.#asked && shareOrigin(this.#asked, new URL(href)))) return source;
        // Many sites answer any path with a page. But it may be the file, with the wrong type.
        page ??= source;
      } catch (error) {
        this.transfer.check();
        if (!failures.has(source.name)) failures.set(source.name, error as SluiceError);
      }
    }
    if (page) return page;
    const errors = [...failures.values()];
    if (errors.length) refuse(errors.map(({ message }) => message).join(" And "), errors[0].code);
    refuse(
      `cannot load ${this.name || "the file"}: it names the file "${withoutSecrets(name)}", which cannot be ` +
        "found from there. Load it by its URL or path, with that file beside it.",
      "format",
    );
  }

  #readResponse(response: Response, trusted: boolean): void {
    const { body, headers, status } = response;
    if (response.bodyUsed) refuse("the response's body has been read already.", "invalid-state");
    if (body) this.#readStream(body);
    if (!response.ok) {
      const hint = trusted
        ? " It may need a token, or another one, in `headers`."
        : " It is of another origin than the source, so it gets no `headers`: add them in `fetch`.";
      refuse(
        `the server answered with HTTP status ${status}.${status === 401 || status === 403 ? hint : ""}`,
      );
    }
    this.#found = response.url ? parseUrl(response.url) : undefined;
    // Content-Length counts compressed bytes. Another origin hides whether they are, and a response made in
    // JavaScript may carry the headers of another.
    const length =
      response.type === "basic" && !headers.has("content-encoding") && headers.get("content-length");
    if (length && /^\d+$/.test(length)) this.size = Number(length);
  }

  #readStream(stream: ReadableStream): void {
    try {
      this.#reader = stream.getReader();
    } catch (error) {
      refuse(`the stream cannot be read: ${explain(error)}.`, "invalid-state");
    }
    this.transfer.stops.add(this.close);
  }

  /** Cancels what is left of its stream. */
  readonly close = (): void => {
    const reader = this.#reader;
    this.#reader = undefined;
    this.transfer.stops.delete(this.close);
    reader?.cancel(this.transfer.signal?.reason).catch(() => {});
    reader?.releaseLock();
  };

  /**
   * Hands `take` each chunk of at most `room()` bytes, from the file's first whatever `head` has seen, and then no
   * chunk. It gives what that cost the GPU. Progress expects `size` bytes, and `later` ones in other files.
   */
  async pour(
    take: (chunk?: Uint8Array) => number,
    size: number,
    later: number,
    room: () => number,
  ): Promise<void> {
    for (let position = 0; ;) {
      this.transfer.report(Math.max(size - position, 0) + later);
      const most = Math.min(room(), PIECE_BYTES);
      const chunk = most > 0 ? await this.#next(most) : undefined;
      const length = chunk?.length ?? 0;
      await this.transfer.advance(
        length,
        this.blaming(() => take(chunk)),
      );
      if (!chunk) return this.close();
      position += length;
    }
  }

  async #next(most: number): Promise<Uint8Array | undefined> {
    const head = this.#head;
    if (head.length === 0) return this.#pull(most);
    this.#head = most < head.length ? head.subarray(most) : NOTHING;
    return head.subarray(0, most);
  }

  async #pull(most: number): Promise<Uint8Array | undefined> {
    this.transfer.check();
    if (this.#unopened !== undefined) await this.#open(true);
    // A view that has been detached meanwhile looks empty, and is refused.
    if (this.#rest !== NOTHING && this.#rest.length === 0) bytesToLoad(this.#rest, true);
    while (this.#rest.length === 0) {
      this.transfer.check();
      if (!this.#reader) return undefined;
      const { done, value } = await this.#reader.read().catch((error: unknown) => this.#broken(error));
      if (done) this.close();
      else this.#rest = bytesToLoad(value, true)!;
    }
    const rest = this.#rest;
    this.#rest = most < rest.length ? rest.subarray(most) : NOTHING;
    return rest.subarray(0, most);
  }

  /** A network failure is a `TypeError`. Anything else, unless it is of a file, is the user's own, and passes. */
  #broken(error: unknown): never {
    this.transfer.check();
    const isLocal = this.#asked && isFile(this.#asked);
    if (!isLocal && !(this.#asked && (error as Error)?.name === "TypeError")) throw error;
    const [code, what] = isLocal
      ? (["invalid-argument", "the file cannot be read"] as const)
      : (["format", "truncated: the download broke off"] as const);
    throw this.#blame(makeError(code, `${what}: ${explain(error)}.`));
  }

  /**
   * The first `size` bytes, or all of a shorter file, in an unshared array. It is for before `pour`. Each call
   * copies them, so a caller that asks again should double the size.
   */
  async head(size: number): Promise<Uint8Array> {
    let room = this.#head;
    while (this.#head.length < size) {
      const filled = this.#head.length;
      const piece = await this.#pull(size - filled);
      if (!piece) break;
      const reached = filled + piece.length;
      // Room grows with what has come, and not with what a header promises.
      if (reached > room.length) (room = new Uint8Array(Math.min(size, 2 * reached))).set(this.#head);
      room.set(piece, filled);
      this.#head = room.subarray(0, reached);
    }
    return this.#head.subarray(0, size);
  }
}
