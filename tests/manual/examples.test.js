// Runs the examples of README.md and docs/, and holds what they print to what their comments say.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { basename, join } from "node:path";
import { openFolder, withChromium } from "../../scripts/browser.js";
import { buildFolder } from "../../scripts/outputs.js";
import { root } from "../../scripts/process.js";
import { readFolder, writeFolder } from "../demo/support/folders.js";
import { tinyChat } from "../demo/support/tiny-models.js";
import { FLOAT, model, node } from "../js/onnx/files.js";
import { PAGES, read, tokensOf } from "./support/pages.js";

const RECORD = "\u001e";

// Marks where each call's output starts, and keeps it on one line as a comment would.
const PRELUDE = `import { formatWithOptions as __format } from "node:util";
console.log = (...values) => process.stdout.write(
  "${RECORD}" + __format({ breakLength: Infinity, compact: true, depth: Infinity }, ...values));`.replaceAll(
  "\n",
  " ",
);

/** Examples run here, beside tiny stand-ins for the models that they name, which give the real ones' answers. */
const FOLDER = writeFolder(join(buildFolder, "manual"), {
  "SmolLM2-135M-Instruct-Q8_0.gguf": tinyChat(["The capital of France", " is Paris."])["tiny model.gguf"],
  "model.onnx": model({ nodes: [node("Relu", "x", "y")], inputs: { x: [FLOAT, ["batch", 2]] } }),
});

/** What a page's examples may import. */
const FILES = {
  "sluice-gpu": "dist/index.js",
  "sluice-gpu/llm": "dist/llm/index.js",
  "three/webgpu": "node_modules/three/build/three.webgpu.js",
};

const squeeze = (text) => text.replace(/\s+/g, "");

/** A comment is the output, spacing aside. It may lead up to it with words and a colon. */
function says(comment, output) {
  const starts = [0, ...Array.from(comment.matchAll(/: /g), ({ index }) => index + 2)];
  return starts.some((start) => squeeze(comment.slice(start)) === squeeze(output));
}

function runInNode(code) {
  const { status, signal, stdout, stderr } = spawnSync(process.execPath, ["--input-type=module"], {
    cwd: FOLDER,
    input: `${PRELUDE} ${code}`,
    encoding: "utf8",
    timeout: 60_000,
  });
  assert.equal(status, 0, `The example ended with ${signal ?? status}:\n${stderr}`);
  return stdout.split(RECORD).slice(1);
}

function runInPage(code) {
  return withChromium(async (browser) => {
    const page = await openFolder(browser, root);
    await page.route(`${page.url()}*.gguf`, (route) =>
      route.fulfill({ path: join(FOLDER, basename(route.request().url())) }),
    );
    return page.evaluate(
      async (source) => {
        const outputs = [];
        console.log = (...values) => outputs.push(values.join(" "));
        await import(URL.createObjectURL(new Blob([source], { type: "text/javascript" })));
        return outputs;
      },
      code.replace(/(?<=from ")[^"]+/g, (name) => new URL(FILES[name], page.url())),
    );
  });
}

async function checkScript(code) {
  const lines = code.split("\n").filter((line) => line.includes("console.log("));
  assert.ok(lines.length > 0, "The example prints nothing.");
  const comments = lines.map(
    (line) => /\);?\s*\/\/ (.*)$/.exec(line)?.[1] ?? assert.fail(`No comment on: ${line}`),
  );
  const outputs = await (/\b(document|caches)\./.test(code) ? runInPage : runInNode)(code);
  assert.deepEqual(
    outputs.map((output, i) => (says(comments[i] ?? "", output) ? comments[i] : output)),
    comments,
  );
}

/** tests/full/install/rust.test.js runs these files. */
const quotes = (file) => (code) => assert.ok(read(file).includes(code), `It is not part of ${file}.`);

/** tests/full/install/transformers.test.js runs these. */
function isRecipe(code) {
  const files = Object.values(readFolder(join(root, "tests/full/install/transformers")));
  const isQuoted = files.some((bytes) => squeeze(String(bytes)).includes(squeeze(code)));
  assert.ok(isQuoted, "It is not part of a recipe that is tested.");
}

const CHECKS = {
  javascript: isRecipe,
  js: checkScript,
  rust: quotes("examples/rust/src/lib.rs"),
  toml: quotes("examples/rust/Cargo.toml"),
};

describe("the manual's examples", () => {
  it("would fail on a wrong comment, a missing one, or a throw", async () => {
    await checkScript("console.log([1, 2]); // the pair: [1, 2]");
    await assert.rejects(checkScript("console.log(1); // 11"), assert.AssertionError);
    await assert.rejects(checkScript("console.log(document.title.length); // 1"), assert.AssertionError);
    await assert.rejects(checkScript("console.log(1);"), /No comment/);
    await assert.rejects(checkScript('console.log(1); // 1\nthrow new Error("broken");'), /broken/);
  });

  for (const file of PAGES) {
    // Shell commands are run by tests/demo/model-commands.test.js and tests/full/, and the Python page's program,
    // which needs NumPy and a browser, by tests/full/python/.
    const elsewhere = file === "docs/python.md" ? ["sh", "python"] : ["sh"];
    const examples = tokensOf(file, "code").filter(({ lang }) => !elsewhere.includes(lang));
    for (const [index, { lang, text }] of examples.entries()) {
      it(`${file}, example ${index + 1}, holds`, () => {
        assert.ok(lang in CHECKS, `Nothing runs a block of "${lang}".`);
        return CHECKS[lang](text);
      });
    }
  }
});
