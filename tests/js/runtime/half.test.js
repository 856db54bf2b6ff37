// Kernels that use `f16`, where the adapter has it. Firefox's does, and so these always run there.

import { expect } from "chai";
import { readF32 } from "../support/bytes.js";
import { openContext } from "../support/contexts.js";
import { throwsCode } from "../support/errors.js";
import { host } from "../support/host.js";
import { once } from "../support/kernels.js";

describe("a kernel that enables f16", () => {
  let gpu;

  beforeEach(async function () {
    const adapter = await host.gpu.requestAdapter();
    if (host.name !== "firefox" && !adapter.features.has("shader-f16")) this.skip();
    gpu = await openContext();
  });

  const compile = (declarations, body, type = "f32") =>
    gpu.kernel(`enable f16;\n${once(declarations, body, type)}`);

  it("takes uniforms of halves, laid out as WGSL has them and rounded once", async () => {
    const paths = ["a", "v.x", "v.z", "b", "m[0].y", "m[2].x", "wide", "last"];
    const kernel = await compile(
      `struct P { a: f16, v: vec3h, b: f16, m: mat3x2h, wide: f32, last: f16 }
       @group(0) @binding(1) var<uniform> p: P;`,
      paths.map((path, i) => `out[${i}] = f32(p.${path});`).join("\n"),
    );
    const out = gpu.buffer(4 * paths.length);
    // Just past half way between two halves: by way of a float32 it would round down.
    const last = 1 + 2 ** -11 + 2 ** -30;
    const p = { a: 0.1, v: [-65504, 0, 2049], b: 4, m: [0, 5, 0, 0, 6, 0], wide: 70000, last };
    kernel.run({ out, p }, 1);
    expect(await readF32(out)).to.deep.equal([1638 / 2 ** 14, -65504, 2048, 4, 5, 6, 70000, 1 + 2 ** -10]);
    throwsCode("invalid-argument", () => kernel.run({ out, p: { ...p, b: 65520 } }, 1), 'member "b"', 65504);
  });

  it("reads what pack made, and an override", async () => {
    const kernel = await gpu.kernel(
      `enable f16;
       override scale: f16;
       ${once("@group(0) @binding(1) var<storage> list: array<vec3h>;", "out[0] = f32(list[1].z * scale);", "f32")}`,
      { constants: { scale: 0.5 } },
    );
    const [out, packed] = [gpu.buffer(4), kernel.pack("list", [1, 2, 3, 4, 5, 7])];
    expect(packed.byteLength).to.equal(16);
    kernel.run({ out, list: gpu.buffer(packed) }, 1);
    expect(await readF32(out)).to.deep.equal([3.5]);
  });

  it("shares float16 tensors with the built-in ops, at an odd length", async () => {
    const kernel = await compile(
      "@group(0) @binding(1) var<storage> x: array<f16>;",
      "for (var i = 0; i < 3; i++) { out[i] = x[i] * 2h; }",
      "f16",
    );
    const out = gpu.zeros([3], "float16");
    kernel.run({ out, x: gpu.tensor([1.5, -2, 1000]).cast("float16") }, 1);
    expect(await out.add(1).array()).to.deep.equal([4, -3, 2001]);
  });
});
