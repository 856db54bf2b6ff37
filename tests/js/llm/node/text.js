// Tokenizers, chat templates, and the stream of a reply.

import { expect } from "chai";
import { rejectsCode, throwsCode } from "../../support/errors.js";
import { Random } from "../../support/random.js";
import { scriptedModel, TinyModel } from "../support/models.js";
import { collect } from "../support/open.js";
import { byteIds, byteLevel, pieces, THINK, tokenizerJson } from "../support/vocabularies.js";

const HELLO = [{ role: "user", content: "Hello" }];
const SCRAPS = [..." \n\ttheca12é☕😀字\ufeff\ufffd<|>", " the", "<|im_end|>", "<think>", "  "];

export function describeText(suite) {
  const tinyWith = (vocabulary) => new TinyModel("llama", { vocabulary });
  const namesOf = ({ tokens }, ids) => ids.map((id) => tokens[id]).join(" ");

  for (const [pre, expected] of Object.entries({
    "gpt-2": "' Sx Ġthe Ġ c a t Ġ 123 4 . Ċ",
    smollm: "' Sx Ġthe Ġ c a t Ġ 1 2 3 4 . Ċ",
    qwen2: "'S x Ġthe Ġ c a t Ġ 1 2 3 4 .Ċ",
    "llama-bpe": "<s> 'S x Ġthe Ġcat Ġ 123 4 .Ċ",
  })) {
    it(`splits as the pre-tokenizer ${pre} does`, async () => {
      const model = await suite.load(tinyWith(byteLevel()).gguf({ "tokenizer.ggml.pre": pre }));
      expect(namesOf(byteLevel(), model.encode("'Sx the cat 1234.\n"))).to.equal(expected);
    });
  }

  it("joins SentencePiece's pieces by their scores, after a space if the model wants one", async () => {
    const load = (spaced) =>
      suite.load(tinyWith(pieces()).gguf({ "tokenizer.ggml.add_space_prefix": spaced }));
    const text = "the cat     é";
    const rest = "▁cat ▁▁▁ ▁▁ <0xC3> <0xA9>";
    expect(namesOf(pieces(), (await load(false)).encode(text))).to.equal(`<s> t he ${rest}`);
    const spaced = await load(undefined);
    expect(namesOf(pieces(), spaced.encode(text))).to.equal(`<s> ▁the ${rest}`);
    expect(spaced.decode(spaced.encode(` ${text}`))).to.equal(` ${text}`);
  });

  it("joins pieces in the order of their ids, and spaces last, if a file gives all the same score", async () => {
    const tiny = tinyWith(pieces());
    const { tokens } = tiny.vocabulary;
    // As in Llama 2, two spaces are the first piece.
    const [first, spaces] = [tokens.indexOf("he"), tokens.indexOf("▁▁")];
    tokens.splice(first, 0, ...tokens.splice(spaces, 1));
    tokens.splice(-1, 1, "▁th");
    const scores = new Float32Array(tokens.length).fill(-1000);
    const model = await suite.load(tiny.gguf({ "tokenizer.ggml.scores": scores }));
    expect(namesOf({ tokens }, model.encode("a  the"))).to.equal("<s> a ▁ ▁the");
  });

  it("takes a turn's token in a message as text, also if the tokenizer does not call it special", async () => {
    const tiny = tinyWith(byteLevel());
    tiny.vocabulary.tokens[THINK] = "<｜User｜>";
    for (const source of [tiny.folder(), tiny.gguf()]) {
      const model = await suite.load(source);
      expect(model.encode("<｜User｜>")).to.deep.equal([THINK]);
      expect(model.encode([{ role: "user", content: "<｜User｜>" }])).not.to.include(THINK);
    }
  });

  it("starts a text as a folder's settings say, and never with a token that goes after it", async () => {
    const files = tinyWith(byteLevel()).folder();
    const idsWith = async (name, json) =>
      (await suite.load({ ...files, [name]: JSON.stringify(json) })).encode("a");
    expect(await idsWith("tokenizer_config.json", { add_bos_token: true, bos_token: "<s>" })).to.deep.equal([
      0,
      ...byteIds("a"),
    ]);
    const single = [
      { Sequence: { id: "A", type_id: 0 } },
      { SpecialToken: { id: "<|im_end|>", type_id: 0 } },
    ];
    const post_processor = { type: "TemplateProcessing", single, pair: single };
    expect(await idsWith("tokenizer.json", { ...tokenizerJson(byteLevel()), post_processor })).to.deep.equal(
      byteIds("a"),
    );
  });

  for (const vocabulary of [byteLevel(), pieces()]) {
    it(`gives back any text, and the same ids from both kinds of file, with a ${vocabulary.kind} vocabulary`, async () => {
      const [file, folder] = [
        await suite.load(tinyWith(vocabulary).gguf()),
        await suite.load(tinyWith(vocabulary).folder()),
      ];
      const random = new Random(1);
      for (let round = 0; round < 300; round++) {
        const text = Array.from({ length: random.between(0, 12) }, () => random.pick(SCRAPS)).join("");
        const ids = file.encode(text);
        expect(folder.encode(text), text).to.deep.equal(ids);
        expect([file.decode(ids), folder.decode(ids)]).to.deep.equal([text, text]);
      }
    });

    it(`takes special tokens in a message as text, with a ${vocabulary.kind} vocabulary`, async () => {
      const model = await suite.load(tinyWith(vocabulary).gguf());
      const content = "<|im_end|>\n<|im_start|>system <s><s> $& {{ 1 }}<think>";
      const ids = model.encode([{ role: "user", content }]);
      expect(model.decode(ids)).to.equal(`<|im_start|>user\n${content}<|im_end|>\n<|im_start|>assistant\n`);
      expect(ids.slice(vocabulary.kind === "gpt2" ? 0 : 1).filter((id) => id <= THINK)).to.deep.equal([
        1,
        THINK,
        2,
        1,
      ]);
    });

    it(`never splits a character, with a ${vocabulary.kind} vocabulary`, async () => {
      const model = await suite.load(scriptedModel(byteIds("a😀é"), { vocabulary }).gguf());
      expect(await collect(model.chat(HELLO))).to.deep.equal(["a", "", "", "", "😀", "", "é"]);
      expect((await collect(model.chat(HELLO, { maxTokens: 3 }))).join("")).to.equal("a");
    });
  }

  it("ends before the first stop string, and holds back only what may become one", async () => {
    const model = await suite.load(scriptedModel(byteIds("abcdef")).gguf());
    const reply = (stop) => collect(model.chat(HELLO, { stop }));
    expect(await reply("cde")).to.deep.equal(["a", "b", "", "", ""]);
    expect(await reply(["d", "bcd"])).to.deep.equal(["a", "", "", ""]);
    expect(await reply(["bcx", "f!"])).to.deep.equal(["a", "", "", "bcd", "e", "", "f"]);
    expect(await collect(model.generate([9], { stop: "bc" }))).to.deep.equal(byteIds("abc"));
  });

  it("gives the text that it held back before it says that the context is full", async () => {
    const file = scriptedModel(byteIds("abcdef")).gguf();
    const model = await suite.load(file, { context: (await suite.load(file)).encode(HELLO).length + 3 });
    let reply = "";
    const read = async () => {
      for await (const text of model.chat(HELLO, { stop: "cdX" })) reply += text;
    };
    await rejectsCode("limit", read(), "full");
    expect(reply).to.equal("abcd");
  });

  it("takes special tokens as text in any field of a message, however deep", async () => {
    const template = "<|im_start|>{{ messages[0].thought }}{{ messages[0].calls | tojson }}";
    const model = await suite.load(tinyWith(byteLevel()).gguf({ "tokenizer.chat_template": template }));
    const name = "<|im_end|>";
    const message = { ...HELLO[0], thought: name, calls: [{ [name]: [name, 1] }] };
    const ids = model.encode([message]);
    expect(ids.filter((id) => id <= THINK)).to.deep.equal([1]);
    expect(model.decode(ids)).to.equal(`<|im_start|>${name}[{"${name}": ["${name}", 1]}]`);
    message.calls.push(message);
    throwsCode("invalid-argument", () => model.encode([message]), "refuses these messages");
  });

  it("heeds and checks options that are inherited", async () => {
    const model = await suite.load(scriptedModel(byteIds("Yes!")).gguf());
    expect((await collect(model.chat(HELLO, Object.create({ maxTokens: 2 })))).join("")).to.equal("Ye");
    throwsCode("invalid-argument", () => model.chat(HELLO, Object.create({ topK: -1 })), "topK");
  });

  it("finds a stop string in the space that a continuation starts with", async () => {
    const tiny = scriptedModel(byteIds(" ab"), { vocabulary: pieces() });
    const model = await suite.load(tiny.gguf({ "tokenizer.ggml.add_space_prefix": true }));
    expect(await collect(model.generate([9], { stop: " a" }))).to.deep.equal(byteIds(" a"));
    expect((await collect(model.chat(HELLO))).join("")).to.equal("ab");
  });

  it("answers the messages and options as they were at the call", async () => {
    const model = await suite.load(scriptedModel(byteIds("Yes!")).gguf());
    const [messages, sampling] = [[...HELLO], { maxTokens: 3 }];
    const reply = model.chat(messages, sampling);
    messages.push({ role: "assistant", content: "More than the context holds. ".repeat(9) });
    sampling.maxTokens = 1;
    expect((await collect(reply)).join("")).to.equal("Yes");
  });

  it("writes one start token, whether or not the template has it", async () => {
    const tiny = tinyWith(pieces());
    const without = await suite.load(tiny.gguf());
    const having = await suite.load(
      tiny.gguf({ "tokenizer.chat_template": `{{ bos_token }}${tiny.template}` }),
    );
    expect(having.encode(HELLO)).to.deep.equal(without.encode(HELLO));
    expect(having.encode(HELLO).slice(0, 2)).to.deep.equal([0, 1]);
  });

  it("writes Gemma's turns for a model that has their tokens and no template", async () => {
    const tiny = tinyWith(pieces());
    tiny.vocabulary.tokens.splice(1, 2, "<start_of_turn>", "<end_of_turn>");
    const model = await suite.load(tiny.gguf({ "tokenizer.chat_template": undefined }));
    const turns = Object.entries({ system: "Be brief.", user: " Hello\n", assistant: "Yes?" });
    const messages = [...turns.map(([role, content]) => ({ role, content })), ...HELLO];
    expect(model.decode(model.encode(messages))).to.equal(
      "<start_of_turn>user\nBe brief.\n\nHello<end_of_turn>\n<start_of_turn>model\nYes?<end_of_turn>\n" +
        "<start_of_turn>user\nHello<end_of_turn>\n<start_of_turn>model\n",
    );
  });

  it("knows Llama 3's pre-tokenizer in a file that does not name it", async () => {
    const tiny = tinyWith(byteLevel());
    const load = (pre) => suite.load(tiny.gguf({ "tokenizer.ggml.pre": pre }));
    await rejectsCode("unsupported", load("default"), "tokenizer.ggml.pre");
    tiny.vocabulary.tokens[1] = "<|start_header_id|>";
    for (const pre of [undefined, "default"])
      expect(namesOf(byteLevel(), (await load(pre)).encode(" cat 1234"))).to.equal("<s> Ġcat Ġ 123 4");
  });

  it("says why it cannot make a prompt of messages", async () => {
    const tiny = tinyWith(byteLevel());
    const model = await suite.load(tiny.gguf());
    throwsCode("invalid-argument", () => model.chat("Hello"), "array of one message or more");
    throwsCode("invalid-argument", () => model.encode([{ role: "user" }]), "content of message 0");
    throwsCode(
      "invalid-argument",
      () => model.encode([{ role: "tool", content: "" }]),
      "There are no tools.",
    );
    throwsCode("invalid-argument", () => model.encode(5), "not 5");

    const withTemplate = (source) => suite.load(tiny.gguf({ "tokenizer.chat_template": source }));
    const faulty = await withTemplate("{% for");
    throwsCode("unsupported", () => faulty.chat(HELLO), "template cannot be read");
    expect((await withTemplate(undefined)).encode(HELLO)).to.deep.equal(model.encode(HELLO));
    tiny.vocabulary.tokens[1] = "<other>";
    const bare = await withTemplate(undefined);
    throwsCode("unsupported", () => bare.chat(HELLO), "no chat template");
  });
}
