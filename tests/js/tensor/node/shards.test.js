// A sharded model loads by the URL of its index, from a server on loopback.

import { expect } from "chai";
import { f32 } from "../../support/bytes.js";
import { openContext } from "../../support/contexts.js";
import { rejectsCode } from "../../support/errors.js";
import { expectValues } from "../support/compare.js";
import { fileOf } from "../support/safetensors.js";
import { serveFiles } from "../support/server.js";

const INDEX = "/model/model.safetensors.index.json";
const FIRST = fileOf({ a: ["F32", [2], f32(1, 2)], b: ["F32", [1], f32(3)] });
const SECOND = fileOf({ c: ["F32", [1], f32(4)] });
const WEIGHT_MAP = { a: "1.safetensors", c: "2.safetensors", b: "1.safetensors" };

/** Serves the model, with `changes` in place of some of its files. */
async function serveModel(changes) {
  const files = {
    [INDEX]: JSON.stringify({ metadata: { total_size: 16 }, weight_map: WEIGHT_MAP }),
    "/model/1.safetensors": FIRST,
    "/model/2.safetensors": SECOND,
    ...changes,
  };
  const { origin, requests } = await serveFiles(files);
  return { url: origin + INDEX, requests };
}

describe("tensor files in shards", () => {
  it("each shard is fetched once, from beside the index", async () => {
    const [gpu, { url, requests }] = [await openContext(), await serveModel()];
    const calls = [];
    const onProgress = (loaded, total) => calls.push([loaded, total]);
    const tensors = await gpu.loadSafetensors(`${url}?download=true`, { onProgress });
    expect(tensors).to.have.all.keys("a", "b", "c");
    await expectValues(gpu.concat(["a", "b", "c"].map((name) => tensors.get(name))), [1, 2, 3, 4]);
    const paths = requests.map(({ url }) => url.split("?")[0]);
    expect(paths).to.have.members([INDEX, "/model/1.safetensors", "/model/2.safetensors"]);
    expect(calls).to.deep.equal(calls.toSorted((a, b) => a[0] - b[0]));
    expect(calls.at(-1)[0]).to.equal(calls.at(-1)[1]);
  });

  for (const [fault, changes, word] of [
    ["a missing shard", { "/model/2.safetensors": undefined }, "2.safetensors"],
    ["a truncated shard", { "/model/2.safetensors": SECOND.subarray(0, -1) }, "truncated"],
    ["a shard without its tensor", { "/model/2.safetensors": fileOf({}) }, '"c"'],
    ["an index with no weight map", { [INDEX]: "{}" }, "weight_map"],
    ["an index that is a web page", { [INDEX]: "<!doctype html><p>Sign in</p>" }, "HTML"],
  ]) {
    it(`${fault} is named, and leaves nothing allocated`, async () => {
      const [gpu, { url }] = [await openContext(), await serveModel(changes)];
      await rejectsCode(["format", "invalid-argument"], gpu.loadSafetensors(url), word);
      expect(gpu.stats().liveBytes).to.equal(0);
    });
  }
});
