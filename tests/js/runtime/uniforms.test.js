// JS values are laid out as WGSL lays out their types. The GPU's own reading of them is the oracle.

import { expect } from "chai";
import { expectBytes, f32, range, readF32, readU32, u32 } from "../support/bytes.js";
import { openContext } from "../support/contexts.js";
import { throwsCode } from "../support/errors.js";
import { once } from "../support/kernels.js";
import { Random } from "../support/random.js";

/** A kernel that copies each of `paths`, such as `p.size.x`, into `out` as a float. */
function echo(declarations, variable, paths) {
  const body = paths.map((path, i) => `out[${i}] = f32(${path});`).join("\n");
  return once(`${declarations}\n@group(0) @binding(1) ${variable};`, body, "f32");
}

/**
 * A random type. Its structs go into `shader.declarations`. `valueAt(path)` gives a value whose
 * numbers count up from 1, and adds their paths to `shader.paths`.
 */
function randomType(random, shader, depth) {
  const scalar = random.pick(["f32", "i32", "u32"]);
  const leaf = (path) => shader.paths.push(path);
  const list = (length, item) => (path) => range(length).map((i) => item(`${path}[${i}]`));
  const [n, m] = [random.between(2, 4), random.between(2, 4)];
  const kinds = ["scalar", "vector", "matrix", ...(depth < 3 ? ["array", "struct"] : [])];
  switch (depth === 0 ? "struct" : random.pick(kinds)) {
    case "scalar":
      return { name: scalar, valueAt: leaf };
    case "vector":
      return { name: `vec${n}<${scalar}>`, valueAt: list(n, leaf) };
    case "matrix":
      return { name: `mat${n}x${m}f`, valueAt: list(n, list(m, leaf)) };
    case "array": {
      const item = randomType(random, shader, depth + 1);
      return { name: `array<${item.name}, ${n - 1}>`, valueAt: list(n - 1, item.valueAt) };
    }
    default: {
      const members = range(n).map(() => randomType(random, shader, depth + 1));
      const attribute = ({ name }) => {
        if (name === scalar) return random.pick(["@size(12)", "@align(8)"]);
        return random.chance(0.15) ? "@align(64)" : "";
      };
      const name = `S${shader.declarations.length}`;
      const lines = members.map((member, i) => `${attribute(member)} m${i}: ${member.name}`);
      shader.declarations.push(`struct ${name} { ${lines.join(", ")} }`);
      const valueAt = (path) =>
        Object.fromEntries(members.map((member, i) => [`m${i}`, member.valueAt(`${path}.m${i}`)]));
      return { name, valueAt };
    }
  }
}

describe("a uniform", () => {
  let gpu;

  beforeEach(async () => {
    gpu = await openContext();
  });

  /** Each value holds 1, 2, 3 and so on at `paths`. */
  async function expectLayout(declarations, type, paths, ...values) {
    const all = paths.split(" ");
    const kernel = await gpu.kernel(echo(declarations, `var<uniform> p: ${type}`, all));
    for (const value of values) {
      for (const p of [value, gpu.buffer(kernel.pack("p", value))]) {
        const out = gpu.buffer(4 * all.length);
        kernel.run({ out, p }, 1);
        expect(await readF32(out)).to.deep.equal(all.map((_, i) => i + 1));
      }
    }
  }

  it("holds the extremes of each scalar type exactly", async () => {
    const kernel = await gpu.kernel(
      once(
        "struct P { u: u32, i: i32, f: f32 } @group(0) @binding(1) var<uniform> p: P;",
        "out[0] = p.u; out[1] = bitcast<u32>(p.i); out[2] = bitcast<u32>(p.f);",
      ),
    );
    const out = gpu.buffer(12);
    kernel.run({ out, p: { u: 0xffffffff, i: -(2 ** 31), f: 3.4028234663852886e38 } }, 1);
    expect(await readU32(out)).to.deep.equal([0xffffffff, 0x80000000, 0x7f7fffff]);
    kernel.run({ out, p: { u: 16777217, i: 2 ** 31 - 1, f: -Infinity } }, 1);
    expect(await readU32(out)).to.deep.equal([16777217, 0x7fffffff, 0xff800000]);
  });

  it("takes a vector from an array or a typed array", () =>
    expectLayout("", "vec3<i32>", "p.x p.y p.z", [1, 2, 3], new Int32Array([1, 2, 3])));

  it("takes a matrix as columns or flat, and pads columns of three", () =>
    expectLayout(
      "",
      "mat2x3f",
      "p[0][0] p[0][1] p[0][2] p[1][0] p[1][1] p[1][2]",
      [
        [1, 2, 3],
        [4, 5, 6],
      ],
      [1, 2, 3, 4, 5, 6],
      f32(1, 2, 3, 4, 5, 6),
    ));

  it("puts a scalar in the gap after a vec3, whatever the order of the keys", () =>
    expectLayout(
      "struct P { a: f32, b: vec3f, c: u32, d: vec2i }",
      "P",
      "p.a p.b.x p.b.y p.b.z p.c p.d.x p.d.y",
      {
        d: [6, 7],
        c: 5,
        b: [2, 3, 4],
        a: 1,
      },
    ));

  it("takes nested structs and arrays of them", () =>
    expectLayout(
      `struct P { count: u32, lights: array<Light, 2>, last: f32 }
       struct Light { color: vec3f, cone: Cone }
       struct Cone { @align(16) angle: f32 }`,
      "P",
      "p.count p.lights[0].color.z p.lights[0].cone.angle p.lights[1].color.x p.lights[1].cone.angle p.last",
      {
        count: 1,
        lights: [
          { color: [0, 0, 2], cone: { angle: 3 } },
          { color: [4, 0, 0], cone: { angle: 5 } },
        ],
        last: 6,
      },
    ));

  it("follows @align, @size, aliases and constant expressions", () =>
    expectLayout(
      `alias Outer = P;
       struct P { @size(N * 10) a: Real, @align(WIDE) b: Real, rows: Rows, c: u32, }
       alias Real = f32;
       alias Rows = array<vec4<Real>, (N + 1) % 2 + 1>;
       const WIDE = 0x10u << u32(N);
       const N: i32 = 2;`,
      "Outer",
      "p.a p.b p.rows[0].x p.rows[1].w p.c",
      {
        a: 1,
        b: 2,
        rows: [
          [3, 0, 0, 0],
          [0, 0, 0, 4],
        ],
        c: 5,
      },
    ));

  it("takes a struct whose members are named like a buffer range", () =>
    expectLayout("struct P { buffer: u32, offset: u32, size: u32 }", "P", "p.buffer p.offset p.size", {
      buffer: 1,
      offset: 2,
      size: 3,
    }));

  it("may be as large as the default binding limit, in every dispatch of a batch", async () => {
    const kernel = await gpu.kernel(
      once("@group(0) @binding(1) var<uniform> p: array<vec4u, 4096>;", "out[0] += p[4095].w;"),
    );
    const out = gpu.buffer(4);
    const p = range(4096).map(() => [0, 0, 0, 0]);
    for (let i = 1; i <= 40; i++) {
      p[4095][3] = i;
      kernel.run({ out, p }, 1);
    }
    expect(await readU32(out)).to.deep.equal([820]);
  });

  it("is packed as the GPU reads it, for 25 generated types", async () => {
    for (const seed of range(25)) {
      const shader = { declarations: [], paths: [] };
      const type = randomType(new Random(seed), shader, 0);
      const value = type.valueAt("p");
      const source = echo(shader.declarations.join("\n"), `var<storage> p: ${type.name}`, shader.paths);
      const kernel = await gpu.kernel(source);
      const out = gpu.buffer(4 * shader.paths.length);
      kernel.run({ out, p: gpu.buffer(kernel.pack("p", value)) }, 1);
      expect(await readF32(out), source).to.deep.equal(shader.paths.map((_, i) => i + 1));
    }
  });

  it("is packed with zeros for padding, and a runtime array at its given length", async () => {
    const kernel = await gpu.kernel(
      once(
        `struct List { count: u32, items: array<vec3u> }
         @group(0) @binding(1) var<storage> list: List;`,
        "out[0] = list.count;",
      ),
    );
    const packed = kernel.pack("list", {
      count: 9,
      items: [
        [1, 2, 3],
        [4, 5, 6],
      ],
    });
    expect(packed).to.be.instanceOf(Uint8Array);
    expectBytes(kernel.pack("out", [7, 8, 9]), u32(7, 8, 9));
    expectBytes(packed, u32(9, 0, 0, 0, 1, 2, 3, 0, 4, 5, 6, 0));
    throwsCode("invalid-argument", () => kernel.pack("lists", {}), "lists");
  });

  it("refuses a value that does not match its type, and names the member", async () => {
    const declaration = "struct P { count: u32, shift: i32, gain: f32, extent: vec2f, turn: mat2x2f }";
    const kernel = await gpu.kernel(echo(declaration, "var<uniform> p: P", ["p.count"]));
    const good = { count: 1, shift: 2, gain: 3, extent: [4, 5], turn: [1, 0, 0, 1] };
    const out = gpu.buffer(4);
    kernel.run({ out, p: good }, 1);
    const bad = {
      count: [-1, 1.5, NaN, 2 ** 32, "1", 1n, [1], undefined],
      shift: [2 ** 31, -(2 ** 31) - 1, 0.5, Infinity],
      gain: ["3", null, {}, undefined],
      extent: [4, [4], [4, 5, 6], [4, "5"]],
      turn: [[1, 0, 0], [[1, 0], [0]], [[1, 0]]],
    };
    for (const [member, values] of Object.entries(bad)) {
      for (const value of values) {
        const p = { ...good, count: 9, [member]: value };
        throwsCode("invalid-argument", () => kernel.run({ out, p }, 1), member);
        throwsCode("invalid-argument", () => kernel.pack("p", p), member);
      }
    }
    for (const p of [1, null, "p"]) throwsCode("invalid-argument", () => kernel.run({ out, p }, 1));
    expect(await readF32(out)).to.deep.equal([1]);
  });

  it("may have getters that use the context, or throw", async () => {
    const kernel = await gpu.kernel(
      once("struct P { a: u32, b: u32 } @group(0) @binding(1) var<uniform> p: P;", "out[0] = p.a + p.b;"),
    );
    const [out, inner] = [gpu.buffer(4), gpu.buffer(4)];
    const withGetter = (get) => Object.defineProperty({ a: 1 }, "b", { get, enumerable: true });
    const reentrant = withGetter(() => {
      kernel.run({ out: inner, p: { a: 100, b: 200 } }, 1);
      return 2;
    });
    kernel.run({ out, p: reentrant }, 1);
    const throwing = withGetter(() => {
      throw new Error("from the getter");
    });
    expect(() => kernel.run({ out, p: throwing }, 1)).to.throw("from the getter");
    expect([await readU32(out), await readU32(inner)]).to.deep.equal([[3], [300]]);
  });
});
