// The cache, the recorded step, the end of the context, aborting, and calls that overlap.

import { expect } from "chai";
import { statsSince } from "../../support/contexts.js";
import { rejectsCode, throwsCode } from "../../support/errors.js";
import { Fault, inject } from "../../support/faults.js";
import { scriptedModel, tableModel, TinyModel } from "../support/models.js";
import { collect } from "../support/open.js";
import { distance, referenceLogits } from "../support/reference.js";
import { VOCABULARY } from "../support/vocabularies.js";
import { expectGreedy, randomIds, TOLERANCE } from "./architectures.js";

export function describeGeneration(suite) {
  const tiny = new TinyModel("llama");
  const prompt = randomIds(12);
  const generate = async (model, ids, sampling) =>
    collect(model.generate(ids, { maxTokens: 8, ...sampling }));

  it("replays one step, which uploads nothing and sends back four bytes", async () => {
    const model = await suite.load(tiny.gguf());
    const costOf = async (maxTokens) => {
      const since = statsSince(suite.gpu);
      expect(await generate(model, prompt, { maxTokens })).to.have.length(maxTokens);
      return since();
    };
    await costOf(20);
    const [short, long] = [await costOf(10), await costOf(20)];
    expect(long).to.include({ downloadedBytes: 80, uploadedBytes: short.uploadedBytes, pipelinesCreated: 0 });
  });

  it("takes seven dispatches a layer for a token, and five more", async () => {
    const model = await suite.load(tiny.gguf());
    const since = statsSince(suite.gpu);
    await generate(model, [9], { maxTokens: 3 });
    expect(since().dispatches).to.be.at.most(3 * (7 * 2 + 5));
  });

  it("has the next step on the GPU before it gives a token", async () => {
    const model = await suite.load(tiny.gguf());
    const since = statsSince(suite.gpu);
    await model.generate(prompt).next();
    await suite.gpu.sync();
    expect(since().downloadedBytes).to.equal(8);
  });

  it("computes only what a prompt adds to the cache, and forgets what follows a change", async () => {
    const model = await suite.load(tiny.gguf());
    const tokens = await generate(model, prompt);
    /** An id and a position are uploaded for each token that is computed. */
    async function computed(ids) {
      const since = statsSince(suite.gpu);
      expect(distance(await model.logits(ids), referenceLogits(tiny, ids).at(-1))).to.be.below(TOLERANCE);
      return since().uploadedBytes / 8;
    }
    expect(await computed([...prompt, ...tokens, ...randomIds(11, 2)])).to.equal(12);
    expect(await computed([...prompt.slice(0, 5), ...randomIds(12, 3)])).to.equal(12);
    expect(await computed(prompt.slice(0, 5))).to.equal(1);
  });

  it("takes a long prompt in chunks, and steps on past the part of the cache that it first recorded", async () => {
    const shallow = new TinyModel("llama", { num_hidden_layers: 1 });
    const [model, long] = [await suite.load(shallow.gguf(), { context: 1100 }), randomIds(1020)];
    const ids = [...long, ...(await generate(model, long))];
    const all = referenceLogits(shallow, ids, 9);
    expect(ids.slice(1020)).to.deep.equal(
      all.slice(0, 8).map((logits) => logits.indexOf(Math.max(...logits))),
    );
    expect(distance(await model.logits(ids), all[8])).to.be.below(TOLERANCE);
    // The second time, it has both steps.
    const since = statsSince(suite.gpu);
    expect(await generate(model, long)).to.deep.equal(ids.slice(1020));
    expect(since()).to.include({ bindGroupsCreated: 0 });
  });

  it("says when the context is full, and goes on working", async () => {
    const model = await suite.load(tiny.gguf(), { context: 16 });
    const tokens = [];
    const overrun = async () => {
      for await (const token of model.generate(prompt)) tokens.push(token);
    };
    await rejectsCode("limit", overrun(), "context of 16 tokens is full");
    expect(tokens).to.have.length(5);
    expectGreedy(tiny, prompt, tokens);
    await rejectsCode("limit", model.logits(randomIds(17)), "17 tokens", "holds 16");
    expect(await generate(model, prompt, { maxTokens: 5 })).to.deep.equal(tokens);
    expect(await generate(model, prompt, { maxTokens: 0 })).to.deep.equal([]);
  });

  it("ends at the token that ends the text, and leaves it out", async () => {
    const model = await suite.load(scriptedModel([50, 60]).gguf());
    expect(await generate(model, prompt)).to.deep.equal([50, 60]);
    const listing = scriptedModel([50, 60]).gguf({ "tokenizer.ggml.eos_token_ids": Int32Array.of(2, 60) });
    expect(await generate(await suite.load(listing), prompt)).to.deep.equal([50]);
  });

  it("throws the reason of an abort, in a prompt or in a reply, and is right afterwards", async () => {
    const model = await suite.load(tiny.gguf(), { context: 1100 });
    const reason = new Error("Enough.");
    const outcome = (promise) => promise.catch((error) => error);
    const [early, late] = [new AbortController(), new AbortController()];
    const stream = model.generate(prompt, { signal: late.signal });
    await stream.next();
    late.abort(reason);
    expect(await outcome(stream.next())).to.equal(reason);

    const since = statsSince(suite.gpu);
    setTimeout(() => early.abort(reason));
    expect(await outcome(generate(model, randomIds(1100, 4), { signal: early.signal }))).to.equal(reason);
    expect(since().uploadedBytes).to.be.below(1100 * 8);
    expectGreedy(tiny, prompt, await generate(model, prompt));
  });

  it("reports work that the GPU dropped, in a prompt or in a step, and is right afterwards", async () => {
    for (const skip of [0, 3]) {
      const model = await suite.load(tiny.gguf());
      inject(suite.spy, Fault.submitDropped, skip);
      await rejectsCode("validation", generate(model, prompt));
      expectGreedy(tiny, prompt, await generate(model, prompt));
    }
  });

  it("reports a value that does not fit the cache, and is right afterwards", async () => {
    // Only token 9 has a first element, which makes its values large.
    const value = (name, row, column) => {
      if (column > 0) return undefined;
      if (name.includes("embed_tokens")) return Number(row === 9);
      return name.includes("0.self_attn.v_proj") ? 1e6 : undefined;
    };
    const large = new TinyModel("llama", { value });
    const model = await suite.load(large.gguf());
    await rejectsCode("limit", model.logits([5, 9]), "NaN", "65,504");
    for (const sampling of [{}, { maxTokens: 1 }, { topK: 3, topP: 0.85, minP: 0.1 }])
      await rejectsCode("limit", model.generate([5, 9], sampling).next(), "NaN");
    expectGreedy(large, prompt, await generate(model, prompt));
  });

  it("gives token 0 when that is the likeliest, also twice in a row", async () => {
    const model = await suite.load(
      tableModel(
        () => 0,
        (_, next) => (next === 0 ? 30 : 0),
      ).gguf(),
    );
    expect(await generate(model, prompt, { maxTokens: 3 })).to.deep.equal([0, 0, 0]);
  });

  it("gives each of several calls at once what it would have had alone", async () => {
    const model = await suite.load(tiny.gguf());
    const calls = [
      () => generate(model, prompt),
      () => generate(model, randomIds(12, 5), { seed: 1, repetitionPenalty: 2 }),
      async () => Math.round(100 * (await model.logits(prompt))[0]),
    ];
    const alone = [await calls[0](), await calls[1](), await calls[2]()];
    // This one is never finished.
    await model.generate(randomIds(12, 6)).next();
    expect(await Promise.all(calls.map((call) => call()))).to.deep.equal(alone);
  });

  it("has a cache of float16, and frees everything, also in the middle of a reply", async () => {
    const since = statsSince(suite.gpu);
    const model = await suite.load(tiny.gguf(), { context: 1024 });
    const weights = Object.values(tiny.tensors).reduce((bytes, { data }) => bytes + data.byteLength, 0);
    expect((since().liveBytes - weights) / (2 * 2 * 32 * 1024)).to.be.within(2, 2.3);
    const stream = model.generate(prompt, { topK: 3 });
    await stream.next();
    model.dispose();
    await rejectsCode("disposed", stream.next(), "language model");
    await suite.gpu.sync();
    expect(since().liveBytes).to.equal(0);
  });

  it("refuses bad ids and options by name", async () => {
    const model = await suite.load(tiny.gguf());
    await rejectsCode("out-of-range", model.logits([1, VOCABULARY]), `0 to ${VOCABULARY - 1}`);
    await rejectsCode("out-of-range", model.logits([-1]), "not -1");
    for (const [ids, sampling, words] of [
      [[], {}, "at least one token"],
      ["Hello", {}, "array of token ids"],
      [[1.5], {}, "not 1.5"],
      [prompt, { top_k: 4 }, 'no option "top_k"'],
      [prompt, new AbortController().signal, "an object of options"],
      [prompt, { temperature: -1 }, "temperature must be"],
      [prompt, { topK: 0 }, "topK must be"],
      [prompt, { topP: 90 }, "topP must be"],
      [prompt, { maxTokens: NaN }, "maxTokens must be"],
      [prompt, { seed: 0.5 }, "seed must be"],
      [prompt, { stop: [""] }, "stop must be"],
      [prompt, { signal: new AbortController() }, "signal must be"],
    ]) {
      throwsCode("invalid-argument", () => model.generate(ids, sampling), words);
    }
    await rejectsCode("invalid-argument", model.logits(prompt, {}), "at most 1");
    expectGreedy(tiny, prompt, await generate(model, Int32Array.from(prompt)));
  });
}
