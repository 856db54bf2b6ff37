// What the files of one load share: the user's headers and `fetch`, and the ways in which it ends early.

import { describeValue } from "../../pkg/sluice.js";
import { makeError, type SluiceErrorCode } from "../error.js";
import type { LoadOptions } from "../types.js";
import { explain, withoutSecrets } from "./secrets.js";

/** What the files beside a `Request` take over from it. Its method, body and integrity are its alone. */
const INHERITED = ["cache", "credentials", "mode", "redirect", "referrerPolicy"] as const;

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
  readonly #fetch: LoadOptions["fetch"];
  /** What goes with a request to the source's own origin. */
  readonly #trusted: RequestInit;

  constructor(source: unknown, options: LoadOptions | undefined, device: GPUDevice) {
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
    endOnLoss(device, watching);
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
    if (this.#isOver) refuse("the device was lost during a load.", "device-lost");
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
