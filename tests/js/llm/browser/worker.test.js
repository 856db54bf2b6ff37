// `sluice-gpu/llm` in a worker, with no bundler.

import { expect } from "chai";
import { host } from "../../support/host.js";
import { scriptedModel } from "../support/models.js";
import { byteIds } from "../support/vocabularies.js";

describe("a language model", () => {
  it("chats in a worker, from a GGUF file's URL", async () => {
    const url = URL.createObjectURL(new Blob([scriptedModel(byteIds("Oui ☕")).gguf()]));
    const entry = new URL("/dist/llm/index.js", location.href).href;
    const reply = await host.isolated(
      async (load, { url, entry }) => {
        const gpu = await (await load()).WebGpuContext.create();
        const model = await (await import(entry)).loadLanguageModel(gpu, url);
        let text = "";
        for await (const piece of model.chat([{ role: "user", content: "Un café ?" }], { topK: 4 }))
          text += piece;
        gpu.dispose();
        return text;
      },
      { url, entry },
    );
    expect(reply).to.equal("Oui ☕");
  });
});
