// Starts a Node process for one contender, and speaks to its session.
import { fork } from "node:child_process";
import type { RemoteSession, Session } from "../types.js";
import type { Reply, Request } from "./serve.js";

const EXIT_MS = 2000;

type Methods<T> = Record<keyof T, (...args: never[]) => Promise<unknown>>;

export interface Remote<T extends Methods<T>> {
  call<Name extends keyof T & string>(method: Name, ...args: Parameters<T[Name]>): ReturnType<T[Name]>;
  close(): Promise<void>;
}

/** `script` is beside this bundle. A process that leaves a call unanswered for `patienceMs` is killed. */
export function nodeProcess<T extends Methods<T>>(
  script: string,
  dawnFlags: string[],
  env: NodeJS.ProcessEnv | undefined,
  patienceMs: number,
): Remote<T> {
  const child = fork(new URL(script, import.meta.url), dawnFlags, {
    env,
    execArgv: ["--expose-gc"],
    stdio: ["ignore", 2, "pipe", "ipc"],
  });
  let log = "";
  child.stderr!.on("data", (chunk: Buffer) => (log = (log + chunk.toString()).slice(-2000)));
  const ended = new Promise<string>((resolve) => {
    child.on("close", (status, signal) => resolve(`ended with ${signal ?? `status ${status}`}\n${log}`));
  });

  const ask = (request: Request) =>
    new Promise((resolve, reject) => {
      const watchdog = setTimeout(() => {
        log += `\nNo answer in ${patienceMs / 1000} s.`;
        child.kill("SIGKILL");
      }, patienceMs).unref();
      child.once("message", ({ value, error }: Reply) => {
        clearTimeout(watchdog);
        if (error === undefined) resolve(value);
        else reject(new Error(`${error}\n${log}`.trim()));
      });
      void ended.then((how) => reject(new Error(how)));
      // Sending fails only once the process has gone, and `ended` says why it went.
      child.send(request, () => {});
    });

  return {
    call: (method, ...args) => ask({ method, args }) as never,
    async close() {
      child.kill();
      setTimeout(() => child.kill("SIGKILL"), EXIT_MS).unref();
      await ended;
    },
  };
}

export function nodeSession(dawnFlags: string[], env?: NodeJS.ProcessEnv): RemoteSession {
  const remote = nodeProcess<Session>("node-child.js", dawnFlags, env, 120_000);
  return {
    start: (entry) => remote.call("start", entry),
    sample: () => remote.call("sample"),
    close: () => remote.close(),
  };
}
