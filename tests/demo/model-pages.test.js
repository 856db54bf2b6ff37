// The search and chat pages in Chromium, on tiny models from a loopback server.
import assert from "node:assert/strict";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { writeFolder } from "./support/folders.js";
import { COMPLAINT, startHub } from "./support/hub.js";
import { pick, readout } from "./support/jobs.js";
import { loadModule } from "./support/modules.js";
import { assertInView, focused, loseDevice, notice, press, screenshot } from "./support/page.js";
import { startRedirects } from "./support/redirects.js";
import { PHONE, useSite } from "./support/site.js";
import { tinyChat, tinyEmbedder } from "./support/tiny-models.js";

const MARKUP = '<img src="x" onerror="document.title=1"><b>bold</b>';
const FOUR_FILES = ["config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"];
const CUP = Buffer.from(" ☕");
const REPLY = `${MARKUP} ☕ done`;

describe("the model pages", () => {
  const visit = useSite({ otherHosts: true });
  const folders = {
    embedder: tinyEmbedder(),
    chat: tinyChat([MARKUP, CUP.subarray(0, 2), CUP.subarray(2), " done"]),
    endless: tinyChat(["And", " on"], { endless: true }),
    brief: tinyChat(["And", " on"], { endless: true, context: 48 }),
  };
  let scratch, hub, redirects, page;

  const open = async (name, options) => (page = await visit(`${name}.html`, options));
  const status = (text) => readout(page, text);
  const texts = (selector) => page.locator(selector).allTextContents();
  const weightRequests = () => hub.requests.filter((name) => name === "model.safetensors").length;
  const kept = () =>
    page.evaluate(async () => (await (await caches.open("sluice-models")).keys()).map(({ url }) => url));

  /** As the first release did: each file as a blob with no headers, under the address that was asked for. */
  async function keepAsFirstRelease(folder, files) {
    const entries = FOUR_FILES.filter((name) => files[name]).map((name) => [
      name,
      new Uint8Array(Buffer.from(files[name])),
    ]);
    await page.evaluate(
      async ([folder, entries]) => {
        const cache = await caches.open("sluice-models");
        for (const [name, bytes] of entries)
          await cache.put(new URL(name, folder), new Response(new Blob([bytes])));
      },
      [folder, entries],
    );
  }

  async function deleteKept(address) {
    await press(page, `Delete ${address}`);
    await page
      .locator("#kept li", { has: page.getByText(address, { exact: true }), hasText: "Deleted" })
      .waitFor();
  }

  async function startLoading(url) {
    await page.locator("#download:enabled").waitFor();
    await page.getByLabel("Model", { exact: true }).fill(url);
    await press(page, "Load");
  }

  async function load(folder) {
    await startLoading(hub.url(folder));
    await status("The model is ready.");
  }

  async function search(lines, query) {
    await page.getByLabel("Your lines").evaluate((box, text) => (box.value = text), lines.join("\n"));
    await page.getByLabel("Look for").fill(query);
    await press(page, "Search");
  }

  async function send(message) {
    await page.getByLabel("Message").fill(message);
    await page.getByLabel("Message").press("Enter");
  }

  before(async () => {
    scratch = mkdtempSync(join(tmpdir(), "sluice-models-"));
    [hub, redirects] = [await startHub(folders), await startRedirects(folders.chat)];
  });

  beforeEach(() => void Object.assign(hub, { requests: [], fault: undefined, complains: undefined }));

  after(() => {
    hub?.close();
    redirects?.close();
    rmSync(scratch, { recursive: true, force: true });
  });

  it("download once through a hub's redirects, and list what is kept of each address until it is deleted", async () => {
    await open("chat");
    const gguf = `${redirects.url}tiny%20model.gguf`;
    async function loadBoth() {
      for (const address of [redirects.url, `${gguf}?token=secret`]) {
        await startLoading(address);
        await status("The model is ready.");
      }
      return redirects.requests.splice(0).filter((name) => folders.chat[name]);
    }
    assert.equal((await loadBoth()).length, 5);
    await page.reload();
    await loadBoth().then((requests) => assert.deepEqual(requests, []));
    await send("Hello");
    assert.match(await status("Wrote"), /Wrote 4 tokens, at [\d.]+ tokens a second\.$/);
    await screenshot(page, "chat-kept");

    await page.goto(page.url().replace("chat.html", "search.html"));
    await page.setViewportSize(PHONE);
    await page.locator("#kept li").first().waitFor();
    assert.deepEqual(await texts("#kept .address"), [redirects.url, gguf]);
    const megabytes = (names) =>
      (names.reduce((sum, name) => sum + folders.chat[name].length, 0) / 1e6).toFixed(1);
    assert.deepEqual(
      await texts("#kept [role=status]"),
      [FOUR_FILES, ["tiny model.gguf"]].map((names) => `${megabytes(names)} MB`),
    );
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), PHONE.width);
    await page.getByRole("button", { name: "Delete" }).first().dblclick();
    await page.getByText("Deleted").waitFor();
    assert.deepEqual([await kept(), await focused(page)], [[`${gguf}?token=secret`], "Deleted"]);
    await screenshot(page, "search-kept-phone");
    await deleteKept(gguf);
    assert.deepEqual(await kept(), []);
  });

  it("use what the first release kept, offline, even after the wrong page has tried it, and delete it", async () => {
    await open("search");
    for (const folder of ["embedder", "chat"]) await keepAsFirstRelease(hub.url(folder), folders[folder]);
    await startLoading(hub.url("chat"));
    await notice(page, 'of type "llama"').waitFor();
    await page.route(`${hub.url("").slice(0, -1)}**`, (route) => route.abort());
    await load("embedder");
    await search(["weir", "gate"], "gate");
    await status("Searched 2 lines");
    await page.goto(page.url().replace("search.html", "chat.html"));
    await load("chat");
    await send("Hello");
    await status("Wrote 4 tokens");
    assert.deepEqual(hub.requests, ["config.json"]);
    await deleteKept(hub.url("chat"));
    assert.deepEqual(
      await kept(),
      FOUR_FILES.map((name) => hub.url("embedder") + name),
    );
    await deleteKept(hub.url("embedder"));
    assert.deepEqual(await kept(), []);
  });

  for (const [name, right, wrong] of [
    ["search", "embedder", "chat"],
    ["chat", "chat", "embedder"],
  ]) {
    it(`load on the ${name} page once an address is put right, whatever the first release kept of it`, async () => {
      await open(name);
      for (const [files, complains, reason] of [
        [folders[wrong], undefined, /"(llama|bert)"/],
        [folders[right], () => true, /In place of config.json, .*Too many requests/],
        [folders[right], (name) => name === "tokenizer_config.json", /In place of tokenizer_config.json/],
        [
          { ...folders[right], "model.safetensors": folders[wrong]["model.safetensors"] },
          undefined,
          /weights/,
        ],
      ]) {
        [folders.changing, hub.complains] = [files, complains];
        await startLoading(hub.url("changing"));
        await notice(page, reason).waitFor();
        assert.deepEqual(await kept(), []);
      }
      folders.changing = folders[right];
      await load("changing");
      for (const poison of [
        { "config.json": COMPLAINT },
        { "tokenizer_config.json": COMPLAINT },
        folders[wrong],
      ]) {
        await keepAsFirstRelease(hub.url("changing"), poison);
        hub.requests = [];
        await load("changing");
        await load("changing");
        assert.equal(weightRequests(), 1);
      }
    });
  }

  it("chat with a GGUF file that the visitor picks, whatever its name, and say which limits a reply met", async () => {
    await open("chat", { viewport: PHONE });
    await pick(page, "Use a GGUF file", {
      [`${MARKUP.replace("/", "")} #1`]: folders.brief["tiny model.gguf"],
    });
    await status("The model is ready.");
    assert.equal(await page.locator("main img, main b").count(), 0);
    await send("Hello");
    const first = await status("Wrote");
    assert.match(first, /Wrote (\d+) tokens, .* cut off at its limit of \1 tokens\.$/);
    await page.getByLabel("Message").fill("More");
    await page.getByRole("button", { name: "Send" }).press("Enter");
    await status("did not see the first 2 messages");
    await assertInView(page, page.locator("#run"), page.locator("#run-readout"));
    assert.equal(await focused(page), "Message");
    await screenshot(page, "chat-limits-phone");
    await page.getByRole("button", { name: "New chat" }).click();
    assert.equal((await page.locator("#run-readout").innerText()).trim(), "");
    await pick(page, "Use a GGUF file", {
      "README.md": "# Tiny",
      "tiny.gguf": folders.brief["tiny model.gguf"],
    });
    await page.getByText("In use: tiny.gguf").waitFor();
  });

  it("chat with a GGUF file at an address of any ending, and say so where it is not kept", async () => {
    const gguf = folders.chat["tiny model.gguf"];
    const html = Buffer.from("<!doctype html><title>A model</title>");
    folders.pasted = { "LOUD.GGUF": gguf, "sha256-0f": gguf, "page.gguf": html, page: html };
    await open("chat");
    for (const [name, reason] of [
      ["page.gguf", "not GGUF, but an HTML"],
      ["page", /page\/config.json: .* status 404/],
    ]) {
      await startLoading(hub.url("pasted") + name);
      await notice(page, reason).waitFor();
    }
    for (const name of ["LOUD.GGUF", "sha256-0f"]) {
      await startLoading(`${hub.url("pasted")}${name}?download=true`);
      await page.locator("#in-use", { hasText: name }).waitFor();
    }
    await notice(page, /did not keep sha256-0f, .* does not end in .gguf/).waitFor();
    assert.deepEqual(await kept(), [`${hub.url("pasted")}LOUD.GGUF?download=true`]);
    await send("Hello");
    await status("Wrote 4 tokens");
  });

  it("take the address of a page of Hugging Face for that of its download", async () => {
    const { downloadAddress } = await loadModule("models/hub.ts");
    const model = "https://huggingface.co/owner/model";
    assert.equal(downloadAddress(`${model}/blob/main/x.gguf`), `${model}/resolve/main/x.gguf`);
    assert.equal(downloadAddress(`${model}/tree/main`), `${model}/resolve/main`);
    for (const end of ["", "/", "?library=transformers", "#usage"])
      assert.equal(downloadAddress(model + end), `${model}/resolve/main/`);
    for (const address of [`${model}/resolve/main/blob/x.gguf`, `${hub.url("owner")}model/blob/main/x.gguf`])
      assert.equal(downloadAddress(address), address);
  });

  it("keep the working model through a mistyped address and a cancelled download, with no button moved", async () => {
    await open("search", { viewport: PHONE });
    const placeOfCancel = () => page.locator("#cancel").evaluate((it) => [it.offsetLeft, it.offsetTop]);
    const place = await placeOfCancel();
    await load("embedder");
    await startLoading(hub.url("embeder"));
    await assertInView(page, notice(page, "status 404"), page.locator("#download"));
    await screenshot(page, "models-mistyped-phone");

    [folders.slow, hub.fault] = [folders.embedder, "stall"];
    await startLoading(hub.url("slow"));
    await status("Downloading model.safetensors");
    await page.waitForFunction(() => Math.abs(document.querySelector("progress").value - 0.5) < 0.01);
    assert.deepEqual(await placeOfCancel(), place);
    await screenshot(page, "models-downloading-phone");
    assert.equal(await focused(page), "Cancel");
    await page.keyboard.press("Enter");
    await status("Stopped.");
    assert.deepEqual([await page.locator(".notice.error").count(), await focused(page)], [0, "Load"]);
    assert.match(await page.locator("#in-use").textContent(), /embedder\/$/);
    await search(["weir", "gate"], "gate");
    await status("Searched 2 lines");

    hub.fault = undefined;
    await load("slow");
    await page.locator("#cancel").click({ force: true });
    assert.deepEqual([await placeOfCancel(), (await kept()).length], [place, 8]);
    await status("The model is ready.");
  });

  it("explain each way that a download fails, and keep nothing of it", async () => {
    await open("chat");
    const reasons = {
      busy: /model.safetensors: .* status 503/,
      cut: /connection broke off/,
      portal: /model.safetensors is damaged/,
    };
    for (const [fault, reason] of Object.entries(reasons)) {
      hub.fault = fault;
      await startLoading(hub.url("chat"));
      await notice(page, reason).waitFor();
      await screenshot(page, `models-${fault}`);
    }
    hub.fault = undefined;
    await startLoading(hub.url("embedder"));
    await notice(page, 'model_type is "bert"').waitFor();
    await page.context().setOffline(true);
    await startLoading(hub.url("chat"));
    await notice(page, "could not be reached").waitFor();
    assert.deepEqual(await kept(), []);
    await page.context().setOffline(false);
    await load("chat");
    assert.equal(await page.locator(".notice.error").count(), 0);
  });

  it("load even where the browser cannot keep the download", async () => {
    await open("search", {
      initScript: () => {
        Cache.prototype.put = () => Promise.reject(new DOMException("Quota exceeded.", "QuotaExceededError"));
      },
    });
    await load("embedder");
    await notice(page, "will be downloaded again").waitFor();
  });

  it("load from a folder, and name the file that one lacks or that is another model's", async () => {
    const { "config.json": config, ...others } = folders.embedder;
    const folder = writeFolder(join(scratch, "picked"), others);
    writeFolder(join(folder, "pooling"), { "config.json": "{}" });
    await open("search");
    for (const [files, reason] of [
      [{}, "The folder has no config.json."],
      [{ "config.json": `${config}`.replace('layers":1', 'layers":2') }, /two models: .*encoder.layer.1/],
      [
        { "config.json": config, "tokenizer.json": folders.chat["tokenizer.json"] },
        /tokenizer.json is another model's/,
      ],
      [
        { "tokenizer.json": tinyEmbedder("abc")["tokenizer.json"] },
        "it has 9 tokens, and the weights have 55",
      ],
    ]) {
      await pick(page, "Use a folder", writeFolder(folder, files));
      await notice(page, reason).waitFor();
      assert.ok(await page.locator("#run").isDisabled());
    }
    await pick(page, "Use a folder", writeFolder(folder, others));
    await status("The model is ready.");
    assert.deepEqual(hub.requests, []);
  });

  it("rank lines, show markup in them as text, and say which limits a search met", async () => {
    await open("search", { viewport: PHONE });
    await load("embedder");
    await search(["a much longer line than the others are", MARKUP, "", "gate lock", "zzz"], "lock gate");
    assert.match(await status("Searched 4 lines"), /ms\.$/);
    await assertInView(page, page.locator("#run"), page.locator("#matches li").first());
    assert.equal(await focused(page), "Search");
    const [lines, scores] = [await texts("#matches span"), await texts("#matches data")];
    assert.deepEqual([lines[0], scores[0]], ["gate lock", "1.00"]);
    assert.ok(scores[1] < 1 && lines.includes(MARKUP));
    assert.equal(await page.locator("main img, main b").count(), 0);

    // With the two tokens around it, the first has 256.
    const [fits, long] = [`${"a ".repeat(253)}b`, `${"a ".repeat(254)}b`];
    await search([fits, long, ..."cdefghijklmnopqrstu"], long);
    assert.match(
      await status("Searched 21 lines"),
      /best 20 are shown\. .* 256 tokens of the query and of 1 line count\.$/,
    );
    assert.deepEqual(
      [(await texts("#matches li")).length, await texts("#matches span:has(+ small)")],
      [20, [long]],
    );
    await screenshot(page, "search-limits-phone");
  });

  it("stop a long search, and then do another", async () => {
    await open("search");
    await load("embedder");
    await search(
      Array.from({ length: 5000 }, (_, index) => `${"lock ".repeat(20)}${index}`),
      "gate",
    );
    await status(/ [1-9]\d* of 5001 lines/);
    await press(page, "Stop");
    await status("Stopped.");
    await search(["weir", "gate"], "gate");
    await status("Searched 2 lines");
    assert.deepEqual(await texts("#matches span"), ["gate", "weir"]);
  });

  it("show markup from the visitor and the model as text, and a character split over two tokens whole", async () => {
    await open("chat");
    await load("chat");
    await send(MARKUP);
    await status("Wrote 4 tokens");
    assert.deepEqual(await texts("#log p"), [MARKUP, REPLY]);
    assert.equal(await page.locator("main img, main b").count(), 0);
    await page.setViewportSize(PHONE);
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), PHONE.width);
    await screenshot(page, "chat-markup-narrow");
    await press(page, "New chat");
    assert.deepEqual(await texts("#log p"), []);
  });

  it("stream a reply, stop it, and go on with the conversation", async () => {
    await open("chat");
    await load("endless");
    await page.getByLabel("Vary the replies").check();
    for (const turn of [0, 1]) {
      await send("Go on");
      await page.locator(".assistant").nth(turn).getByText("And on on").waitFor();
      await status(/Replying… \d+ tokens, at [\d.]+ tokens a second/);
      await press(page, "Stop");
      await status("Stopped. Wrote");
    }
    for (const reply of await texts(".assistant")) assert.match(reply, /^And( on){2,510}$/);
  });

  it("leave a message that is too long in its box", async () => {
    await open("chat");
    await load("chat");
    await send("x".repeat(2000));
    await notice(page, "The message is too long").waitFor();
    assert.equal((await page.getByLabel("Message").inputValue()).length, 2000);
    assert.deepEqual(await texts("#log p"), []);
  });

  it("load the model again on a new device", async () => {
    await open("chat");
    await load("chat");
    await loseDevice(page);
    await page.locator("#run:enabled").waitFor();
    await send("Still there?");
    await status("Wrote 4 tokens");
    assert.deepEqual(await texts(".assistant"), [REPLY]);
    assert.equal(weightRequests(), 1);
  });
});
