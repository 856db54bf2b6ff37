// How the chat example fits a conversation into a model's context.
import assert from "node:assert/strict";
import { compileExamples } from "../../scripts/compile-examples.js";

describe("the chat example", () => {
  it("leaves out the oldest exchanges of a long conversation, but not its system message", async () => {
    await compileExamples();
    const { fit } = await import("../../build/examples/chat.js");
    const model = { context: 2048, encode: (messages) => messages.flatMap(({ content }) => [...content]) };
    const turns = [..."abcde"].map((letter, index) => ({
      role: index % 2 ? "assistant" : "user",
      content: letter.repeat(400),
    }));
    const system = { role: "system", content: "Be kind." };
    assert.deepEqual(fit(model, [system, ...turns]), { messages: [system, ...turns.slice(2)], room: 840 });
    assert.throws(() => fit({ ...model, context: 512 }, turns), /needs 400 tokens, and 384 fit/);
  });
});
