// How the chat example draws tokens and fits a conversation into its cache, on a tiny model with known odds.
import assert from "node:assert/strict";
import { WebGpuContext } from "sluice-gpu";
import { compileExamples } from "../../scripts/compile-examples.js";
import { tinyLlama } from "./support/tiny-models.js";

// Every row lies along one column, which rmsNorm scales to 4. So the logits are these after any token.
const LOGITS = { 10: 6, 11: 5, 12: 4.5, 13: 4.4 };
const OTHERS = 4;

describe("the chat example", () => {
  let gpu, chat;

  async function generate(options, prompt = [20]) {
    const ids = [];
    for await (const id of chat.model.generate(prompt, options)) ids.push(id);
    return ids;
  }

  before(async () => {
    await compileExamples();
    const { Chat } = await import("../../build/examples/smollm/chat.js");
    const files = tinyLlama((id, column) => (column === 0 ? (LOGITS[id] ?? OTHERS) / 4 : 0));
    gpu = await WebGpuContext.create();
    chat = await Chat.load(gpu, { open: async (name) => new Blob([files[name]]) });
  });

  after(() => gpu?.dispose());

  it("has compiled the kernels of a prompt while it loaded", async () => {
    const before = gpu.stats().pipelinesCreated;
    // Loading ignores a failure of this.
    await chat.model.prepare();
    await chat.model.prefill(Array(32).fill(20));
    assert.equal(gpu.stats().pipelinesCreated, before);
  });

  it("draws from the k likeliest, by their odds at the temperature", async () => {
    const [draws, temperature] = [600, 2];
    const ids = await generate({ topK: 3, temperature, seed: 1, maxTokens: draws });
    assert.deepEqual(new Set(ids), new Set([10, 11, 12]));
    const odds = (id) => Math.exp(LOGITS[id] / temperature);
    for (const id of [10, 11, 12]) {
      const chance = odds(id) / (odds(10) + odds(11) + odds(12));
      const count = ids.filter((other) => other === id).length;
      const deviation = Math.sqrt(draws * chance * (1 - chance));
      assert.ok(
        Math.abs(count - draws * chance) < 3.5 * deviation,
        `${id} came ${count} times, not ${draws * chance}.`,
      );
    }
  });

  it("repeats its draws for a seed, and only then", async () => {
    const draw = (seed) => generate({ topK: 3, seed, maxTokens: 40 });
    assert.deepEqual(await draw(7), await draw(7));
    assert.notDeepEqual(await draw(7), await draw(8));
    assert.notDeepEqual(await draw(), await draw());
  });

  it("ends when its cache is full", async () => {
    assert.deepEqual(await generate({}, new Array(chat.model.context - 2).fill(20)), [10, 10, 10]);
  });

  it("leaves out the oldest exchanges of a long conversation", () => {
    const turns = [..."abcde"].map((letter, index) => ({
      role: index % 2 ? "assistant" : "user",
      content: letter.repeat(400),
    }));
    const prompt = chat.encode(turns);
    assert.deepEqual(prompt, chat.encode(turns.slice(2)));
    assert.ok(prompt.length > chat.encode(turns.slice(4)).length + 800);
  });
});
