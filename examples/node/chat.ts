// `npm run chat`: streams a language model's reply to one message, or to each line that is typed.
import { createInterface } from "node:readline";
import { parseArgs } from "node:util";
import type { Message, Sampling } from "sluice-gpu/llm";
import { fit, limitsMet, loadChat, REPLY_TOKENS, SMOLLM } from "../chat.js";
import { filesAt } from "./files.js";
import { main, plain, report, withProgress } from "./terminal.js";

const USAGE = `Usage: npm run chat -- [options] [MESSAGE]

With no MESSAGE, answers each line of standard input. Ctrl-C stops a reply, and Ctrl-D ends the chat.

  --system TEXT       Replaces the system message.
  --temperature X     0 is greedy, and the default. With one of the next three, the default is 1.
  --top-k N           Draw each token from the N likeliest.
  --top-p X           Draw it from the likeliest whose chances add up to X.
  --seed N            Makes the draws repeatable.
  --max-tokens N      The longest reply. Default: ${REPLY_TOKENS}.
  --context N         How many tokens the model keeps in view. Default: up to 4096.
  --model URL|PATH    A .gguf file, or a publisher's folder. Default: ${SMOLLM}`;

const OPTIONS = {
  system: { type: "string" },
  "top-k": { type: "string" },
  "top-p": { type: "string" },
  context: { type: "string" },
  temperature: { type: "string" },
  seed: { type: "string" },
  "max-tokens": { type: "string" },
  model: { type: "string", default: SMOLLM },
  help: { type: "boolean" },
} as const;

await main(async (openGpu) => {
  const { values, positionals } = parseArgs({ allowPositionals: true, options: OPTIONS });
  if (values.help) return console.log(USAGE);
  const number = (name: keyof typeof OPTIONS, kind: string, fits: (value: number) => boolean) => {
    const given = values[name];
    if (given === undefined) return undefined;
    if (!fits(Number(given))) throw new Error(`--${name} needs ${kind}, not "${given}".`);
    return Number(given);
  };
  const whole = (name: keyof typeof OPTIONS, least: number) =>
    number(name, `a whole number of ${least} or more`, (value) => Number.isInteger(value) && value >= least);
  const options: Sampling = {
    topK: whole("top-k", 1),
    temperature: number("temperature", "a number of 0 or more", (value) => value >= 0),
    topP: number("top-p", "a number from 0 to 1", (value) => value >= 0 && value <= 1),
    seed: whole("seed", 0),
  };
  const [longest = REPLY_TOKENS, context] = [whole("max-tokens", 1), whole("context", 1)];

  const gpu = await openGpu({ precision: "half" });
  const model = await withProgress((job) => loadChat(gpu, filesAt(values.model), job, context));
  const history: Message[] = values.system === undefined ? [] : [{ role: "system", content: values.system }];

  async function answer(content: string, signal?: AbortSignal): Promise<void> {
    const question: Message = { role: "user", content };
    const reply: Message = { role: "assistant", content: "" };
    const { messages, room } = fit(model, [...history, question]);
    const maxTokens = Math.min(longest, room);
    let tokens = 0;
    try {
      for await (const piece of model.chat(messages, { ...options, maxTokens, signal })) {
        tokens++;
        reply.content += piece;
        process.stdout.write(plain(piece));
      }
    } catch (error) {
      if (!signal?.aborted) throw error;
    }
    process.stdout.write("\n");
    for (const limit of limitsMet(tokens, maxTokens, history.length + 1 - messages.length))
      console.error(limit);
    history.push(question, reply);
  }

  if (positionals.length > 0) return answer(positionals.join(" "));
  const typed = process.stdin.isTTY;
  const lines = createInterface({ input: process.stdin, output: typed ? process.stderr : undefined });
  let replying: AbortController | undefined;
  let open = true;
  lines.on("SIGINT", () => (replying ? replying.abort() : lines.close())).on("close", () => (open = false));
  lines.prompt();
  for await (const line of lines) {
    replying = new AbortController();
    // Someone at a terminal can try again with another message.
    if (line.trim())
      await answer(line, replying.signal).catch((error) =>
        typed ? report(error) : Promise.reject(error as Error),
      );
    replying = undefined;
    if (open) lines.prompt();
  }
});
