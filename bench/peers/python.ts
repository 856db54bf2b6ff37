// Runs a program in the host's Python, and calls it with a line of JSON each way.
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import serve from "./serve.py";

export type Ask = <T = number>(method: string, args?: object) => Promise<T>;

/** `program` defines a class `Bench`, whose methods are asked. Python ends when its input does, which is when this process ends. */
export function startPython(program: string): Ask {
  const python = spawn("python3", ["-c", serve, program]);
  let log = "";
  python.stderr.on("data", (chunk: Buffer) => (log += chunk.toString()));
  python.on("error", (error) => (log += error.message));
  // Writing fails only once Python has gone, and its log says why it went.
  python.stdin.on("error", () => {});
  const ended = new Promise((resolve) => python.on("close", resolve));
  const lines = createInterface(python.stdout)[Symbol.asyncIterator]();
  return async <T>(method: string, args = {}) => {
    python.stdin.write(`${JSON.stringify([method, args])}\n`);
    const line = await lines.next();
    if (line.done) {
      await ended;
      throw new Error(log.trim().split("\n").at(-1));
    }
    const { value, error } = JSON.parse(line.value) as { value: T; error?: string };
    if (error !== undefined) throw new Error(error);
    return value;
  };
}
