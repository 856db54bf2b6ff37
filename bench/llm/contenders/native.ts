// Native llama.cpp, by its own `llama-bench` on PATH. The faster of its two kinds of attention counts.
import { median } from "../../harness/timing.js";
import { CHECKED, type Open, SAMPLES } from "../types.js";

export const open: Open = async ({ software }) => {
  const [{ execFileSync }, fs] = [await import("node:child_process"), await import("node:fs")];
  const run = (program: string, ...args: (string | number)[]) =>
    execFileSync(program, args.map(String), { encoding: "utf8", stdio: "pipe" });
  if (!/Vulkan\d/.test(run("llama-bench", "--list-devices")) && !software)
    throw new Error("It finds no Vulkan GPU.");

  return ({ kind, file, depth, tokens }) => {
    const work = kind === "prompt" ? ["-p", tokens, "-n", 0] : ["-p", 0, "-n", tokens, "-d", depth];
    const report = run("llama-bench", "-m", file, ...work, "-fa", "0,1", "-r", SAMPLES, "-o", "json");
    const ways = (JSON.parse(report) as { samples_ns: number[] }[]).map((way) =>
      way.samples_ns.map((ns) => ns / 1e6),
    );

    const folder = `${file}.logits`;
    const saving = ["--save-logits", "--logits-output-dir", folder];
    if (!fs.existsSync(folder)) run("llama-debug", "-m", file, "-c", 256, "-p", CHECKED.text, ...saving);
    const name = fs.readdirSync(folder).find((name) => /(?<!-tokens)\.bin$/.test(name));
    const logits = new Float32Array(Uint8Array.from(fs.readFileSync(`${folder}/${name}`)).buffer);
    const [samplesMs] = ways.sort((a, b) => median(a) - median(b));
    return Promise.resolve({ samplesMs, logits: [...logits.subarray(0, CHECKED.logits)] });
  };
};
