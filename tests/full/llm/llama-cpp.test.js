// `sluice-gpu/llm` against llama.cpp on the CPU: SmolLM2 on its real weights, and tiny random models of the others.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { WebGpuContext } from "sluice-gpu";
import { loadLanguageModel } from "sluice-gpu/llm";
import { SMOLLM } from "../../../build/examples/chat.js";
import { filesAt } from "../../../build/examples/node/files.js";
import { setUpLlama } from "../../../scripts/setup/llama.js";
import { CONFIGS, TinyModel } from "../../js/llm/support/models.js";
import { distance } from "../../js/llm/support/reference.js";
import { scratchFolder } from "../install/support/app.js";
import { LONG } from "../support.js";

const MIXED =
  "Hello, world! It's 12:345 o'CLOCK; I'LL   wait\t\r\n\n\n  for 3.14159 €. Où est le café ? Cafe\u0301 naïve " +
  "Привет, мир. 你好，世界。こんにちは 안녕 مرحبا ١٢٣٤ नमस्ते ४२ ½² 👩‍👩‍👧 🇫🇷☕\u00a0\u0085x \ufeff<|im_start|> def f(x):\n    return x  ";

/** The largest error of a logit, as a share of the largest logit. Both caches round to float16. */
const BOUND = 3e-3;

describe("against llama.cpp", () => {
  let gpu, tools, scratch;

  const run = (program, ...args) =>
    execFileSync(join(tools.bin, program), args, { encoding: "utf8", stdio: "pipe" });

  function theirIds(file, text) {
    fs.writeFileSync(join(scratch, "text"), text);
    return JSON.parse(
      run("llama-tokenize", "-m", file, "-f", join(scratch, "text"), "--ids", "--no-escape", "--log-disable"),
    );
  }

  function theirLogits(file, text) {
    const folder = fs.mkdtempSync(join(scratch, "logits-"));
    const settings = [
      "-t",
      "1",
      "--device",
      "none",
      "-c",
      "256",
      "-fa",
      "off",
      "--no-warmup",
      "--tensor-filter",
      "none",
    ];
    run("llama-debug", "-m", file, "-p", text, ...settings, "--save-logits", "--logits-output-dir", folder);
    const name = fs.readdirSync(folder).find((name) => /(?<!-tokens)\.bin$/.test(name));
    return [...new Float32Array(Uint8Array.from(fs.readFileSync(join(folder, name))).buffer)];
  }

  /** After a prompt, and after one token more, which takes the kernels for a single row. */
  async function expectLogits(model, file, ...texts) {
    for (const text of texts) {
      const error = distance(await model.logits(model.encode(text)), theirLogits(file, text));
      assert.ok(error < BOUND, `The logits after "${text}" are off by ${error}.`);
      if (LONG) console.log(`      off by ${error.toExponential(1)}`);
    }
  }

  before(async () => {
    [tools, scratch] = [await setUpLlama(), scratchFolder()];
    gpu = await WebGpuContext.create();
  });

  after(() => {
    gpu?.dispose();
    if (scratch) fs.rmSync(scratch, { recursive: true });
  });

  describe("SmolLM2", () => {
    const halves = () => join(scratch, "f16.gguf");

    before(async () => {
      for (const name of ["config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"])
        await fs.promises.writeFile(join(scratch, name), (await filesAt(SMOLLM).open(name, {})).body);
      execFileSync(tools.python, [fileURLToPath(new URL("convert.py", import.meta.url)), scratch, halves()]);
    });

    for (const type of ["Q4_0", "Q4_K_M", "Q8_0"]) {
      it(`as ${type} has its ids, and its logits on the unpacked weights`, async () => {
        const [packed, unpacked] = [join(scratch, "packed.gguf"), join(scratch, "unpacked.gguf")];
        run("llama-quantize", halves(), packed, type);
        run("llama-quantize", "--allow-requantize", packed, unpacked, "F32");
        const model = await loadLanguageModel(gpu, packed, { context: 512 });
        assert.deepEqual(model.encode(MIXED), theirIds(packed, MIXED));
        assert.equal(model.decode(model.encode(MIXED)), MIXED);
        await expectLogits(model, unpacked, "The capital of France is", "The capital of France is Paris");
        // The files grow from each to the next, so the peak is this one's.
        const ratio = gpu.stats().peakBytes / (fs.statSync(packed).size + 2 * 2 * 30 * 3 * 64 * 512);
        if (LONG) console.log(`      peak memory: ${ratio.toFixed(3)} times`);
        model.dispose();
        assert.ok(ratio < 1.2, `It took ${ratio} times the file and the cache.`);
      });
    }
  });

  for (const family of Object.keys(CONFIGS)) {
    it(`a tiny ${family} has its logits`, async () => {
      const file = join(scratch, `${family}.gguf`);
      fs.writeFileSync(file, new TinyModel(family).gguf());
      const model = await loadLanguageModel(gpu, file);
      await expectLogits(model, file, "A heron waits by the lock", "A heron waits by the lock.");
      model.dispose();
    });
  }

  describe("SmolLM2's vocabulary", () => {
    async function expectIds(vocabulary, changes) {
      const file = join(scratch, "vocabulary.gguf");
      fs.writeFileSync(
        file,
        new TinyModel("llama", { vocabulary, vocab_size: vocabulary.tokens.length }).gguf(changes),
      );
      const model = await loadLanguageModel(gpu, file);
      const manual = fs.readFileSync(new URL("../../../docs/tensors.md", import.meta.url), "utf8");
      for (const text of [MIXED, manual]) assert.deepEqual(model.encode(text), theirIds(file, text));
      model.dispose();
    }

    /** After the tiny models' own added tokens. */
    async function read() {
      const { model } = await (await filesAt(SMOLLM).open("tokenizer.json", {})).json();
      const words = Object.keys(model.vocab).filter((token) => !/^<\|?\w+\|?>$/.test(token));
      return { added: ["<s>", "<|im_start|>", "<|im_end|>", "<think>"], words, merges: model.merges };
    }

    for (const pre of ["gpt-2", "llama-bpe", "qwen2"]) {
      it(`gives its ids with the pre-tokenizer ${pre}`, async () => {
        const { added, words, merges } = await read();
        // SmolLM2 joins no digits, so these are what tells the ways of splitting them apart.
        const digits = {
          tokens: ["34", "345", "14", "141", "1415"],
          merges: ["3 4", "34 5", "1 4", "14 1", "141 5"],
        };
        const vocabulary = {
          kind: "gpt2",
          tokens: [...added, ...words, ...digits.tokens],
          merges: [...merges, ...digits.merges],
        };
        await expectIds(vocabulary, { "tokenizer.ggml.pre": pre });
      });
    }

    for (const spaced of [true, false]) {
      it(`gives its ids as SentencePiece's pieces, ${spaced ? "with" : "without"} a space first`, async () => {
        const { added, words } = await read();
        const bytes = new TinyModel("gemma3").vocabulary.tokens.filter((token) => token.startsWith("<0x"));
        const pieces = words
          .filter((word) => /^[!-~Ġ]+$/.test(word))
          .map((word) => word.replaceAll("Ġ", "▁"));
        const vocabulary = { kind: "llama", tokens: [...added, ...bytes, ...pieces] };
        await expectIds(vocabulary, { "tokenizer.ggml.add_space_prefix": spaced });
      });
    }
  });
});
