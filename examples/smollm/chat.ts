// Messages in, a streamed reply out: SmolLM2 with its tokenizer and its chat format.
import { Tokenizer } from "@huggingface/tokenizers";
import type { WebGpuContext } from "sluice-gpu";
import { type Files, hubFolder, type Job } from "../files.js";
import { inBackground, loadModel, type Parts } from "../load.js";
import { type Generation, SmolLm, type SmolLmConfig } from "./model.js";

export const SMOLLM = hubFolder("HuggingFaceTB/SmolLM2-135M-Instruct");

export interface Message {
  role: "system" | "user" | "assistant";
  content: string;
}

/** These two ids open and close each message. */
type Config = SmolLmConfig & { bos_token_id: number; eos_token_id: number };

/** The model was tuned with this before any conversation that has no system message. */
const SYSTEM: Message = {
  role: "system",
  content: "You are a helpful AI assistant named SmolLM, trained by Hugging Face",
};
/** The room in the cache that a prompt leaves for its reply. */
const REPLY_TOKENS = 512;

export class Chat {
  readonly model: SmolLm;
  readonly #config: Config;
  readonly #tokenizer: Tokenizer;

  static load(gpu: WebGpuContext, files: Files, job: Job = {}): Promise<Chat> {
    return loadModel(gpu, "llama", files, job, (parts: Parts<Config>) => new Chat(gpu, parts));
  }

  private constructor(
    gpu: WebGpuContext,
    { config, tokenizer: [description, options], tensors }: Parts<Config>,
  ) {
    this.#config = config;
    // With no added tokens, "<|im_end|>" in a message is plain text and cannot end its turn.
    this.#tokenizer = new Tokenizer({ ...description, added_tokens: [] }, options);
    this.model = new SmolLm(gpu, config, tensors);
    inBackground(this.model.prepare());
  }

  /** The prompt for the next reply. The oldest exchanges are left out where they would crowd it. */
  encode(messages: readonly Message[]): number[] {
    const { bos_token_id: start, eos_token_id: end } = this.#config;
    const ids = (text: string) => this.#tokenizer.encode(text, { add_special_tokens: false }).ids;
    const [system, ...turns] = (messages[0]?.role === "system" ? messages : [SYSTEM, ...messages]).map(
      ({ role, content }) => [start, ...ids(`${role}\n${content}`), end, ...ids("\n")],
    );
    const room = this.model.context - REPLY_TOKENS;
    for (;;) {
      const prompt = [...system, ...turns.flat(), start, ...ids("assistant\n")];
      if (prompt.length <= room) return prompt;
      if (turns.length <= 2)
        throw new RangeError(`The message is too long: it needs ${prompt.length} tokens, and ${room} fit.`);
      turns.splice(0, 2);
    }
  }

  /** Yields the reply in pieces, one for each token. A piece is empty while its character is incomplete. */
  async *reply(messages: readonly Message[], options: Generation = {}): AsyncGenerator<string> {
    const { maxTokens = REPLY_TOKENS } = options;
    const decode = (ids: number[]) => this.#tokenizer.decode(ids, { clean_up_tokenization_spaces: false });
    let held: number[] = [];
    for await (const id of this.model.generate(this.encode(messages), { ...options, maxTokens })) {
      if (id === this.#config.eos_token_id) return;
      const text = decode((held = [...held, id]));
      const whole = !text.endsWith("\ufffd");
      if (whole) held = [];
      yield whole ? text : "";
    }
  }

  dispose(): void {
    this.model.dispose();
  }
}
