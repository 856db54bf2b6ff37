// Packed matrices against the `gguf` package, which writes a split model of random blocks and unpacks them itself.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { WebGpuContext } from "sluice-gpu";
import { setUpLlama } from "../../scripts/setup/llama.js";

const TYPES = ["Q4_0", "Q4_1", "Q5_0", "Q5_1", "Q8_0", "Q4_K", "Q5_K", "Q6_K", "IQ4_NL", "IQ4_XS"];

describe("GGUF blocks", () => {
  let gpu, folder, metadata, tensors;

  /** WGSL may lose the sign of a zero, which `!==` does not see. */
  async function differences(a, b) {
    assert.deepEqual(a.shape, b.shape);
    const [got, wanted] = await Promise.all([a.data(), b.data()]);
    return got.filter((value, at) => value !== wanted[at]).length;
  }

  before(async () => {
    const { python } = await setUpLlama();
    folder = mkdtempSync(join(tmpdir(), "sluice-"));
    execFileSync(python, [
      fileURLToPath(new URL("blocks.py", import.meta.url)),
      join(folder, "m.gguf"),
      ...TYPES,
    ]);
    gpu = await WebGpuContext.create();
    ({ metadata, tensors } = await gpu.loadGguf(join(folder, "m-00001-of-00003.gguf")));
  });

  after(() => {
    gpu?.dispose();
    if (folder) rmSync(folder, { recursive: true });
  });

  it("the metadata and all three files arrive", () => {
    assert.deepEqual([metadata.get("words"), tensors.size], [["a", "é"], 2 * TYPES.length + 3]);
  });

  for (const type of TYPES) {
    it(`${type} unpacks to the same values`, async () => {
      assert.equal(tensors.get(type).format, type);
      assert.equal(await differences(tensors.get(type).unpack(), tensors.get(`${type} values`)), 0);
    });
  }

  for (const type of ["Q4_0", "Q8_0"]) {
    it(`quantize("${type}") gives the same weights, but where a GPU's division moves a tie`, async () => {
      const [ours, theirs] = [tensors.get("floats").quantize(type), tensors.get(`floats as ${type}`)];
      assert.ok((await differences(ours.unpack(), theirs.unpack())) <= 3);
    });
  }
});
