// The examples' command lines, on tiny models from a folder and from a loopback server.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { existsSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { compileExamples } from "../../scripts/compile-examples.js";
import { TinyModel } from "../js/llm/support/models.js";
import { readFolder, writeFolder } from "./support/folders.js";
import { COMPLAINT, startHub } from "./support/hub.js";
import { startRedirects } from "./support/redirects.js";
import { tinyChat, tinyEmbedder } from "./support/tiny-models.js";

describe("the model commands", () => {
  const folders = { embedder: tinyEmbedder(), chat: tinyChat(["Red", "\x1b[31m", " alert"]) };
  folders.mute = {
    ...folders.chat,
    "chat_template.jinja": Buffer.from("{{ raise_exception('It does not chat.') }}"),
  };
  let scratch, examples, hub, redirects;

  /** `watch` sees the child as it runs. */
  function command(name, args, { input = "", watch } = {}) {
    const options = { env: { ...process.env, XDG_CACHE_HOME: join(scratch, "cache") } };
    return new Promise((resolve) => {
      const child = execFile(
        process.execPath,
        [join(examples, "node", `${name}.js`), ...args],
        options,
        (_, stdout, stderr) => resolve({ status: child.exitCode, stdout, stderr }),
      );
      child.stdin.end(input);
      watch?.(child);
    });
  }

  const cachedWeights = () =>
    readdirSync(join(scratch, "cache"), { recursive: true }).filter((path) =>
      /\.(safetensors|gguf)/.test(path),
    );

  before(async () => {
    examples = await compileExamples();
    [hub, redirects] = [await startHub(folders), await startRedirects(folders.embedder)];
  });

  beforeEach(() => {
    scratch = mkdtempSync(join(tmpdir(), "sluice-commands-"));
    Object.assign(hub, { requests: [], fault: undefined, complains: undefined });
  });

  afterEach(() => rmSync(scratch, { recursive: true, force: true }));

  after(() => [hub, redirects].forEach((server) => server?.close()));

  it("embed texts with a progress bar, downloading the model once through a hub's redirects", async () => {
    const args = ["--model", redirects.url, "a longer text", "weir", "lock ".repeat(64)];
    const first = await command("embed", args);
    assert.match(first.stderr, /Downloading model.safetensors \[#{24}\]/);
    assert.deepEqual(first.stderr.match(/Only the first .*?: \w+/g), [
      "Only the first 256 tokens count of: lock",
    ]);
    const rows = first.stdout
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
    assert.deepEqual(
      rows.map(({ text }) => text),
      args.slice(2),
    );
    for (const { embedding } of rows) assert.ok(Math.abs(Math.hypot(...embedding) - 1) < 1e-5);
    const second = await command("embed", args);
    assert.deepEqual([second.status, second.stdout, redirects.requests.length], [0, first.stdout, 4]);
  });

  it("rank the lines of standard input with a model from a folder", async () => {
    const folder = writeFolder(join(scratch, "model"), tinyEmbedder());
    const { stdout } = await command("embed", ["--model", folder, "--query", "lock gate"], {
      input: "zzz\r\n\r\ngate lock\r\n",
    });
    assert.match(stdout, /^ 1\.000 {2}gate lock\n[ -]0\.\d{3} {2}zzz\n$/);
  });

  it("find a folder whose address has a query and no last slash", async () => {
    const address = `${hub.url("embedder").replace(/\/$/, "")}?download=true`;
    const { status, stdout } = await command("embed", ["--model", address, "weir"]);
    assert.deepEqual([status, JSON.parse(stdout).text], [0, "weir"]);
  });

  it("answer a message, or each line, without passing control characters to the terminal", async () => {
    const model = ["--model", hub.url("chat")];
    const cut = await command("chat", [...model, "--max-tokens", "1", "Hello"]);
    assert.equal(cut.stdout, "Red\n");
    assert.match(cut.stderr, /cut off at its limit of 1 token/);
    const { status, stdout } = await command("chat", model, { input: "Hello\n\nAgain\n" });
    assert.deepEqual([status, stdout], [0, "Red[31m alert\nRed[31m alert\n"]);
  });

  it("chat with a GGUF file from a path, or from a URL, whose file it keeps unless that is damaged", async () => {
    const name = "tiny model.gguf";
    const path = join(writeFolder(join(scratch, "model"), tinyChat(["On", " disk"])), name);
    assert.equal((await command("chat", ["--model", path, "Hello"])).stdout, "On disk\n");
    const args = ["--model", `${hub.url("chat")}${name}?download=true`, "Hello"];
    hub.fault = "portal";
    assert.match((await command("chat", args)).stderr, /tiny model.gguf is damaged/);
    hub.fault = undefined;
    assert.equal((await command("chat", args)).stdout, "Red[31m alert\n");
    assert.deepEqual([hub.requests, cachedWeights().length], [[name, name], 1]);
  });

  it("explain a failed download, and keep nothing of it", async () => {
    const reasons = {
      busy: /status 503/,
      cut: /connection broke off/,
      portal: /model.safetensors is damaged/,
    };
    for (const [fault, reason] of Object.entries(reasons)) {
      hub.fault = fault;
      const { status, stderr } = await command("embed", ["--model", hub.url("embedder"), "weir"]);
      assert.match(stderr, reason);
      assert.deepEqual([status, cachedWeights()], [1, []]);
    }
  });

  const kept = (folder) =>
    join(scratch, "cache/sluice/models", encodeURIComponent(new URL(hub.url("")).host), folder);

  it("keep nothing from an address that serves another model, or an error with status 200", async () => {
    for (const [name, folder, complains, reason] of [
      ["embed", "chat", undefined, /of type "llama"/],
      ["chat", "mute", undefined, /It does not chat/],
      ["chat", "chat", (name) => name === "tokenizer_config.json", /sent an error: .*Too many requests/],
    ]) {
      hub.complains = complains;
      const { status, stderr } = await command(name, ["--model", hub.url(folder), "weir"]);
      assert.match(stderr, reason);
      assert.deepEqual([status, readdirSync(kept(folder))], [1, []]);
    }
  });

  it("replace kept files that do not load, all of them", async () => {
    const index = "model.safetensors.index.json";
    writeFolder(kept("embedder"), { ...folders.embedder, "config.json": COMPLAINT });
    writeFolder(kept("chat"), { ...folders.chat, [index]: '{"weight_map":{"a":"gone.safetensors"}}' });
    assert.equal((await command("embed", ["--model", hub.url("embedder"), "weir"])).status, 0);
    assert.equal((await command("chat", ["--model", hub.url("chat"), "Hello"])).stdout, "Red[31m alert\n");
    assert.deepEqual(readFolder(kept("embedder")), folders.embedder);
    assert.ok(!existsSync(join(kept("chat"), index)));
  });

  it("keep nothing of an interrupted download", async () => {
    hub.fault = "stall";
    const watch = (child) =>
      child.stderr.on("data", (text) => /safetensors \[#{12}-/.test(text) && child.kill("SIGINT"));
    const { status, stderr } = await command("embed", ["--model", hub.url("embedder"), "weir"], { watch });
    assert.match(stderr, /Stopped\.\n$/);
    assert.deepEqual([status, cachedWeights()], [1, []]);
  });

  it("train an adapter under either spelling of rope's base, and refuse by name a model unlike SmolLM2", async () => {
    function train(changes, more) {
      const usual = { num_hidden_layers: 1, tie_word_embeddings: true, rope_scaling: null };
      const model = new TinyModel("llama", { ...usual, ...changes });
      Object.assign(model.tensors, more);
      const folder = writeFolder(join(scratch, "model"), model.folder());
      return command("train", ["adapter", "--model", folder, "--steps", "1", "--text", "A weir"]);
    }
    const older = await train({ rope_theta: 5 });
    assert.match(older.stdout, /^step 1: loss \d/, older.stderr);
    const newer = await train({
      rope_theta: undefined,
      rope_parameters: { rope_type: "default", rope_theta: 5 },
    });
    assert.equal(newer.stdout, older.stdout);

    for (const [changes, more, reason] of [
      [
        { tie_word_embeddings: false, rope_scaling: { factor: 8 } },
        {},
        /lm_head of its own, and rope_scaling\./,
      ],
      [
        { rope_parameters: { rope_type: "llama3" }, hidden_act: "gelu", head_dim: 8 },
        { "model.norm.bias": { shape: [1], data: Float32Array.of(1) } },
        /rope_type "llama3", and hidden_act "gelu", and head_dim 8, and model\.norm\.bias\./,
      ],
    ]) {
      const { status, stdout, stderr } = await train(changes, more);
      assert.match(stderr, reason);
      assert.deepEqual([status, stdout], [1, ""]);
    }
  });

  it("refuse bad arguments before they download anything", async () => {
    for (const [args, reason] of [
      [["--top-k", "0"], /--top-k needs a whole number of 1 or more, not "0"/],
      [["--temperature", "warm"], /--temperature needs a number of 0 or more/],
      [["--model", scratch], /has no config.json/],
    ]) {
      const { status, stderr } = await command("chat", ["--model", hub.url("chat"), ...args, "Hello"]);
      assert.match(stderr, reason);
      assert.deepEqual([status, hub.requests], [1, []]);
    }
  });
});
