// Each architecture, from both kinds of file, against the reference in float64.

import { expect } from "chai";
import { Random } from "../../support/random.js";
import { CONFIGS, TinyModel } from "../support/models.js";
import { collect } from "../support/open.js";
import { distance, referenceLogits } from "../support/reference.js";
import { VOCABULARY } from "../support/vocabularies.js";

/** The cache rounds keys and values to eleven bits. */
export const TOLERANCE = 3e-3;

export function randomIds(length, seed = 1) {
  const random = new Random(seed);
  return Array.from({ length }, () => random.between(4, VOCABULARY - 1));
}

/** Each token has the highest of the reference's logits, or as good as. */
export function expectGreedy(tiny, prompt, tokens) {
  const all = referenceLogits(tiny, [...prompt, ...tokens]).slice(prompt.length - 1);
  for (const [index, token] of tokens.entries()) {
    const top = Math.max(...all[index]);
    expect(all[index][token], `token ${index}`).to.be.at.least(top - 2 * TOLERANCE * Math.abs(top));
  }
}

export function describeArchitectures(suite) {
  const prompt = randomIds(12);
  const expectLogits = async (model, tiny, ids = prompt) =>
    expect(distance(await model.logits(ids), referenceLogits(tiny, ids).at(-1))).to.be.below(TOLERANCE);

  for (const family of Object.keys(CONFIGS)) {
    for (const kind of ["folder", "gguf"]) {
      it(`gives the logits of ${family} from a ${kind}, after a prompt and after steps`, async () => {
        const tiny = new TinyModel(family);
        const model = await suite.load(tiny[kind]());
        await expectLogits(model, tiny);
        const tokens = await collect(model.generate(prompt, { maxTokens: 12 }));
        expect(tokens).to.have.length(12);
        expectGreedy(tiny, prompt, tokens);
        await expectLogits(model, tiny, [...prompt, ...tokens]);
      });
    }
  }

  it("is told apart by those tests from one with another rotation, window or scale", () => {
    for (const [family, change] of [
      ["llama", { rope_scaling: undefined }],
      ["qwen2", { rope_theta: 1e4 }],
      ["gemma3", { rope_scaling: undefined }],
      ["gemma3", { rope_local_base_freq: 1e3 }],
      ["gemma3", { sliding_window: 6 }],
      ["gemma3", { query_pre_attn_scalar: 20 }],
      ["gemma3", { final_logit_softcapping: undefined }],
    ]) {
      const [right, wrong] = [{}, change].map((each) =>
        referenceLogits(new TinyModel(family, each), prompt).at(-1),
      );
      expect(distance(wrong, right), Object.keys(change)[0]).to.be.above(3 * TOLERANCE);
    }
  });

  for (const [kind, config, keys] of [
    ["that sees", {}, { "gemma3.vision.block_count": 27 }],
    [
      "that is small",
      { rope_theta: 50, rope_local_base_freq: 20, rope_scaling: undefined },
      { "gemma3.rope.global.freq_base": 50, "gemma3.rope.local.freq_base": 20 },
    ],
    [
      "with a flag for each layer",
      { sliding_window_pattern: 2, max_position_embeddings: 131072 },
      {
        "gemma3.rope.local.freq_base": 1e4,
        "gemma3.attention.sliding_window_pattern": [true, false, true, false, true, false, true],
      },
    ],
  ]) {
    it(`gives the logits of Ollama's file of a Gemma ${kind}`, async () => {
      const tiny = new TinyModel("gemma3", { rope_theta: 1e6, rms_norm_eps: 1e-6, ...config });
      const left = [
        "attention.layer_norm_rms_epsilon",
        "rope.freq_base",
        "rope.scaling.type",
        "rope.scaling.factor",
      ];
      const file = tiny.gguf({
        ...Object.fromEntries(left.map((key) => [`gemma3.${key}`, undefined])),
        ...keys,
        // It has no row in the embedding.
        "tokenizer.ggml.tokens": [...tiny.vocabulary.tokens, "<image_soft_token>"],
        "tokenizer.ggml.token_type": Int32Array.from({ length: VOCABULARY + 1 }, (_, id) =>
          id < VOCABULARY ? 1 : 4,
        ),
      });
      await expectLogits(await suite.load(file, { context: 64 }), tiny);
    });
  }

  it("reads the configuration that transformers 5 writes, and the decoder of a Gemma that also sees", async () => {
    const [tiny, saved] = [0, 1].map(() => new TinyModel("gemma3", { query_pre_attn_scalar: 20 }));
    const { rope_theta, rope_scaling, rope_local_base_freq, ...others } = tiny.config;
    const rope_parameters = {
      full_attention: { ...rope_scaling, rope_theta },
      sliding_attention: { rope_type: "default", rope_theta: rope_local_base_freq },
    };
    const layer_types = [..."sssssfs"].map((kind) => (kind === "s" ? "sliding_attention" : "full_attention"));
    saved.config = { model_type: "gemma3", text_config: { ...others, rope_parameters, layer_types } };
    saved.tensors = Object.fromEntries([
      ...Object.entries(tiny.tensors).map(([name, tensor]) => [`language_model.${name}`, tensor]),
      ["vision_tower.patches.weight", tiny.tensors["model.norm.weight"]],
    ]);
    await expectLogits(await suite.load(saved.folder()), tiny);
  });
}
