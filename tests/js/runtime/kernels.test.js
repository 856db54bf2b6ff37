// Kernels bind by WGSL name and run on the grid they are given.

import { expect } from "chai";
import { f32, range, readF32, readU32, u32 } from "../support/bytes.js";
import { openSpied, statsSince } from "../support/contexts.js";
import { rejectsCode } from "../support/errors.js";
import { Gate } from "../support/gates.js";
import { ADD, forEach, INCREMENT, once, SCALE } from "../support/kernels.js";
import { watch } from "../support/promises.js";

const GRID = `
  @group(0) @binding(0) var<storage, read_write> out: array<u32>;
  @compute @workgroup_size(4, 3, 2) fn main(
    @builtin(num_workgroups) count: vec3u, @builtin(global_invocation_id) id: vec3u,
  ) {
    if (all(id == vec3u())) { out[0] = count.x; out[1] = count.y; out[2] = count.z; }
  }`;

const TWO_ENTRY_POINTS = `
  @group(0) @binding(0) var<storage, read_write> out: array<u32>;
  @group(0) @binding(1) var<uniform> amount: u32;
  fn inner() -> u32 { return amount; }
  fn outer() -> u32 { return inner(); }
  @compute @workgroup_size(1) fn first() { out[0] = 1u; }
  @compute @workgroup_size(2) fn second() { out[0] = outer(); }`;

describe("a kernel", () => {
  let gpu, spy;

  beforeEach(async () => {
    ({ gpu, spy } = await openSpied());
  });

  it("describes its workgroup size and bindings", async () => {
    const kernel = await gpu.kernel(SCALE);
    expect(kernel.workgroupSize).to.deep.equal([64, 1, 1]);
    expect(
      kernel.bindings.map(({ name, group, binding, kind }) => ({ name, group, binding, kind })),
    ).to.deep.equal([
      { name: "src", group: 0, binding: 0, kind: "read" },
      { name: "dst", group: 0, binding: 1, kind: "read_write" },
      { name: "factor", group: 0, binding: 2, kind: "uniform" },
    ]);
  });

  it("rounds threads up to whole workgroups, and takes workgroups as they are", async () => {
    const kernel = await gpu.kernel(GRID);
    const out = gpu.buffer(12);
    for (const [method, size, expected] of [
      ["run", 1, [1, 1, 1]],
      ["run", 8, [2, 1, 1]],
      ["run", [9], [3, 1, 1]],
      ["run", [4, 7], [1, 3, 1]],
      ["run", [5, 6, 7], [2, 2, 4]],
      ["dispatch", 5, [5, 1, 1]],
      ["dispatch", [2, 3, 4], [2, 3, 4]],
    ]) {
      kernel[method]({ out }, size);
      expect(await readU32(out), `${method} ${size}`).to.deep.equal(expected);
    }
  });

  it("does nothing on an empty grid, even with empty buffers", async () => {
    const kernel = await gpu.kernel(GRID);
    const out = gpu.buffer(u32(7, 7, 7));
    for (const size of [0, [3, 0], [1, 1, 0]]) {
      kernel.run({ out }, size);
      kernel.dispatch({ out }, size);
      kernel.run({ out: gpu.buffer(0) }, size);
    }
    gpu.flushCommands();
    expect(spy.count("dispatchWorkgroups")).to.equal(0);
    expect(await readU32(out)).to.deep.equal([7, 7, 7]);
  });

  it("runs the largest grid that the device allows", async () => {
    const kernel = await gpu.kernel(`
      @group(0) @binding(0) var<storage, read_write> count: atomic<u32>;
      @compute @workgroup_size(1) fn main() { atomicAdd(&count, 1u); }`);
    const most = gpu.device.limits.maxComputeWorkgroupsPerDimension;
    const count = gpu.buffer(4);
    kernel.dispatch({ count }, Math.min(most, 65535));
    expect(await readU32(count)).to.deep.equal([65535]);
  });

  it("takes its grid from a buffer that an earlier dispatch wrote", async () => {
    const plan = await gpu.kernel(once("", "out[1] = 2u; out[2] = 3u; out[3] = 4u;"));
    const kernel = await gpu.kernel(GRID);
    const [indirect, first, second] = [gpu.buffer(16), gpu.buffer(12), gpu.buffer(12)];
    plan.run({ out: indirect }, 1);
    kernel.dispatch({ out: first }, { indirect, offset: 4 });
    indirect.write(u32(5, 1, 2));
    kernel.dispatch({ out: second }, { indirect });
    expect(await readU32(first)).to.deep.equal([2, 3, 4]);
    expect(await readU32(second)).to.deep.equal([5, 1, 2]);
  });

  it("lands a write after a pending dispatch whose grid is in that buffer", async () => {
    const kernel = await gpu.kernel(GRID);
    const [indirect, out] = [gpu.buffer(u32(2, 3, 4)), gpu.buffer(12)];
    kernel.dispatch({ out }, { indirect });
    indirect.write(u32(1, 1, 1));
    expect(await readU32(out)).to.deep.equal([2, 3, 4]);
  });

  it("binds a range of a buffer, whose length arrayLength sees", async () => {
    const kernel = await gpu.kernel(INCREMENT);
    const buffer = gpu.buffer(524);
    kernel.run({ data: { buffer, offset: 256, size: 8 }, amount: 1 }, 200);
    kernel.run({ data: { buffer, offset: 256, size: 4 }, amount: 1 }, 200);
    kernel.run({ data: { buffer, offset: 512 }, amount: 5 }, 200);
    kernel.run({ data: { buffer, size: 4 }, amount: 7 }, 200);
    const expected = Object.assign(Array(131).fill(0), { 0: 7, 64: 2, 65: 1 }).fill(5, 128);
    expect(await readU32(buffer)).to.deep.equal(expected);
  });

  it("reads one buffer through two bindings", async () => {
    const add = await gpu.kernel(ADD);
    const [a, sum] = [gpu.buffer(f32(1, 2, 3)), gpu.buffer(12)];
    add.run({ a, b: a, sum }, 3);
    expect([await readF32(sum), await readF32(a)]).to.deep.equal([
      [2, 4, 6],
      [1, 2, 3],
    ]);
  });

  it("writes separate ranges of one buffer through two bindings", async () => {
    const kernel = await gpu.kernel(
      once("@group(0) @binding(1) var<storage, read_write> far: u32;", "out[0] = 1u; far = 2u;"),
    );
    const buffer = gpu.buffer(260);
    kernel.run({ out: { buffer, size: 256 }, far: { buffer, offset: 256 } }, 1);
    const words = await readU32(buffer);
    expect([words[0], words[64]]).to.deep.equal([1, 2]);
  });

  it("takes a buffer, or a value, for the same uniform in turn", async () => {
    const kernel = await gpu.kernel(INCREMENT);
    const [data, amount] = [gpu.buffer(4), gpu.buffer(u32(10))];
    const far = gpu.buffer(260);
    far.write(u32(1000), 256);
    kernel.run({ data, amount }, 1);
    kernel.run({ data, amount: 1 }, 1);
    amount.write(u32(100));
    kernel.run({ data, amount }, 1);
    kernel.run({ data, amount: { buffer: far, offset: 256 } }, 1);
    expect(await readU32(data)).to.deep.equal([1111]);
  });

  it("takes or omits a binding that its entry point does not reach", async () => {
    const kernel = await gpu.kernel(
      forEach(
        "c",
        `@group(0) @binding(0) var<storage> a: array<f32>;
         @group(0) @binding(1) var<storage, read_write> b: array<f32>;
         @group(0) @binding(2) var<storage, read_write> c: array<f32>;`,
        "c[i] = a[i];",
      ),
    );
    const a = gpu.buffer(f32(1, 2, 3));
    for (const unused of [{ b: gpu.buffer(12) }, {}]) {
      const c = gpu.buffer(12);
      kernel.run({ a, c, ...unused }, 3);
      expect(await readF32(c)).to.deep.equal([1, 2, 3]);
    }
  });

  it("works with gaps between its groups and bindings, in any order", async () => {
    const kernel = await gpu.kernel(
      once(
        `@group(3) @binding(7) var<uniform> d: u32;
         @group(3) @binding(2) var<uniform> c: u32;
         @binding(5) @group(0) var<storage> a: u32;
         @group(2) @binding(999) var<uniform> b: u32;`,
        "out[0] = a * 1000u + b * 100u + c * 10u + d;",
      ),
    );
    const out = gpu.buffer(4);
    kernel.run({ d: 4, out, c: 3, b: 2, a: gpu.buffer(u32(1)) }, 1);
    expect(await readU32(out)).to.deep.equal([1234]);
  });

  it("alternates with kernels of other layouts in one pass", async () => {
    const far = await gpu.kernel(once("@group(2) @binding(0) var<uniform> k: u32;", "out[0] *= k;"));
    const near = await gpu.kernel(INCREMENT);
    const none = await gpu.kernel("@compute @workgroup_size(1) fn main() {}");
    const out = gpu.buffer(4);
    for (const k of [2, 3, 4]) {
      near.run({ data: out, amount: 1 }, 1);
      none.run({}, 1);
      far.run({ out, k }, 1);
    }
    expect(await readU32(out)).to.deep.equal([40]);
  });

  it("takes as many uniform values as the device has uniform bindings", async () => {
    const names = range(12).map((i) => `u${i}`);
    const declarations = names.map((name, i) => `@group(1) @binding(${i}) var<uniform> ${name}: u32;`);
    const body = names.map((name, i) => `out[${i}] += ${name};`);
    const kernel = await gpu.kernel(once(declarations.join("\n"), body.join("\n")));
    const out = gpu.buffer(48);
    for (const scale of [1, 100]) {
      kernel.run({ out, ...Object.fromEntries(names.map((name, i) => [name, i * scale])) }, 1);
    }
    expect(await readU32(out)).to.deep.equal(range(12).map((i) => i * 101));
  });

  it("runs the entry point that is named, with the bindings which that one reaches", async () => {
    const first = await gpu.kernel(TWO_ENTRY_POINTS, { entryPoint: "first" });
    const second = await gpu.kernel(TWO_ENTRY_POINTS, { entryPoint: "second" });
    const [a, b] = [gpu.buffer(4), gpu.buffer(4)];
    first.run({ out: a }, 1);
    second.run({ out: b, amount: 2 }, 1);
    expect([await readU32(a), await readU32(b)]).to.deep.equal([[1], [2]]);
    expect([first.workgroupSize[0], second.workgroupSize[0]]).to.deep.equal([1, 2]);
  });

  it("lists the entry points when none, or a wrong one, is named", async () => {
    for (const options of [undefined, { entryPoint: "third" }]) {
      const creation = gpu.kernel(TWO_ENTRY_POINTS, options);
      await rejectsCode(["invalid-argument", "shader"], creation, "first", "second");
    }
  });

  it("finds its one compute entry point beside other stages", async () => {
    const stages = `
      @group(1) @binding(0) var image: texture_2d<f32>;
      @fragment fn paint() -> @location(0) vec4f { return textureLoad(image, vec2u(), 0); }`;
    const out = gpu.buffer(4);
    (await gpu.kernel(once(stages, "out[0] = 3u;"))).run({ out }, 1);
    expect(await readU32(out)).to.deep.equal([3]);
  });

  describe("with overrides", () => {
    const SOURCE = `
      override width: u32 = 2;
      override height = width * 2;
      @id(7) override gain: f32 = 1.5;
      override on = true;
      @group(0) @binding(0) var<storage, read_write> out: array<f32>;
      @compute @workgroup_size(width, height) fn main(@builtin(local_invocation_index) i: u32) {
        if (i == width * height - 1u) { out[0] = f32(i + 1u); out[1] = gain; out[2] = f32(on); }
      }`;

    for (const [constants, size, values] of [
      [undefined, [2, 4, 1], [8, 1.5, 1]],
      [{ width: 4 }, [4, 8, 1], [32, 1.5, 1]],
      [{ height: 3, gain: -0.25, on: 0 }, [2, 3, 1], [6, -0.25, 0]],
    ]) {
      it(`sizes its workgroups and runs with constants ${JSON.stringify(constants)}`, async () => {
        const kernel = await gpu.kernel(SOURCE, { constants });
        const out = gpu.buffer(12);
        kernel.run({ out }, 1);
        expect(kernel.workgroupSize).to.deep.equal(size);
        expect(await readF32(out)).to.deep.equal(values);
      });
    }

    it("refuses a constant that is unknown or does not fit its type", async () => {
      const bad = [{ depth: 1 }, { gain: NaN }, { gain: Infinity }, { gain: "1" }];
      for (const constants of [...bad, { width: -1 }, { width: 1.5 }, { width: 2 ** 32 + 1 }]) {
        const [name] = Object.keys(constants);
        await rejectsCode("invalid-argument", gpu.kernel(SOURCE, { constants }), name);
      }
    });

    it("names an override that has neither a default nor a value", async () => {
      const creation = gpu.kernel(once("override needed: u32;", "out[0] = needed;"));
      await rejectsCode(["invalid-argument", "shader"], creation, "needed");
    });

    it("is compiled once for each set of constants", async () => {
      const since = statsSince(gpu);
      const sets = [
        { width: 1, gain: 2 },
        { gain: 2, width: 1 },
        { width: 3, gain: 2 },
      ];
      const sizes = [];
      for (const constants of sets) sizes.push((await gpu.kernel(SOURCE, { constants })).workgroupSize[0]);
      expect(sizes).to.deep.equal([1, 1, 3]);
      expect(since().pipelinesCreated).to.equal(2);
    });
  });

  it("is compiled in the background, while other work goes on", async () => {
    const gate = new Gate(spy, ["createComputePipelineAsync"]);
    const creation = gpu.kernel(INCREMENT);
    const state = watch(creation);
    expect(await readU32(gpu.buffer(u32(1)))).to.deep.equal([1]);
    await gate.quiet();
    expect(state.settled).to.equal(false);
    gate.open();
    await creation;
    expect(spy.count("createComputePipeline")).to.equal(0);
  });

  it("is compiled again after a failure that was not the shader's", async () => {
    const unhook = spy.hook("createComputePipelineAsync", () =>
      Promise.reject(Object.assign(new Error("the compiler gave up"), { reason: "internal" })),
    );
    await rejectsCode(["shader", "validation"], gpu.kernel(INCREMENT), "the compiler gave up");
    unhook();
    const data = gpu.buffer(4);
    (await gpu.kernel(INCREMENT)).run({ data, amount: 1 }, 1);
    expect(await readU32(data)).to.deep.equal([1]);
  });

  it("is compiled once for concurrent and later requests, each with its own lifetime", async () => {
    const [first, second] = await Promise.all([gpu.kernel(INCREMENT), gpu.kernel(INCREMENT)]);
    const third = await gpu.kernel(INCREMENT);
    expect(spy.count("createComputePipelineAsync")).to.equal(1);
    const data = gpu.buffer(4);
    first.run({ data, amount: 1 }, 1);
    first.dispose();
    second.run({ data, amount: 10 }, 1);
    second[Symbol.dispose]();
    third.run({ data, amount: 100 }, 1);
    third.dispose();
    expect(await readU32(data)).to.deep.equal([111]);
  });
});
