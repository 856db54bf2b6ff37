// `debug: true` warns once of each mistake, and never of a right program.

import { expect } from "chai";
import { shadow } from "../support/cleanup.js";
import { openContext } from "../support/contexts.js";
import { rejectsCode } from "../support/errors.js";
import { collectUntil } from "../support/heap.js";
import { once } from "../support/kernels.js";

/** Makes `out[0]` the bits of the first element of `given`. */
const reader = (gpu, element, first = "given[0]") =>
  gpu.kernel(
    once(`@group(0) @binding(1) var<storage> given: array<${element}>;`, `out[0] = bitcast<u32>(${first});`),
  );
const read = async (gpu, element, first, given) =>
  (await reader(gpu, element, first)).run({ out: gpu.buffer(4), given }, 1);
const write = async (gpu, out) => (await gpu.kernel(once("", "out[0] = 7;", "f32"))).run({ out }, 1);
const bytes = (gpu) => gpu.tensor([200], { dtype: "uint8" });

/** The words of each warning, and a program that earns it. */
const MISTAKES = [
  [/"given" holds f32.* int32 tensor/, (gpu) => read(gpu, "f32", undefined, gpu.arange(4))],
  [/holds f32.* uint8 tensor/, (gpu) => read(gpu, "vec2f", "given[0].x", gpu.zeros([8], "uint8").buffer)],
  [/holds i32.* float32 tensor/, (gpu) => read(gpu, "i32", undefined, { buffer: gpu.zeros([4]), size: 4 })],
  [/holds u32.* float32/, async (gpu) => (await reader(gpu, "u32")).bind({ given: gpu.zeros([1]) })],
  [/vec3s.*\[4, 3\]/, (gpu) => read(gpu, "vec3f", "given[0].x", gpu.zeros([4, 3]))],
  [/vec3s.*\[4, 9\]/, (gpu) => read(gpu, "mat3x3f", "given[0][0].x", gpu.zeros([4, 9]))],
  [/int32 .*Float32Array/, (gpu) => gpu.record((it) => it.download(gpu.arange(4), new Float32Array(4)))],
  [/int32 .*Float32Array/, (gpu) => gpu.arange(4).buffer.read(Float32Array)],
  [/float16 .*Float32Array/, (gpu) => gpu.zeros([2], "float16").buffer.readInto(new Float32Array(1))],
  [/mul\(\) of uint8/, (gpu) => bytes(gpu).mul(2).div(255)],
  [/^Sluice: photo: sub\(\) of uint8/, (gpu) => gpu.label("photo", () => bytes(gpu).sub(bytes(gpu)))],
  [/slice\(\) was written/, (gpu) => gpu.scope(() => gpu.zeros([4]).slice([1]).assign(1))],
  [/reshape\(\) was written/, (gpu) => write(gpu, gpu.zeros([4]).reshape([2, 2]))],
  [/slice\(\) was written/, (gpu) => write(gpu, gpu.zeros([4]).slice([1]).buffer)],
  [/flip\(\) was written/, (gpu) => gpu.zeros([2]).flip().putAlongAxis(gpu.arange(1), 1)],
  [/transpose\(\) was written/, (gpu) => gpu.zeros([1, 2]).transpose().write([1, 2])],
];

const RIGHT = {
  "bindings of the right types": async (gpu) => {
    await read(gpu, "f32", undefined, gpu.zeros([4, 3]));
    await read(gpu, "u32", undefined, gpu.arange(4));
    await read(gpu, "u32", undefined, gpu.zeros([4], "uint8"));
    await read(gpu, "vec3f", "given[0].x", gpu.zeros([3, 4]));
    await read(gpu, "array<f32, 3>", "given[0][0]", gpu.zeros([4, 3]));
    await read(gpu, "f32", undefined, gpu.buffer(new Int32Array(4)));
  },
  "reads as its own type or as bytes": (gpu) => {
    const { buffer } = gpu.arange(4);
    return Promise.all([buffer.read(), buffer.read(Int32Array), buffer.readInto(new ArrayBuffer(4))]);
  },
  "uint8 that cannot wrap": (gpu) => bytes(gpu).maximum(1).div(255).mul(bytes(gpu).mul(0.5)),
  "writes that are read": async (gpu) => {
    const x = gpu.zeros([4]);
    x.assign(gpu.ones([1]), [1]);
    const [part, out] = [x.slice([1]), gpu.buffer(4)];
    await write(gpu, part);
    expect(await part.array()).to.deep.equal([7, 0, 0]);
    const bound = (await reader(gpu, "f32")).bind({ given: part, out });
    for (const value of [2, 3, 4]) {
      part.assign(value);
      bound.run(1);
    }
    await x.data();
  },
};

describe("debug: true", () => {
  let warnings, made;

  beforeEach(() => {
    [warnings, made] = [[], []];
    shadow(console, "warn", (text) => warnings.push(text));
    // So that the collector frees nothing while a program runs.
    const { register } = FinalizationRegistry.prototype;
    shadow(FinalizationRegistry.prototype, "register", function (object, ...rest) {
      made?.push(object);
      register.call(this, object, ...rest);
    });
  });

  async function warningsOf(program, options) {
    const gpu = await openContext(options);
    for (let round = 0; round < 2; round++) await program(gpu);
    gpu.dispose();
    return warnings.splice(0);
  }

  for (const [words, program] of MISTAKES) {
    it(`warns once of ${words}, and is silent when off`, async () => {
      const found = await warningsOf(program, { debug: true });
      expect(found).to.have.length(1);
      expect(found[0]).to.match(words);
      expect(await warningsOf(program)).to.deep.equal([]);
    });
  }

  for (const [name, program] of Object.entries(RIGHT)) {
    it(`is silent about ${name}`, async () => {
      expect(await warningsOf(program, { debug: true })).to.deep.equal([]);
    });
  }

  it("warns of each mistake at bindings that have the same name", async () => {
    const both = async (gpu) => {
      await read(gpu, "f32", undefined, gpu.arange(4));
      await read(gpu, "vec3f", "given[0].x", gpu.zeros([4, 3]));
    };
    expect(await warningsOf(both, { debug: true })).to.have.length(2);
  });

  it("warns of a lost write as soon as the tensor that it was meant for is read", async () => {
    const gpu = await openContext({ debug: true });
    const x = gpu.zeros([4]);
    x.reshape([2, 2]).slice([1]).assign(1);
    expect(warnings).to.deep.equal([]);
    expect(await x.array()).to.deep.equal([0, 0, 0, 0]);
    expect(warnings.join()).to.include("slice() was written");
  });

  it("warns once of tensors that the collector frees, and not of those that were disposed", async () => {
    made = undefined;
    const gpu = await openContext({ debug: true });
    gpu.scope(() => void gpu.tensor([1]));
    for (let i = 0; i < 3; i++) gpu.tensor([1, 2]);
    await collectUntil(() => gpu.stats().liveBytes === 0);
    expect(warnings).to.have.length(1);
    expect(warnings[0]).to.include("collector freed a Tensor float32 [2]");
  });

  it("must be true or false", () => rejectsCode("invalid-argument", openContext({ debug: 1 }), "debug"));
});
