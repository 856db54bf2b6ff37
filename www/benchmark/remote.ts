// Starts a worker for one contender, and speaks to its session.
import type { Remote, Reply } from "../../bench/harness/remote.js";
import type { Session } from "../../bench/timebox/types.js";

const PATIENCE_MS = 120_000;

/** Once `signal` aborts, every call fails. */
export function startWorker(signal: AbortSignal): Remote<Session> {
  const worker = new Worker(new URL("./worker.ts", import.meta.url));

  function ask(method: string, args: unknown[]): Promise<unknown> {
    return new Promise((resolve, reject) => {
      const fail = (why: string) => reject(new Error(why));
      const stop = AbortSignal.any([signal, AbortSignal.timeout(PATIENCE_MS)]);
      if (stop.aborted) return fail("Stopped.");
      stop.onabort = () => fail(`No answer in ${PATIENCE_MS / 1000} s.`);
      worker.onerror = ({ message }) => fail(message || "Its worker did not start.");
      worker.onmessage = ({ data: { value, error } }: MessageEvent<Reply>) => {
        stop.onabort = null;
        if (error === undefined) resolve(value);
        else fail(error);
      };
      worker.postMessage({ method, args });
    });
  }

  return {
    call: (method, ...args) => ask(method, args) as never,
    close: () => Promise.resolve(worker.terminate()),
  };
}
