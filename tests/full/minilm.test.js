// all-MiniLM-L6-v2 on its real weights, against ONNX Runtime.
import assert from "node:assert/strict";
import { WebGpuContext } from "sluice-gpu";
import { Embedder, MINILM } from "../../build/examples/minilm/embedder.js";
import { filesAt } from "../../build/examples/node/files.js";
import { openReference } from "./onnx-reference.js";
import { largestDifference, LONG } from "./support.js";

const TOLERANCE = 1e-4;
const ESSAY = Array.from(
  { length: 20 },
  (_, day) =>
    `On day ${day + 1} the keeper raised the sluice by ${3 * day + 2} inches, and the meadow flooded.`,
).join(" ");

describe("MiniLM", () => {
  let gpu, embedder, reference;

  async function assertAgrees(texts) {
    const vectors = await embedder.embed(texts);
    const differences = [];
    for (const [index, text] of texts.entries()) {
      differences.push(largestDifference([...vectors[index]], await reference(embedder.encode(text))));
    }
    const worst = Math.max(...differences);
    console.log(`      largest difference: ${worst.toExponential(1)}`);
    assert.ok(worst <= TOLERANCE, `The texts differ by ${differences.join(", ")}.`);
  }

  before(async () => {
    gpu = await WebGpuContext.create();
    embedder = await Embedder.load(gpu, filesAt(MINILM));
    reference = await openReference();
  });

  after(() => gpu?.dispose());

  it("agrees on short texts of different lengths in one padded batch", () =>
    assertAgrees(["A lock lifts boats between two levels of a canal.", "", "Hello world"]));

  it("agrees on non-English texts", () =>
    assertAgrees(["Où est l'écluse ? Ça dépend.", "水門を開けてください 🌊", "Шлюз открыт"]));

  it("agrees on a long text, cut to 256 tokens", async () => {
    const ids = embedder.encode(ESSAY);
    assert.deepEqual([ids.length, ids[0], ids.at(-1)], [256, 101, 102]);
    await assertAgrees([ESSAY]);
  });

  if (LONG) {
    it("agrees on texts of every length, over several batches", () =>
      assertAgrees(Array.from({ length: 12 }, (_, index) => ESSAY.slice(0, 10 + ((index * 5) % 12) * 110))));
  }

  it("frees all that it holds", () => {
    embedder.dispose();
    assert.equal(gpu.stats().liveBytes, 0);
  });
});
