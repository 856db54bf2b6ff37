// `sluice-gpu/onnx` against ONNX's own cases, and against ONNX Runtime on the CPU.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { WebGpuContext } from "sluice-gpu";
import { hubFolder } from "../../../build/examples/files.js";
import { cachedPath, filesAt } from "../../../build/examples/node/files.js";
import { loadOperators } from "../../../scripts/operations/onnx.js";
import { root } from "../../../scripts/process.js";
import { LONG } from "../support.js";
import { casesOf, checkCase } from "./support.js";

/** Of the largest value of an output: what float32 sums of a small network may lose. */
const SHARE = 2e-5;
/** One case casts a uint32 of 2³¹ or more to int64. */
const TOO_WIDE = /^Cast "Unpack_.* does not fit the 32 bits/;
/** The second is recorded, and the third replayed. */
const ROUNDS = LONG ? 3 : 1;

const ourCases = async () => [...(await casesOf("operators.py")), ...(await casesOf("microsoft.py"))];

describe("ONNX", () => {
  let gpu;
  before(async () => (gpu = await WebGpuContext.create()));
  after(() => gpu?.dispose());

  /** Checks each case, and fails with all that are wrong. */
  async function checkAll(cases, check) {
    const failures = [];
    for (const each of cases)
      await check(each).catch(({ message }) => failures.push(`${each.name}: ${message}`));
    assert.deepEqual(failures, []);
  }

  it("gets each of ONNX's own cases right, or refuses it", async () => {
    const counts = { right: 0, refused: 0, rough: 0 };
    const all = await casesOf("standard.py", ...(LONG ? [] : ["some"]));
    await checkAll(all, async (each) => {
      const outcome = await checkCase(gpu, each, each, 1).then(
        () => (each.rough ? "rough" : "right"),
        (error) =>
          error.code === "unsupported" || TOO_WIDE.test(error.message) ? "refused" : Promise.reject(error),
      );
      if (!each.fixed) counts[outcome]++;
    });
    console.log(`      ${JSON.stringify(counts)}`);
    if (!LONG) return assert.ok(counts.right >= 150);
    const manual = readFileSync(join(root, "docs/onnx.md"), "utf8");
    for (const count of Object.values(counts))
      assert.ok(manual.includes(`| ${count.toLocaleString("en")} |`));
  });

  it("agrees on older opsets, ONNX Runtime's own operators, and control flow", async () => {
    await checkAll(await ourCases(), (each) => checkCase(gpu, each, { share: SHARE, ...each }, ROUNDS));
  });

  it("has a case for every operator that is not random", async () => {
    const cases = [await casesOf("standard.py", ...(LONG ? [] : ["some"])), await ourCases()];
    const covered = new Set(cases.flat().flatMap(({ operators }) => operators));
    assert.deepEqual(
      [...(await loadOperators())].filter(([name, spec]) => !covered.has(name) && !spec.endsWith(" seed")),
      [],
    );
  });

  it("agrees on small networks, in few kernels", async () => {
    await checkAll(await casesOf("networks.py"), async (each) => {
      const results = await checkCase(gpu, each, { share: SHARE, ...each });
      const most = Math.max(...results.map(({ dispatches }) => dispatches));
      assert.ok(most <= each.kernels, `it took ${most} dispatches`);
    });
  });

  async function checkTrained(kind, repository, file, share) {
    await filesAt(hubFolder(repository)).open(file, {});
    const [each] = await casesOf("trained.py", kind, cachedPath(hubFolder(repository), file));
    const results = await checkCase(gpu, each, { share }, ROUNDS);
    console.log(
      `      largest difference: ${Math.max(...results.map(({ error }) => error)).toExponential(1)} of the largest value`,
    );
    return results;
  }

  it("agrees on MiniLM, in seven kernels a layer", async () => {
    const [{ dispatches }] = await checkTrained("text", "Xenova/all-MiniLM-L6-v2", "onnx/model.onnx", SHARE);
    assert.ok(dispatches <= 6 * 7 + 4, `it took ${dispatches} dispatches`);
  });

  // A last bit can move an activation to the next of its 256 levels. From there on the two round differently, and
  // differ as much as either does from the float model. Where that does not happen, they must agree as floats do.
  it("agrees on MiniLM in 8 bits", async () => {
    const results = await checkTrained("text", "Xenova/all-MiniLM-L6-v2", "onnx/model_quantized.onnx", 0.1);
    assert.ok(results.some(({ error }) => error <= SHARE));
  });

  it("agrees on a piper voice", () =>
    checkTrained(
      "piper",
      "rhasspy/piper-voices",
      "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx",
      1e-4,
    ));

  if (LONG) {
    // Its signal passes through some fifty sines, each of which WGSL lets be off by 2⁻¹¹.
    it("agrees on Kokoro", () =>
      checkTrained("kokoro", "onnx-community/Kokoro-82M-v1.0-ONNX", "onnx/model.onnx", 1e-2));
  }
});
