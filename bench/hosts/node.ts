// Starts a Node process for one contender, and speaks to its session.
import { fork } from "node:child_process";
import type { Entry, RemoteSession } from "../types.js";

const PATIENCE_MS = 120_000;

export function nodeSession(script: string, dawnFlags: string[], env?: NodeJS.ProcessEnv): RemoteSession {
  const child = fork(script, dawnFlags, {
    env,
    execArgv: ["--expose-gc"],
    stdio: ["ignore", 2, "pipe", "ipc"],
  });
  let log = "";
  child.stderr!.on("data", (chunk: Buffer) => (log = (log + chunk.toString()).slice(-4000)));
  const ended = new Promise<string>((resolve) => {
    child.on("close", (status, signal) => resolve(`ended with ${signal ?? `status ${status}`}\n${log}`));
  });

  const ask = <Reply>(request: Entry | "sample") =>
    new Promise<Reply>((resolve, reject) => {
      const watchdog = setTimeout(() => {
        log += `\nNo answer in ${PATIENCE_MS / 1000} s.`;
        child.kill("SIGKILL");
      }, PATIENCE_MS).unref();
      child.once("message", ({ reply }: { reply: Reply }) => {
        clearTimeout(watchdog);
        resolve(reply);
      });
      void ended.then((how) => reject(new Error(how)));
      // Sending fails only once the process has gone, and `ended` says why it went.
      child.send(request, () => {});
    });

  return {
    start: ask,
    sample: () => ask("sample"),
    async close() {
      child.kill();
      await ended;
    },
  };
}
