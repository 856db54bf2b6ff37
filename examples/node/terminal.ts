// What the command lines share: a progress bar, plain output, and ending with a message.
import { type ContextOptions, WebGpuContext } from "sluice-gpu";
import type { Job } from "../files.js";
import { describeProgress } from "../progress.js";

const WIDTH = 24;

/** Runs `work` with a bar on stderr. A log, which cannot redraw a line, gets one at each quarter. */
export async function withProgress<T>(work: (job: Job) => Promise<T>): Promise<T> {
  const { stderr } = process;
  const erase = stderr.isTTY ? "\r\x1b[K" : "";
  const interrupt = new AbortController();
  const stop = () => interrupt.abort(new Error("Stopped."));
  let shown = "";
  const onProgress: Job["onProgress"] = (label, done, total, unit) => {
    const share = total > 0 ? done / total : 0;
    const bar = "#".repeat(Math.round(share * WIDTH)).padEnd(WIDTH, "-");
    const line = `${label} [${bar}] ${describeProgress(done, total, unit)}`;
    const state = stderr.isTTY ? line : `${label} ${Math.floor(share * 4)}`;
    if (state !== shown) stderr.write(erase ? erase + line : `${line}\n`);
    shown = state;
  };
  // Ctrl-C is caught so that a download can remove its unfinished file.
  process.once("SIGINT", stop);
  try {
    return await work({ onProgress, signal: interrupt.signal });
  } finally {
    process.off("SIGINT", stop);
    stderr.write(erase);
  }
}

/** Without the control characters, which a terminal would obey. */
export const plain = (text: string) => text.replace(/[^\P{Cc}\n\t]/gu, "");

export function report(error: unknown): void {
  console.error(plain(error instanceof Error ? error.message : String(error)));
}

/** Runs a command. `openGpu` is called only once the arguments are known to be good. */
export async function main(
  body: (openGpu: (options?: ContextOptions) => Promise<WebGpuContext>) => Promise<void>,
): Promise<void> {
  let gpu: WebGpuContext | undefined;
  try {
    await body(async (options) => (gpu = await WebGpuContext.create(options)));
  } catch (error) {
    report(error);
    process.exitCode = 1;
  } finally {
    gpu?.dispose();
  }
}
