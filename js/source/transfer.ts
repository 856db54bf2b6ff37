// What the files of one load share: the user's headers and `fetch`, progress, its pace, and the ways in which it ends
// early.

import { describeValue } from "../../pkg/sluice.js";
import type { WebGpuContext } from "../context.js";
import { makeError, type SluiceErrorCode } from "../error.js";
import type { LoadOptions } from "../types.js";
import { explain, withoutSecrets } from "./secrets.js";

/** What the files beside a `Request` take over from it. Its method, body and integrity are its alone. */
const INHERITED = ["cache", "credentials", "mode", "redirect", "referrerPolicy"] as const;

/**
 * The browser keeps a copy of each write until the GPU has it, so a source that is faster than the GPU is held back
 * to two stretches of this many bytes.
 */
const STRETCH_BYTES = 32 << 20;

/** @internal */
export function refuse(message: string, code: SluiceErrorCode = "invalid-argument"): never {
  throw makeError(code, message);
}

/** Kinds are told apart by what they can do, which holds across realms. @internal */
export const isResponse = (value: unknown): value is Response => typeof (value as Response)?.ok === "boolean";

/** @internal */
export const isRequest = (value: unknown): value is Request =>
  typeof (value as Request)?.method === "string" && typeof (value as Request).url === "string";

/** A plain object, which a user's `fetch` can spread. */
function headersOf(init: HeadersInit | undefined): Record<string, string> {
  try {
    return Object.fromEntries(new Headers(init));
  } catch {
    // What is thrown quotes the value, which is likely a token.
    refuse("headers must map names to values, each one line of Latin-1 text.");
  }
}

/** @internal */
export class Transfer {
  readonly signal: AbortSignal | undefined;
  /** Each ends a wait. Racing every read against one long-lived promise instead would keep every chunk alive. */
  readonly stops = new Set<() => void>();
  #isOver = false;
  #loaded = 0;
  #stretch = 0;
  /** Settles when the GPU has the last full stretch. */
  #behind: Promise<void> | undefined;
  readonly #gpu: WebGpuContext;
  readonly #epoch: number;
  readonly #onProgress: LoadOptions["onProgress"];
  readonly #fetch: LoadOptions["fetch"];
  /** What goes with a request to the source's own origin. */
  readonly #trusted: RequestInit;

  constructor(source: unknown, options: LoadOptions | undefined, gpu: WebGpuContext) {
    [this.#gpu, this.#epoch] = [gpu, gpu.epoch];
    this.#onProgress = options?.onProgress?.bind(undefined);
    const request = isRequest(source) ? source : undefined;
    const [given, own] = [options?.signal ?? undefined, request?.signal];
    this.signal = given && own ? AbortSignal.any([given, own]) : (given ?? own);
    this.#fetch = options?.fetch;
    this.#trusted = {
      headers: { ...headersOf(request?.headers), ...headersOf(options?.headers) },
      ...Object.fromEntries(
        INHERITED.flatMap((key) => (request?.[key] === undefined ? [] : [[key, request[key]]])),
      ),
    };
    this.signal?.addEventListener("abort", this.end);
    // The device's promise must not keep a load that is over alive.
    const watching = new Set([this]);
    this.stops.add(() => watching.clear());
    endOnLoss(gpu.device, watching);
  }

  /** Cancels all that is still open. */
  readonly end = (): void => {
    this.#isOver = true;
    this.signal?.removeEventListener("abort", this.end);
    this.stops.forEach((stop) => stop());
  };

  /** Throws if it has been aborted, or has ended with its device. */
  check(): void {
    if (this.signal?.aborted) throw this.signal.reason;
    const { core } = this.#gpu.$home;
    // It says why the context cannot be used.
    if (!core.isUsable()) core.checkLoad("", undefined);
    if (this.#isOver || core.epoch() !== this.#epoch)
      refuse("the device was lost during a load.", "device-lost");
  }

  report(bytesLeft: number): void {
    this.#onProgress?.(this.#loaded, this.#loaded + bytesLeft);
    this.check();
  }

  /** Counts `bytes` that are loaded, and waits if their `cost` puts the GPU too far behind. */
  async advance(bytes: number, cost: number): Promise<void> {
    this.#loaded += bytes;
    if ((this.#stretch += cost) < STRETCH_BYTES) return;
    const earlier = this.#behind;
    [this.#stretch, this.#behind] = [0, this.#gpu.$home.core.drain().catch(() => {})];
    await earlier;
  }

  /** The answer, of any status. The user's headers and settings go with the request only if it is `trusted`. */
  async ask(input: string | Request, trusted: boolean): Promise<Response> {
    const { signal } = this;
    const init = { ...(signal && { signal }), ...(trusted && structuredClone(this.#trusted)) };
    let [stop, response]: [() => void, unknown] = [() => {}, undefined];
    try {
      // A user's `fetch` may ignore the signal.
      response = await new Promise((resolve, reject) => {
        this.stops.add((stop = reject));
        Promise.resolve((this.#fetch ?? fetch)(input, init)).then(resolve, reject);
      });
    } catch (error) {
      this.check();
      // A browser tells a page no more than that it failed.
      const isBare = (error as Error)?.name === "TypeError" && (error as Error).cause === undefined;
      const hint = isBare ? " Check that the server is up, and allows this origin (CORS)." : "";
      refuse(`the request failed: ${explain(error)}.${hint}`);
    } finally {
      this.stops.delete(stop);
    }
    if (isResponse(response)) return response;
    refuse(`fetch must give a Response, not ${withoutSecrets(describeValue(response))}.`);
  }
}

function endOnLoss(device: GPUDevice, transfers: Set<Transfer>): void {
  void device.lost.then(() => transfers.forEach(({ end }) => end()));
}
