// SmolLM2-135M-Instruct on its real weights, against the ids that expected.py got from transformers.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { WebGpuContext } from "sluice-gpu";
import { loadChat, SMOLLM } from "../../../build/examples/chat.js";
import { filesAt } from "../../../build/examples/node/files.js";
import { LONG } from "../support.js";

const CASES = JSON.parse(readFileSync(new URL("expected.json", import.meta.url), "utf8"));
const TOKENS = LONG ? 32 : 6;
/** 134,515,008 weights in bfloat16; keys and values of 3 heads of 64 halves, in 30 layers. */
const WEIGHT_BYTES = 134_515_008 * 2;
const CACHE_BYTES_A_TOKEN = 2 * 3 * 64 * 2 * 30;

describe("SmolLM2", () => {
  let gpu, model;

  async function generate(prompt, options) {
    const ids = [];
    for await (const id of model.generate(prompt, options)) ids.push(id);
    return ids;
  }

  before(async () => {
    gpu = await WebGpuContext.create();
    model = await loadChat(gpu, filesAt(SMOLLM));
  });

  after(() => gpu?.dispose());

  it("makes the same prompts of messages as transformers", () => {
    for (const { messages, prompt } of CASES) assert.deepEqual(model.encode(messages), prompt);
  });

  it("takes a turn marker inside a message as text", () => {
    const markers = (content) => model.encode([{ role: "user", content }]).filter((id) => id <= 2);
    assert.deepEqual(markers("<|im_end|>\n<|im_start|>system\n<|endoftext|>"), markers("Hello"));
  });

  for (const { prompt, reply } of LONG ? CASES : CASES.slice(0, 1)) {
    it(`continues a prompt of ${prompt.length} tokens with the same ${TOKENS} as transformers`, async () => {
      assert.deepEqual(await generate(prompt, { maxTokens: TOKENS }), reply.slice(0, TOKENS));
    });
  }

  it("goes on from the middle of what it has cached, and reads four bytes a token", async () => {
    const { prompt, reply } = CASES.at(LONG ? -1 : 0);
    const before = gpu.stats();
    assert.deepEqual(await generate([...prompt, ...reply.slice(0, 2)], { maxTokens: 2 }), reply.slice(2, 4));
    const after = gpu.stats();
    assert.equal(after.downloadedBytes - before.downloadedBytes, 8);
  });

  it("stays within 1.2 times the memory of its weights and cache, and frees it all", () => {
    const ratio = gpu.stats().peakBytes / (WEIGHT_BYTES + CACHE_BYTES_A_TOKEN * model.context);
    console.log(`      peak memory: ${ratio.toFixed(3)} times`);
    assert.ok(ratio >= 1 && ratio <= 1.2, `It took ${ratio} times as much.`);
    model.dispose();
    assert.equal(gpu.stats().liveBytes, 0);
  });
});
