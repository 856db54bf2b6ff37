// A GGUF model that is split into files loads by the URL or path of the first.

import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect } from "chai";
import { f32 } from "../../support/bytes.js";
import { afterTest } from "../../support/cleanup.js";
import { openContext } from "../../support/contexts.js";
import { rejectsCode } from "../../support/errors.js";
import { expectValues } from "../support/compare.js";
import { ggufOf } from "../support/gguf.js";
import { serveFiles } from "../support/server.js";

const nameOf = (number) => `m-0000${number}-of-00003.gguf`;
const part = (number, tensors, more) =>
  ggufOf(tensors, {
    "split.no": ["u16", number - 1],
    "split.count": ["u16", 3],
    "split.tensors.count": ["i32", 2],
    ...more,
  });
const PARTS = [
  part(1, {}, { name: ["string", "whole"] }),
  part(2, { a: ["F32", [2], f32(1, 2)] }),
  part(3, { b: ["F32", [1], f32(3)] }),
];

const serve = (parts, admits) =>
  serveFiles(Object.fromEntries(parts.map((file, at) => [`/x/${nameOf(at + 1)}`, file])), admits);

async function expectWhole({ metadata, tensors }) {
  expect([metadata.get("name"), ...tensors.keys()]).to.deep.equal(["whole", "a", "b"]);
  await expectValues(tensors.get("a"), [1, 2]);
  await expectValues(tensors.get("b"), [3]);
}

describe("tensor files in GGUF that are split", () => {
  it("each is fetched once, with the headers", async () => {
    const [gpu, calls] = [await openContext(), []];
    const { origin, requests } = await serve(PARTS, ({ headers }) => headers.authorization === "Bearer t");
    const options = { headers: { authorization: "Bearer t" }, onProgress: (...call) => calls.push(call) };
    await expectWhole(await gpu.loadGguf(`${origin}/x/${nameOf(1)}?download=true`, options));
    expect(requests).to.have.lengthOf(3);
    expect(calls).to.deep.equal(calls.toSorted((a, b) => a[0] - b[0]));
    expect(calls.at(-1)[0]).to.equal(calls.at(-1)[1]);
  });

  it("they are found beside a path, whatever its name holds", async () => {
    const [gpu, folder] = [await openContext(), mkdtempSync(join(tmpdir(), "sluice-"))];
    afterTest(() => rmSync(folder, { recursive: true }));
    const pathOf = (number) => join(folder, `a:é #1%20${nameOf(number)}`);
    PARTS.forEach((file, at) => writeFileSync(pathOf(at + 1), file));
    await expectWhole(await gpu.loadGguf(pathOf(1)));
  });

  it("the first alone, or a later one, is refused with what is needed", async () => {
    const gpu = await openContext();
    await rejectsCode("format", gpu.loadGguf(PARTS[0]), "-00001-of-00003.gguf");
    await rejectsCode("format", gpu.loadGguf(PARTS[1]), "file 2 of 3", "file 1");
  });

  for (const [fault, last, word] of [
    ["is missing", undefined, nameOf(3)],
    ["is truncated", PARTS[2].subarray(0, -1), "truncated"],
    ["is another", PARTS[1], nameOf(3)],
    ["lacks its tensor", part(3, {}), "should have 2"],
    ["repeats a tensor", part(3, { a: ["F32", [1], f32(3)] }), '"a"'],
  ]) {
    it(`one that ${fault} is named, and leaves nothing allocated`, async () => {
      const [gpu, { origin }] = [await openContext(), await serve([PARTS[0], PARTS[1], last])];
      await rejectsCode(["format", "invalid-argument"], gpu.loadGguf(`${origin}/x/${nameOf(1)}`), word);
      expect(gpu.stats().liveBytes).to.equal(0);
    });
  }
});
