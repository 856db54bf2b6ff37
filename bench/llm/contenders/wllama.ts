// wllama: llama.cpp in a page, on WebGPU. The times are its own, which leave out the messages to its worker.
import { Wllama } from "@wllama/wllama/esm/index.js";
import { type Open, promptOf } from "../types.js";

/** A token takes it tens of milliseconds, so it decodes fewer than the others, and fewer times. */
const [MOST_TOKENS, SAMPLES] = [24, 3];

/** The driver puts a file into the page's input. */
declare function chooseFile(path: string): Promise<void>;

/** As a visitor's own file, which stays on disk. Chromium would hold a fetched blob in memory, and only up to 2 GB. */
async function fromDisk(path: string): Promise<File> {
  await chooseFile(path);
  return document.querySelector("input")!.files![0];
}

export const open: Open = ({ software }) => {
  if (!("document" in globalThis)) throw new Error("It needs --chromium.");
  return Promise.resolve(async ({ kind, file, depth, tokens }) => {
    let log = "";
    const hear = (...words: unknown[]) => void (log += `${words.join(" ")}\n`);
    const logger = { debug: hear, log: hear, warn: hear, error: hear };
    const wllama = new Wllama({ default: "/wllama/wllama.wasm" }, { logger });
    try {
      const blob = await fromDisk(file);
      const batch = { n_batch: 512, n_ubatch: 512, n_parallel: 1 };
      await wllama.loadModel([blob], { n_ctx: depth + tokens + 8, n_gpu_layers: 99, ...batch });
      // Without shader-f16 it takes the CPU, and says no more.
      if (!software && !/offloaded [1-9]/.test(log)) throw new Error("It did not use the GPU.");
      const samplesMs: number[] = [];
      for (let round = 0; round <= SAMPLES; round++) {
        const [prompt, max_tokens] =
          kind === "prompt"
            ? [promptOf(tokens, round), 1]
            : [promptOf(depth, 0), Math.min(tokens, MOST_TOKENS)];
        const { timings } = await wllama.createCompletion({
          prompt,
          max_tokens,
          temperature: 0,
          ignore_eos: true,
        });
        const each = kind === "prompt" ? timings!.prompt_per_token_ms : timings!.predicted_per_token_ms;
        if (round > 0) samplesMs.push(each * tokens);
      }
      return { samplesMs };
    } finally {
      await wllama.exit();
    }
  });
};
