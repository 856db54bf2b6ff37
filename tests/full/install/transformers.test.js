// The real transformers.js on the installed `sluice-gpu/ort`, by the manual's recipes.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { hubFolder } from "../../../build/examples/files.js";
import { filesAt } from "../../../build/examples/node/files.js";
import { withChromium } from "../../../scripts/browser.js";
import { serveFolders } from "../../../scripts/serve.js";
import { setUpTransformers } from "../../../scripts/setup/transformers.js";
import { writeFolder } from "../../demo/support/folders.js";
import { VOCABULARY } from "../../js/llm/support/vocabularies.js";
import { openReference } from "../onnx-reference.js";
import { largestDifference } from "../support.js";
import { App } from "./support/app.js";
import { tinyDecoder } from "./support/decoder.js";
import { DAWN, WEBPACK } from "./support/versions.js";

const MINILM = "Xenova/all-MiniLM-L6-v2";

describe("installed with transformers.js", () => {
  let app, inNode;

  /** ONNX Runtime's text, having read only the logits of four tokens and then of five more, and with nothing left. */
  const expected = () => ({ text: inNode.theirs.text, downloadedBytes: 9 * VOCABULARY * 4, liveBytes: 0 });

  before(async () => {
    app = await App.with([...WEBPACK, ...DAWN]);
    fs.cpSync(new URL("transformers", import.meta.url), app.folder, { recursive: true });
    const modules = await setUpTransformers();
    for (const name of ["@huggingface", "onnxruntime-node"])
      fs.symlinkSync(join(modules, name), app.path(`node_modules/${name}`));
    for (const name of ["tiny/decoder", MINILM])
      fs.mkdirSync(app.path(`models/${name}/onnx`), { recursive: true });
    writeFolder(app.path("models/tiny/decoder"), tinyDecoder());
    for (const name of ["config.json", "tokenizer.json", "tokenizer_config.json", "onnx/model.onnx"])
      await fs.promises.writeFile(
        app.path(`models/${MINILM}/${name}`),
        (await filesAt(hubFolder(MINILM)).open(name, {})).body,
      );
    inNode = await app.ask("node", ["in-node.js"]);
  });

  it("generates ONNX Runtime's text in Node as its back end, with the cache on the GPU", () => {
    assert.match(inNode.theirs.text, /^Lock[a-z]{6}$/);
    assert.equal(inNode.theirs.downloadedBytes, 0);
    assert.deepEqual(inNode.ours, expected());
  });

  it("generates and embeds in a page built by webpack, which fetches only our two wasms", async () => {
    await app.run("webpack", [
      "./in-page.js",
      "--mode",
      "production",
      "--no-optimization-minimize",
      "--no-resolve-symlinks",
    ]);
    app.write("page.html", '<script src="dist/main.js"></script>');
    const [server, requests] = [await serveFolders({ "/": app.folder }), []];
    const { continued, ids, embedding } = await withChromium(async (browser) => {
      const page = await browser.newPage();
      await page.route(
        ({ origin }) => origin !== server.origin,
        (route) => route.abort(),
      );
      page.on("request", (request) => requests.push(request.url()));
      await page.goto(`${server.origin}/page.html`);
      return page.evaluate(() => globalThis.results);
    }).finally(server.close);
    assert.deepEqual(
      requests.filter((url) => !url.startsWith(server.origin)),
      [],
    );
    assert.deepEqual(continued, expected());
    assert.ok(largestDifference(embedding, await (await openReference())(ids)) < 1e-4);

    const sizeOf = (path) => fs.statSync(app.path(path)).size;
    const fetched = requests
      .filter((url) => url.endsWith(".wasm"))
      .map((url) => sizeOf(new URL(url).pathname));
    const ours = ["pkg/sluice_bg.wasm", "dist/onnx/onnx.wasm"].map((path) =>
      sizeOf(`node_modules/sluice-gpu/${path}`),
    );
    assert.deepEqual(fetched, ours);
  });
});
