// The search and chat pages in Chromium, on tiny models from a loopback server.
import assert from "node:assert/strict";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { writeFolder } from "./support/folders.js";
import { startHub } from "./support/hub.js";
import { loseDevice, notice, press, screenshot } from "./support/page.js";
import { PHONE, useSite } from "./support/site.js";
import { tinyChat, tinyEmbedder } from "./support/tiny-models.js";

const MARKUP = '<img src="x" onerror="document.title=1"><b>bold</b>';
const CUP = Buffer.from(" ☕");
const REPLY = `${MARKUP} ☕ done`;

describe("the model pages", () => {
  const visit = useSite({ otherHosts: true });
  let scratch, hub, page;

  const open = async (name, initScript) => (page = await visit(`${name}.html`, { initScript }));
  const status = (text) => page.locator("#status", { hasText: text }).waitFor();
  const texts = (selector) => page.locator(selector).allTextContents();
  const weightRequests = () => hub.requests.filter((name) => name === "model.safetensors").length;

  async function startLoading(url) {
    await page.locator("#download:enabled").waitFor();
    await page.getByLabel("Model").fill(url);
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
    hub = await startHub({
      embedder: tinyEmbedder(),
      chat: tinyChat([MARKUP, CUP.subarray(0, 2), CUP.subarray(2), " done"]),
      endless: tinyChat(["And", " on"], { endless: true }),
    });
  });

  beforeEach(() => void Object.assign(hub, { requests: [], fault: undefined }));

  after(() => {
    hub?.close();
    rmSync(scratch, { recursive: true, force: true });
  });

  it("download the weights once, until they are deleted", async () => {
    await open("search");
    await load("embedder");
    await page.reload();
    await load("embedder");
    assert.equal(hub.requests.length, 4);
    await press(page, "Delete download");
    await status("deleted");
    await load("embedder");
    assert.equal(weightRequests(), 2);
  });

  it("use the four files that the first release kept, offline, and delete only those", async () => {
    await open("chat");
    const names = ["config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"];
    const gguf = `${hub.url("chat")}tiny%20model.gguf`;
    await page.evaluate(
      async (urls) => {
        const cache = await caches.open("sluice-models");
        for (const url of urls) await cache.put(url, new Response(await (await fetch(url)).blob()));
      },
      [...names.map((name) => hub.url("chat") + name), gguf],
    );
    const kept = () =>
      page.evaluate(async () => (await (await caches.open("sluice-models")).keys()).map(({ url }) => url));
    await page.locator("#download:enabled").waitFor();
    await page.context().setOffline(true);
    await load("chat");
    await press(page, "Delete download");
    await status("deleted");
    assert.deepEqual(await kept(), [gguf]);
    await startLoading(gguf);
    await status("The model is ready.");
    await press(page, "Delete download");
    await status("deleted");
    assert.deepEqual(await kept(), []);
    await page.context().setOffline(false);
  });

  it("chat with a GGUF file that the visitor picks", async () => {
    await open("chat");
    const chooser = page.waitForEvent("filechooser");
    await press(page, "Use a GGUF file");
    const buffer = tinyChat(["From", " disk"])["tiny model.gguf"];
    await (await chooser).setFiles({ name: "my #1.gguf", mimeType: "application/octet-stream", buffer });
    await status("The model is ready.");
    await send("Hello");
    await status("Wrote 2 tokens");
    assert.deepEqual(await texts(".assistant"), ["From disk"]);
  });

  it("show how far a download has come, and cancel it", async () => {
    hub.fault = "stall";
    await open("search");
    await startLoading(hub.url("embedder"));
    await status("Downloading model.safetensors");
    await page.waitForFunction(() => Math.abs(document.querySelector("progress").value - 0.5) < 0.01);
    await screenshot(page, "models-downloading");
    await press(page, "Cancel");
    await status("Stopped.");
    assert.equal(await page.locator(".notice.error").count(), 0);
    hub.fault = undefined;
    await load("embedder");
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
    await page.context().setOffline(false);
    await load("chat");
    assert.equal(await page.locator(".notice.error").count(), 0);
  });

  it("load even where the browser cannot keep the download", async () => {
    await open("search", () => {
      Cache.prototype.put = () => Promise.reject(new DOMException("Quota exceeded.", "QuotaExceededError"));
    });
    await load("embedder");
    await notice(page, "will be downloaded again").waitFor();
  });

  it("load from a folder, and name the file that one lacks", async () => {
    const { "config.json": config, ...others } = tinyEmbedder();
    const folder = writeFolder(join(scratch, "picked"), others);
    writeFolder(join(folder, "pooling"), { "config.json": "{}" });
    async function pick() {
      const chooser = page.waitForEvent("filechooser");
      await press(page, "Use a folder");
      await (await chooser).setFiles(folder);
    }
    await open("search");
    await pick();
    await notice(page, "The folder has no config.json.").waitFor();
    writeFolder(folder, { "config.json": config });
    await pick();
    await status("The model is ready.");
    assert.deepEqual(hub.requests, []);
  });

  it("rank lines, and show markup in them as text", async () => {
    await open("search");
    await load("embedder");
    await search(["a much longer line than the others are", MARKUP, "", "gate lock", "zzz"], "lock gate");
    await status("Searched 4 lines");
    const [lines, scores] = [await texts("#matches span"), await texts("#matches data")];
    assert.deepEqual([lines[0], scores[0]], ["gate lock", "1.00"]);
    assert.ok(scores[1] < 1 && lines.includes(MARKUP));
    assert.equal(await page.locator("main img, main b").count(), 0);
  });

  it("stop a long search, and then do another", async () => {
    await open("search");
    await load("embedder");
    await search(
      Array.from({ length: 5000 }, (_, index) => `${"lock ".repeat(20)}${index}`),
      "gate",
    );
    await page.locator("#amount", { hasText: /^[1-9]\d* of 5001 lines/ }).waitFor();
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
      await press(page, "Stop");
      await status("Stopped.");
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
