// Draws from a model whose logits are the same after every token.

import { expect } from "chai";
import { tableModel } from "../support/models.js";
import { collect } from "../support/open.js";

const LOGITS = { 10: 6, 11: 5, 12: 4.5, 13: 4.4, 300: 2 };
const DRAWS = 200;

export function describeSampling(suite) {
  const load = (logits, others = -60) =>
    suite.load(
      tableModel(
        () => 0,
        (_, id) => logits[id] ?? others,
      ).gguf(),
      { context: 512 },
    );
  const draw = (model, sampling, prompt = [20]) =>
    collect(model.generate(prompt, { maxTokens: 16, ...sampling }));

  // At temperature 2 the chances are 0.371, 0.225, 0.175, 0.167 and 0.050.
  for (const [limits, allowed] of [
    [{}, [10, 11, 12, 13, 300]],
    [{ topP: 0.5 }, [10, 11]],
    [{ minP: 0.2 }, [10, 11, 12, 13]],
    [{ topK: 3, topP: 0.85, minP: 0.1 }, [10, 11, 12]],
  ]) {
    it(`draws by the odds at its temperature, within ${JSON.stringify(limits)}`, async () => {
      const ids = await draw(await load(LOGITS), { ...limits, temperature: 2, seed: 1, maxTokens: DRAWS });
      expect([...new Set(ids)]).to.have.members(allowed);
      const odds = allowed.map((id) => Math.exp(LOGITS[id] / 2));
      for (const [index, id] of allowed.entries()) {
        const chance = odds[index] / odds.reduce((a, b) => a + b);
        const count = ids.filter((other) => other === id).length;
        expect(count, `token ${id}`).to.be.closeTo(
          DRAWS * chance,
          3.5 * Math.sqrt(DRAWS * chance * (1 - chance)),
        );
      }
    });
  }

  it("is greedy by default, and at each option's extreme", async () => {
    const model = await load(LOGITS);
    for (const sampling of [
      {},
      { temperature: 0, topK: 5 },
      { temperature: 1e-12 },
      { topK: 1 },
      { topP: 0 },
      { minP: 1 },
    ])
      expect(await draw(model, sampling)).to.deep.equal(Array(16).fill(10));
  });

  it("repeats its draws for a seed, and only then", async () => {
    const model = await load(LOGITS);
    const texts = [];
    for (const seed of [7, 7, 8, 7 + 2 ** 32, undefined, undefined])
      texts.push(String(await draw(model, { topK: 1000, seed })));
    expect(texts[0]).to.equal(texts[1]);
    expect(new Set(texts).size).to.equal(5);
  });

  it("penalises the tokens of the prompt and of the reply, once each and whatever their sign", async () => {
    const sampling = { repetitionPenalty: 2, maxTokens: 5 };
    const model = await load(LOGITS);
    expect(await draw(model, sampling, [11])).to.deep.equal([10, 12, 13, 10, 10]);
    expect(await draw(model, sampling, [10])).to.deep.equal([11, 12, 13, 10, 10]);
    expect(await draw(await load({ 10: -2, 11: -3, 12: -5 }), sampling)).to.deep.equal([10, 11, 10, 10, 10]);
  });
}
