// Where a model may come from, and what is refused.

import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect } from "chai";
import { loadLanguageModel } from "sluice-gpu/llm";
import { afterTest } from "../../support/cleanup.js";
import { statsSince } from "../../support/contexts.js";
import { expectError, rejectsCode } from "../../support/errors.js";
import { Random } from "../../support/random.js";
import { fileOf, mangled } from "../../tensor/support/safetensors.js";
import { serveFiles } from "../../tensor/support/server.js";
import { scriptedModel, TinyModel } from "../support/models.js";
import { collect } from "../support/open.js";
import { byteIds } from "../support/vocabularies.js";

const HELLO = [{ role: "user", content: "Hello" }];

export function describeLoading(suite) {
  const tiny = scriptedModel(byteIds("Yes!"));
  const replyOf = async (source, options) =>
    (await collect((await suite.load(source, options)).chat(HELLO))).join("");
  const under = (folder, files) =>
    Object.fromEntries(Object.entries(files).map(([name, bytes]) => [`${folder}/${name}`, bytes]));
  const configured = (changes) => ({
    ...tiny.folder(),
    "config.json": JSON.stringify({ ...tiny.config, ...changes }),
  });

  /** Also checks that nothing stays allocated. */
  async function refuses(code, source, ...words) {
    const since = statsSince(suite.gpu);
    await rejectsCode(code, suite.load(source), ...words);
    expect(since().liveBytes).to.equal(0);
  }

  it("takes a file or a folder on disk, by path or by URL, whatever its name", async () => {
    const root = mkdtempSync(join(tmpdir(), "sluice-llm-"));
    afterTest(() => rmSync(root, { recursive: true }));
    const [folder, file] = [join(root, "a #1 %.gguf"), join(root, "sha256-1234")];
    mkdirSync(folder);
    for (const [name, bytes] of Object.entries(tiny.folder())) writeFileSync(join(folder, name), bytes);
    writeFileSync(file, tiny.gguf());
    for (const source of [folder, pathToFileURL(folder), file, pathToFileURL(file)])
      expect(await replyOf(source), String(source)).to.equal("Yes!");
    await refuses("invalid-argument", root, "has no config.json");
    await refuses("invalid-argument", join(root, "missing.gguf"), "missing.gguf");
  });

  it("takes a file or a folder from a server, with the headers and the query for each request", async () => {
    const files = { ...under("/m", tiny.folder()), "/m.gguf": tiny.gguf() };
    const admits = (request, url) =>
      request.headers.authorization === "Bearer 1" && url.search === "?key=secret";
    const { origin } = await serveFiles(files, admits);
    for (const path of ["/m", "/m/", "/m.gguf"]) {
      let progress;
      const options = {
        headers: { Authorization: "Bearer 1" },
        onProgress: (loaded, total) => (progress = loaded / total),
      };
      expect(await replyOf(`${origin}${path}?key=secret`, options)).to.equal("Yes!");
      expect(progress).to.equal(1);
    }
    for (const url of [`${origin}/m?key=secret`, `${origin.replace("//", "//me:secret@")}/m`]) {
      const { message } = await rejectsCode("invalid-argument", suite.load(url), "/m/config.json");
      expect(message).not.to.include("secret");
    }
    expect(await replyOf(new Blob([tiny.gguf()]))).to.equal("Yes!");
  });

  it("takes shards, a template in its own file, further end tokens, and a byte order mark", async () => {
    const names = Object.keys(tiny.tensors);
    const weight_map = Object.fromEntries(
      names.map((name, index) => [name, `part-${index % 2}.safetensors`]),
    );
    const files = {
      ...configured({}),
      "model.safetensors": undefined,
      "model.safetensors.index.json": JSON.stringify({ weight_map }),
      "generation_config.json": `\ufeff${JSON.stringify({ eos_token_id: byteIds("!") })}`,
      "chat_template.jinja": "Q: {{ messages[0].content }}",
    };
    for (const shard of new Set(Object.values(weight_map))) {
      const own = names.filter((name) => weight_map[name] === shard);
      files[shard] = fileOf(
        Object.fromEntries(own.map((name) => [name, ["F32", ...Object.values(tiny.tensors[name])]])),
      );
    }
    expect(await replyOf(files)).to.equal("Yes");
    const model = await suite.load(files);
    expect(model.decode(model.encode(HELLO))).to.equal("Q: Hello");
  });

  it("takes an app's page in place of an optional file for its absence", async () => {
    const page = "<!DOCTYPE html><title>App</title>";
    const optional = ["generation_config.json", "chat_template.jinja", "model.safetensors.index.json"];
    expect(
      await replyOf({ ...tiny.folder(), ...Object.fromEntries(optional.map((name) => [name, page])) }),
    ).to.equal("Yes!");
    await refuses("format", { ...tiny.folder(), "tokenizer.json": page }, "tokenizer.json is damaged");
  });

  it("has the context that the model was trained for, up to 4,096", async () => {
    expect((await suite.load(tiny.gguf())).context).to.equal(64);
    expect((await suite.load(configured({ max_position_embeddings: 131072 }))).context).to.equal(4096);
  });

  it("refuses by name what it cannot run", async () => {
    for (const [key, value] of Object.entries({
      "general.architecture": "mamba",
      "tokenizer.ggml.pre": "tekken",
      "tokenizer.ggml.model": "bert",
      "llama.rope.scaling.type": "yarn",
      "llama.rope.dimension_count": 8,
      "llama.rope.scaling.attn_factor": 2,
      "llama.attention.causal": false,
      "llama.expert_count": 8,
    })) {
      await refuses("unsupported", tiny.gguf({ [key]: value }), key, value);
    }
    await refuses("unsupported", configured({ model_type: "gpt2" }), '"gpt2"', "llama, qwen2");
    await refuses("unsupported", configured({ rope_scaling: { type: "yarn" } }), "yarn");
    const added = { rope_parameters: { rope_type: "default" }, rope_scaling: { rope_type: "yarn" } };
    await refuses("unsupported", configured(added), "yarn");
    await refuses("unsupported", configured({ hidden_act: "relu" }), "relu");
    await refuses("unsupported", configured({ quantization_config: { bits: 4 } }), "quantization_config");
    const qwen = new TinyModel("qwen3");
    qwen.config.model_type = "llama";
    await refuses("unsupported", qwen.folder(), "q_norm");
  });

  it("names what does not add up in a file", async () => {
    const headless = new TinyModel("llama");
    delete headless.tensors["lm_head.weight"];
    await refuses("format", headless.folder(), '"lm_head.weight"');
    await refuses("format", tiny.gguf({ "llama.block_count": 4e9 }), '"blk.1.');
    await refuses("format", tiny.gguf({ "llama.attention.head_count_kv": 4 }), "[32, 64]", "[64, 64]");
    await refuses("format", tiny.gguf({ "llama.embedding_length": "wide" }), "embedding_length", '"wide"');
    await refuses(
      "format",
      tiny.gguf({ "tokenizer.ggml.tokens": undefined }),
      "has no tokenizer.ggml.tokens",
    );
    await refuses(
      "format",
      { ...tiny.folder(), "tokenizer.json": '{"added_tokens":[]}' },
      "tokenizer cannot be read",
    );
  });

  it("refuses another model's tokenizer, and takes an embedding that is padded", async () => {
    const rows = (vocab_size) => new TinyModel("llama", { vocab_size }).folder();
    await refuses("format", rows(256), "the weights have 256. It is another model's");
    await refuses("format", rows(1024), "the weights have 1024. It is another model's");
    await suite.load(rows(384));
  });

  it("loads or refuses a mangled configuration or tokenizer, and leaves nothing", async () => {
    const [random, files, since] = [new Random(1), tiny.folder(), statsSince(suite.gpu)];
    const outcomes = new Set();
    for (let round = 0; round < 150; round++) {
      const name = random.pick(["config.json", "tokenizer.json", "tokenizer_config.json"]);
      const loading = suite.load({
        ...files,
        [name]: mangled(new TextDecoder().decode(files[name]), random),
      });
      outcomes.add(
        await loading.then(
          (model) => model.dispose(),
          (error) => expectError(error, ["format", "unsupported"]).code,
        ),
      );
    }
    expect(outcomes.size).to.equal(3);
    expect(since().liveBytes).to.equal(0);
  });

  it("refuses bad arguments, and a cache that cannot fit, and can be aborted", async () => {
    const since = statsSince(suite.gpu);
    await rejectsCode("invalid-argument", loadLanguageModel("model.gguf"), "WebGpuContext first");
    await rejectsCode("invalid-argument", suite.load(tiny.gguf(), { contextSize: 8 }), '"contextSize"');
    await rejectsCode("invalid-argument", suite.load(tiny.gguf(), { context: 0 }), "context must be");
    const bad = await rejectsCode(
      "invalid-argument",
      suite.load(tiny.folder(), { headers: "secret" }),
      "headers",
    );
    expect(bad.message).not.to.include("secret");
    await rejectsCode("invalid-argument", suite.load("file://x%/a"), "not a valid URL");
    const { origin } = await serveFiles({});
    await rejectsCode(
      "invalid-argument",
      suite.load(origin, { fetch: () => undefined }),
      "must give a Response",
    );
    await rejectsCode("limit", suite.load(tiny.gguf(), { context: 2 ** 30 }), "context");
    const stopper = new AbortController();
    const options = { signal: stopper.signal, onProgress: () => stopper.abort("Enough.") };
    expect(await suite.load(tiny.folder(), options).catch((error) => error)).to.equal("Enough.");
    expect(since().liveBytes).to.equal(0);
  });
}
