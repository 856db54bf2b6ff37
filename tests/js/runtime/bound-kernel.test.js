// A bound kernel keeps its bindings between dispatches.

import { expect } from "chai";
import { range, readF32 } from "../support/bytes.js";
import { openContext, statsSince } from "../support/contexts.js";
import { throwsCode } from "../support/errors.js";
import { once } from "../support/kernels.js";

const STEP = once(
  `struct Wind { speed: vec2f }
   struct Params { wind: Wind, @align(16) dt: f32, steps: u32 }
   @group(0) @binding(1) var<uniform> params: Params;`,
  "out[0] += params.dt * f32(params.steps) + params.wind.speed.y;",
  "f32",
);

describe("a bound kernel", () => {
  let gpu, kernel, out, params;

  beforeEach(async () => {
    gpu = await openContext();
    kernel = await gpu.kernel(STEP);
    out = gpu.buffer(4);
    params = { wind: { speed: [0, 0] }, dt: 1, steps: 1 };
  });

  it("takes the values as they are at each of 1,000 dispatches", async () => {
    const bound = kernel.bind({ out, params });
    const since = statsSince(gpu);
    for (const i of range(1000)) {
      bound.set("params.dt", i);
      if (i % 2 === 0) bound.run(1);
      else bound.dispatch(1);
    }
    expect(await readF32(out)).to.deep.equal([499500]);
    expect(since()).to.include({ dispatches: 1000, bindGroupsCreated: 1 });
  });

  it("copies a value when it is set", async () => {
    const bound = kernel.bind({ out });
    bound.set("params", params);
    params.dt = 50;
    params.wind.speed[1] = 50;
    bound.run(1);
    expect(await readF32(out)).to.deep.equal([1]);
  });

  it("runs once every member has been set, one by one", async () => {
    const bound = kernel.bind();
    throwsCode("invalid-argument", () => bound.run(1));
    bound.set("out", out);
    bound.set("params.wind.speed", [0, 100]);
    bound.set("params.dt", 2);
    throwsCode("invalid-argument", () => bound.run(1), "steps");
    bound.set("params.steps", 3);
    bound.run(1);
    expect(await readF32(out)).to.deep.equal([106]);
  });

  it("moves between buffers, and between a value and a buffer", async () => {
    const other = gpu.buffer(4);
    const bound = kernel.bind({ out, params });
    bound.run(1);
    bound.set("out", other);
    bound.set("params", gpu.buffer(kernel.pack("params", { ...params, dt: 10 })));
    bound.run(1);
    bound.set("params", { ...params, dt: 100 });
    bound.run(1);
    expect([await readF32(out), await readF32(other)]).to.deep.equal([[1], [110]]);
  });

  it("shares no values with another binding of its kernel", async () => {
    const [first, second] = [kernel.bind({ out, params }), kernel.bind({ out, params })];
    second.set("params.dt", 10);
    kernel.run({ out, params: { ...params, dt: 100 } }, 1);
    first.run(1);
    second.run(1);
    expect(await readF32(out)).to.deep.equal([111]);
  });

  it("gives back the buffer, the numbers as they were packed, or undefined", () => {
    const bound = kernel.bind();
    expect([bound.get("out"), bound.get("params.dt")]).to.deep.equal([undefined, undefined]);
    bound.set("out", out);
    bound.set("params", { wind: { speed: [1, 2] }, dt: 0.1, steps: 3 });
    expect(bound.get("out")).to.equal(out);
    expect(bound.get("params.wind.speed")).to.deep.equal([1, 2]);
    expect(bound.get("params")).to.deep.equal({
      wind: { speed: [1, 2] },
      dt: Math.fround(0.1),
      steps: 3,
    });
  });

  it("forgets everything when it is cleared", () => {
    const bound = kernel.bind({ out, params });
    bound.clear();
    expect([bound.get("out"), bound.get("params")]).to.deep.equal([undefined, undefined]);
    throwsCode("invalid-argument", () => bound.run(1));
  });

  it("keeps its old value when a new one is refused", async () => {
    const bound = kernel.bind({ out, params });
    const halfGood = { wind: { speed: [9, 9] }, dt: 9, steps: -1 };
    throwsCode("invalid-argument", () => bound.set("params", halfGood), "steps");
    throwsCode("invalid-argument", () => bound.set("params.steps", 1.5), "steps");
    throwsCode("invalid-argument", () => bound.set("params.wind.speed", [9, "9"]), "speed");
    throwsCode("invalid-argument", () => bound.set("out", 1), "out");
    bound.run(1);
    expect(bound.get("out")).to.equal(out);
    expect(await readF32(out)).to.deep.equal([1]);
  });

  it("refuses names that the kernel does not have", () => {
    const bound = kernel.bind({ out, params });
    for (const name of ["param", "params.time", "params.dt.x", "", "__proto__", 1]) {
      throwsCode("invalid-argument", () => bound.set(name, 1));
      throwsCode("invalid-argument", () => bound.get(name));
    }
    throwsCode("invalid-argument", () => kernel.bind({ output: out }), "output");
  });

  it("refuses a buffer that has been disposed, although its memory is in use again", async () => {
    const bound = kernel.bind({ out, params });
    bound.run(1);
    out.dispose();
    const successor = gpu.buffer(4);
    throwsCode("disposed", () => bound.run(1));
    expect(await readF32(successor)).to.deep.equal([0]);
  });

  it("leaves its pending work and its buffers alone when it is disposed", async () => {
    const bound = kernel.bind({ out, params });
    bound.run(1);
    bound.dispose();
    bound[Symbol.dispose]();
    throwsCode("disposed", () => bound.run(1));
    throwsCode("disposed", () => bound.set("params.dt", 1));
    expect(await readF32(out)).to.deep.equal([1]);
  });
});
