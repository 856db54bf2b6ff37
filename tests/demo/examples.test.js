// Runs the examples of README.md and docs/ in Node, and holds what they print to what their comments say.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { root } from "../../scripts/process.js";

const RECORD = "\u001e";

// Marks where each call's output starts, and keeps it on one line as a comment would.
const PRELUDE = `import { formatWithOptions as __format } from "node:util";
console.log = (...values) => process.stdout.write(
  "${RECORD}" + __format({ breakLength: Infinity, compact: true, depth: Infinity }, ...values));`.replaceAll(
  "\n",
  " ",
);

function examplesIn(file) {
  const text = readFileSync(join(root, file), "utf8");
  return [...text.matchAll(/^```js\n(import .* from "sluice-gpu[^"]*".*\n[^]*?)^```/gm)].map((match) => ({
    code: match[1],
    line: text.slice(0, match.index).split("\n").length + 1,
  }));
}

const squeeze = (text) => text.replace(/\s+/g, "");

/** A comment is the output, spacing aside. It may lead up to it with words and a colon. */
function says(comment, output) {
  const starts = [0, ...Array.from(comment.matchAll(/: /g), ({ index }) => index + 2)];
  return starts.some((start) => squeeze(comment.slice(start)) === squeeze(output));
}

function checkExample(code) {
  const lines = code.split("\n").filter((line) => line.includes("console.log("));
  const comments = lines.map(
    (line) => /\);?\s*\/\/ (.*)$/.exec(line)?.[1] ?? assert.fail(`No comment on: ${line}`),
  );
  const { status, signal, stdout, stderr } = spawnSync(process.execPath, ["--input-type=module"], {
    cwd: root,
    input: `${PRELUDE} ${code}`,
    encoding: "utf8",
    timeout: 60_000,
  });
  assert.equal(status, 0, `The example ended with ${signal ?? status}:\n${stderr}`);
  const outputs = stdout.split(RECORD).slice(1);
  assert.deepEqual(
    outputs.map((output, i) => (says(comments[i] ?? "", output) ? comments[i] : output)),
    comments,
  );
}

describe("the documentation's examples", () => {
  it("include one in the README that prints something", () => {
    assert.ok(examplesIn("README.md").some(({ code }) => code.includes("console.log(")));
  });

  it("would fail on a wrong comment, a missing one, or a throw", () => {
    checkExample("console.log([1, 2]); // the pair: [1, 2]");
    assert.throws(() => checkExample("console.log(1); // 11"), assert.AssertionError);
    assert.throws(() => checkExample("console.log(1);"), /No comment/);
    assert.throws(() => checkExample('throw new Error("broken");'), /broken/);
  });

  const docs = readdirSync(join(root, "docs")).filter((name) => name.endsWith(".md"));
  for (const file of ["README.md", ...docs.map((name) => `docs/${name}`)]) {
    for (const { code, line } of examplesIn(file)) {
      it(`${file}:${line} prints what its comments say`, () => checkExample(code));
    }
  }
});
