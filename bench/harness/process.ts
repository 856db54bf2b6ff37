// Starts a Node process for one contender, and speaks to its session.
import { fork } from "node:child_process";
import { type Launch, type Methods, patienceFor, type Remote, type Reply, type Request } from "./remote.js";

const EXIT_MS = 2000;

/** Runs the suite's child.ts, bundled beside this file. */
export function nodeProcess<Session extends Methods<Session>>(launch: Launch): Remote<Session> {
  const { suite, dawnFlags, env } = launch;
  const child = fork(new URL(`${suite}-child.js`, import.meta.url), dawnFlags, {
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
      const limitMs = patienceFor(request, launch);
      const watchdog = setTimeout(() => {
        log += `\nNo answer in ${limitMs / 1000} s.`;
        child.kill("SIGKILL");
      }, limitMs).unref();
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
