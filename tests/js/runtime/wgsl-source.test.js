// WGSL as people save it compiles, and all other text gives a clear error.

import { expect } from "chai";
import { host } from "../support/host.js";
import { MiB, range, readU32 } from "../support/bytes.js";
import { openAdopted } from "../support/contexts.js";
import { expectError, rejectsCode } from "../support/errors.js";
import { expectWorking, INCREMENT, once } from "../support/kernels.js";
import { Random } from "../support/random.js";

const TYPO = [
  "@group(0) @binding(0) var<storage, read_write> out: array<u32>;",
  "@compute @workgroup_size(1) fn main() {",
  "  out[0] = mispelt;",
  "}",
];

describe("WGSL source", () => {
  let gpu, device;

  beforeEach(async () => {
    ({ gpu, device } = await openAdopted());
  });

  /** The kernel must put 7 into `out`. */
  async function expectSeven(source, bindings, options) {
    const out = gpu.buffer(4);
    (await gpu.kernel(source, options)).run({ out, ...bindings }, 1);
    expect(await readU32(out)).to.deep.equal([7]);
  }

  it("may have a byte order mark and any kind of line break", async () => {
    const source = once("// a comment\n@group(0) @binding(1) var<uniform> k: u32;", "out[0] = k;");
    for (const lineBreak of ["\n", "\r\n", "\r", "\u2028"]) {
      await expectSeven(`\ufeff${source.replaceAll("\n", lineBreak)}`, { k: 7 });
    }
  });

  it("may hide declarations and uses in nested comments", async () => {
    const source = once(
      `/* outer /* inner */ @group(0) @binding(1) var<uniform> hidden: u32; */
       // @compute @workgroup_size(2) fn other() { /*
       @group(0) /* 9 */ @binding(2) var /**/ <uniform> unused: u32;`,
      "/* } unused */ out[0] = 7u; // unused }\n",
    );
    await expectSeven(source);
    expect((await gpu.kernel(source)).bindings.map(({ name }) => name)).not.to.include("hidden");
  });

  it("may use names outside ASCII", async () => {
    const source = once(
      "struct Größe { 幅: u32, 𐐀δ: u32 } @group(0) @binding(1) var<uniform> größe: Größe;",
      "out[0] = größe.幅 + größe.𐐀δ;",
    ).replace("main", "计算");
    await expectSeven(source, { größe: { 幅: 3, 𐐀δ: 4 } }, { entryPoint: "计算" });
  });

  it("may name bindings like the properties of every object", async () => {
    const declarations = "@group(0) @binding(1) var<uniform> toString: u32;";
    await expectSeven(once(declarations, "out[0] = toString;"), { toString: 7 });
    await expectSeven(once(declarations, "out[0] = 7u;"));
  });

  it("needs no value for a binding that only a local or a member is named after", async () => {
    const declarations = `
      @group(0) @binding(1) var<uniform> k: u32;
      struct Pair { k: u32 }
      fn same(k: u32) -> u32 { return k; }`;
    await expectSeven(once(declarations, "let p = Pair(7u); { let k = p.k; out[0] = same(k); }"));
  });

  it("reaches a binding that is used outside the scope of a local of its name", async () => {
    const declarations = "@group(0) @binding(1) var<uniform> k: u32;";
    await expectSeven(once(declarations, "let k = k + 1u; out[0] = k;"), { k: 6 });
    await expectSeven(once(declarations, "for (var k = 0; k < 1; k++) {} out[0] = k;"), { k: 7 });
  });

  it("may have directives, assertions and workgroup variables", async () => {
    const declarations = `
      diagnostic(off, derivative_uniformity);
      const SIZE = 2u; const_assert SIZE > 1u;;
      var<workgroup> tile: array<u32, SIZE>;
      var<private> seed = 7u;
      @must_use fn load() -> u32 { return tile[1]; }`;
    await expectSeven(once(declarations, "tile[1] = seed; workgroupBarrier(); out[0] = load();"));
  });

  for (const [saved, source] of [
    ["plainly", TYPO.join("\n")],
    ["with a byte order mark and CRLF", `\ufeff${TYPO.join("\r\n")}`],
    ["with wide characters above it", TYPO.join(" // 🌊幅\n")],
  ]) {
    it(`has a typo reported by line, column and text when saved ${saved}`, async () => {
      const creation = gpu.kernel(source, { label: "blur" });
      const error = await rejectsCode("shader", creation, "blur", /\b3\b/, "out[0] = mispelt;");
      expect(error).to.include({ line: 3, column: 12 });
    });
  }

  it("has an error in a declaration reported by line, each time it is compiled", async () => {
    const source = `\n\nstruct P { a u32 }\n${INCREMENT}`;
    for (let round = 0; round < 2; round++) {
      expect(await rejectsCode("shader", gpu.kernel(source), "struct P")).to.include({ line: 3 });
    }
    await expectWorking(gpu);
  });

  it("is refused when it has no compute entry point", async () => {
    for (const source of ["", "fn helper() {}", "/* never closed"]) {
      await rejectsCode("shader", gpu.kernel(source));
    }
  });

  it("is refused, by name, when it is GLSL or SPIR-V", async () => {
    const glsl = "#version 450\nlayout(local_size_x = 64) in;\nvoid main() {}";
    await rejectsCode("shader", gpu.kernel(glsl), "GLSL");
    await rejectsCode("shader", gpu.kernel("; SPIR-V\nOpCapability Shader"), "SPIR-V");
    const binary = new Uint32Array([0x07230203, 0x10000, 0, 1, 0]);
    await rejectsCode(["shader", "invalid-argument"], gpu.kernel(binary), "WGSL");
  });

  it("must be a string, and its options well formed", async () => {
    for (const source of [undefined, null, 1, {}]) {
      await rejectsCode("invalid-argument", gpu.kernel(source));
    }
    for (const options of [{ entryPoint: 1 }, { constants: 1 }, { label: {} }]) {
      await rejectsCode("invalid-argument", gpu.kernel(INCREMENT, options));
    }
  });

  it("names the feature that it enables and the device lacks", async () => {
    await rejectsCode("unsupported", gpu.kernel(`enable f16;\n${INCREMENT}`), "shader-f16");
  });

  it("names the limit when it has too many storage buffers", async () => {
    const extra = range(device.limits.maxStorageBuffersPerShaderStage);
    const source = once(
      extra.map((i) => `@group(1) @binding(${i}) var<storage> b${i}: u32;`).join("\n"),
      `out[0] = ${extra.map((i) => `b${i}`).join(" + ")};`,
    );
    await rejectsCode("limit", gpu.kernel(source), "maxStorageBuffersPerShaderStage");
  });

  it("is refused when a group, a workgroup or a uniform is past the device's limits", async () => {
    for (const source of [
      once("@group(4) @binding(0) var<uniform> k: u32;", "out[0] = k;"),
      once("@group(0) @binding(1) var<uniform> k: array<vec4u, 4097>;", "out[0] = k[0].x;"),
      INCREMENT.replace("workgroup_size(64)", "workgroup_size(257)"),
      INCREMENT.replace("workgroup_size(64)", "workgroup_size(32, 32)"),
    ]) {
      await rejectsCode("limit", gpu.kernel(source));
    }
  });

  it("is refused without a trap when it is too long, too deep or circular", async () => {
    const deep = 20_000;
    // For what Sluice passes on. Firefox's compiler overflows its stack on the full length, and Firefox ends.
    const long = host.name === "firefox" ? 301 : deep + 1;
    const chains = range(long)
      .map((i) => `struct S${i} { m: S${i + 1} } alias A${i} = A${i + 1}; const c${i} = c${i + 1};`)
      .join("\n");
    const uniform = (type, declarations = "") =>
      once(`${declarations}\n@group(0) @binding(1) var<uniform> k: ${type};`, "_ = k;");
    await rejectsCode("limit", gpu.kernel(INCREMENT + " ".repeat(32 * MiB)));
    for (const source of [
      uniform(`${"array<".repeat(deep)}f32${", 1>".repeat(deep)}`),
      uniform(`array<vec4f, ${"(".repeat(deep)}1${")".repeat(deep)}>`),
      uniform(`array<vec4f, ${"- ".repeat(long)}1>`),
      ...["S0", "A0", "array<vec4f, c0>"].map((type) => uniform(type, chains)),
      uniform("S", "struct S { m: S }"),
      uniform("array<vec4f, c>", "const c = c;"),
      uniform("array<vec4f, 1 / 0>"),
      uniform("array<array<vec4f, 0x7fffffff>, 0x7fffffff>"),
      once("fn again() { again(); }", "again();"),
      once("", "{".repeat(deep) + "}".repeat(deep)),
    ]) {
      await rejectsCode(["limit", "shader"], gpu.kernel(source));
    }
    await expectWorking(gpu);
  });

  it("compiles or gives an error, never a trap, when it is mangled", async () => {
    const original = once(
      `const N = 2; override w = 1u; alias V = vec4<f32>; /* é */
       struct P { @size(16) a: u32, @align(16) b: array<V, N * 2> }
       @group(0) @binding(1) var<uniform> p: P;`,
      "out[0] = p.a + w;",
    );
    const scraps = ["<", ">", "(", "}", "@", "/*", "0", "99999999999999999999", "-", "\0", "\ud800", "🌊"];
    const random = new Random(1);
    const errors = [];
    for (let round = 0; round < 300; round++) {
      const at = random.between(0, original.length);
      const rest = random.chance(0.1) ? "" : original.slice(at + random.between(0, 4));
      const source = original.slice(0, at) + random.pick([...scraps, ""]) + rest;
      await gpu.kernel(source).catch((error) => errors.push(error));
    }
    expect(errors.length).to.be.above(200);
    for (const error of errors) expectError(error, ["shader", "limit", "unsupported"]);
    await expectWorking(gpu);
  });
});
