// Kernels from TVM's own compiler give the same bytes through TVM's context and ours, and the right numbers.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { build } from "esbuild";
import { create, globals } from "webgpu";
import { exposeTvm } from "../../../scripts/expose-tvm.js";
import { buildFolder } from "../../../scripts/outputs.js";
import { root } from "../../../scripts/process.js";
import { setUpVenv } from "../../../scripts/setup/venv.js";
import { Random } from "../../js/support/random.js";

// No side is a whole number of tiles. The last needs 65,539 workgroups, which fold with one to spare.
const SHAPES = { matmul: [70, 50, 90], softmax: [9, 1000], row_sums: [9, 1000], affine: [65_538 * 256 + 28] };

/** The JS suite's way to open both contexts, bundled so that TVM's is exported. */
async function loadSides() {
  const outfile = join(buildFolder, "tvm-sides.mjs");
  const files = ["tvm/sides.js", "support/cleanup.js", "support/host.js"];
  await build({
    stdin: {
      contents: files.map((file) => `export * from "./${file}";`).join(""),
      resolveDir: join(root, "tests/js"),
    },
    outfile,
    bundle: true,
    format: "esm",
    platform: "node",
    external: ["sluice-gpu", "ws"],
    plugins: [exposeTvm],
    banner: { js: 'const require = (await import("node:module")).createRequire(import.meta.url);' },
  });
  const sides = await import(pathToFileURL(outfile).href);
  Object.assign(sides.host, { gpu: create([]), classes: globals });
  return sides;
}

/** Quarters from -4 to 4, whose sums and products here are exact in f32, in any order. */
function quarters(length, seed) {
  const random = new Random(seed);
  return new Float32Array(length).map(() => random.between(-16, 16) / 4);
}

const sum = (values) => values.reduce((total, value) => total + value, 0);
const rowsOf = (x, columns) =>
  Array.from({ length: x.length / columns }, (_, row) => [...x.subarray(row * columns, (row + 1) * columns)]);

function assertSame(actual, expected, what) {
  assert.equal(actual.length, expected.length);
  const at = expected.findIndex((value, i) => actual[i] !== value);
  assert.equal(at, -1, `${what}: element ${at} is ${actual[at]}, not ${expected[at]}`);
}

describe("a kernel from TVM's compiler", () => {
  let sides, kernels;

  before(async () => {
    const args = [fileURLToPath(new URL("emit.py", import.meta.url)), JSON.stringify(SHAPES)];
    // The series of `@mlc-ai/web-runtime` in package.json, since the compiler and the runtime share a convention.
    const python = await setUpVenv("tvm", { "apache-tvm": "0.27" });
    kernels = JSON.parse(execFileSync(python, args, { maxBuffer: Infinity }));
    sides = await loadSides();
  });

  afterEach(() => sides.cleanUp());

  /** Our output, once its bytes have proved equal to TVM's from both ways of compiling. */
  async function run(name, inputs, length) {
    const { info, wgsl, launch } = kernels[name];
    const longest = Math.max(length, ...inputs.map((input) => input.length ?? 0));
    const { theirs, ours } = await sides.onBoth(async ({ context, alloc, from, read }) => {
      const given = inputs.map((input) => (typeof input === "number" ? input : from(input)));
      const outputs = [];
      for (const shader of [context.createShader(info, wgsl), await context.createShaderAsync(info, wgsl)]) {
        const parameters = [...given, alloc(4 * length)];
        shader(...launch.map((value) => (typeof value === "number" ? value : parameters[value.parameter])));
        outputs.push(await read(parameters.at(-1), Uint32Array, length));
      }
      return outputs;
    }, 4 * longest);
    for (const output of ours) assertSame(output, theirs[0], "against TVM's bits");
    return new Float32Array(ours[0].buffer);
  }

  it("multiplies matrices", async () => {
    const [m, k, n] = SHAPES.matmul;
    const [a, b] = [quarters(m * k, 1), quarters(k * n, 2)];
    const expected = rowsOf(a, k).flatMap((row) =>
      Array.from({ length: n }, (_, column) => sum(row.map((value, i) => value * b[i * n + column]))),
    );
    assertSame(await run("matmul", [a, b], m * n), expected, "against the CPU");
  });

  it("takes a softmax", async () => {
    const [rows, columns] = SHAPES.softmax;
    const x = quarters(rows * columns, 3);
    const expected = rowsOf(x, columns).flatMap((row) => {
      const total = sum(row.map(Math.exp));
      return row.map((value) => Math.exp(value) / total);
    });
    const actual = await run("softmax", [x], x.length);
    expected.forEach((value, i) => assert.ok(Math.abs(actual[i] / value - 1) < 1e-5, `element ${i}`));
  });

  it("sums rows", async () => {
    const [rows, columns] = SHAPES.row_sums;
    const x = quarters(rows * columns, 4);
    assertSame(await run("row_sums", [x], rows), rowsOf(x, columns).map(sum), "against the CPU");
  });

  it("applies a float and an integer scalar over a folded grid", async () => {
    assert.ok(kernels.affine.launch.at(-2) > 65_535, "the grid is long enough to fold");
    const x = quarters(SHAPES.affine[0], 5);
    const expected = x.map((value) => value * 1.5 - 70);
    assertSame(await run("affine", [x, 1.5, -70], x.length), expected, "against the CPU");
  });
});
