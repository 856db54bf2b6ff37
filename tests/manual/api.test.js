// Holds the package to the record of its released API, and the API reference to the package.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { findLosses } from "../../scripts/api/compare.js";
import { loadTypes } from "../../scripts/api/declarations.js";
import { loadSurface, PYTHON_RECORD } from "../../scripts/api/python.js";
import { REFERENCE, writeReference } from "../../scripts/api/reference.js";

/** The types with one change to the built declarations. */
function typesWith(from, to) {
  let changed = false;
  const types = loadTypes((text) => {
    const edited = text.replace(from, to);
    changed ||= edited !== text;
    return edited;
  });
  assert.ok(changed, `No declaration has ${from}`);
  return types;
}

describe("the API reference", () => {
  it("is what `npm run docs` writes", () => {
    assert.equal(readFileSync(REFERENCE, "utf8"), writeReference(loadTypes()));
  });

  it("cannot be written while a public member has no doc comment", () => {
    const types = typesWith("neg(): Tensor;", "neg(): Tensor; brandNew(): Tensor;");
    assert.throws(() => writeReference(types), /no doc comment: brandNew\(\)/);
  });
});

describe("the package's types", () => {
  it("have every name and signature that was released", () => {
    assert.deepEqual(findLosses(loadTypes()), []);
  });

  // prettier-ignore
  const LOSSES = [
    ["Tensor.erf is gone", "erf(): Tensor;", ""],
    ["Tensor.erf is gone", "erf(): Tensor;", "protected erf(): Tensor;"],
    ["WebGpuContext.shared is gone", "static shared(", "static common("],
    ["Kernel.[Symbol.dispose] is gone", "[Symbol.dispose]: () => void;", ""],
    ["sluice-gpu no longer exports Stats", " Stats, ", " "],
    ["sluice-gpu no longer exports Tensor", "export { Tensor }", "export type { Tensor }"],
    ["sluice-gpu/tvm no longer exports initWebGPU", "export { initWebGPU }", "export {}"],
    ["TensorBridge can no longer be called", "constructor(gpu: WebGpuContext)", "private constructor()"],
    ["ContextOptions.maxBatch is gone", "maxBatch?: number;", ""],
    ["Tensor.conv2d(options).groups is gone", /(interface Conv2dOptions [^]*?)groups\?: number;/, "$1"],
    ["Tensor.topk().indices is gone", /values: Tensor;\s*indices: Tensor;/, "values: Tensor;"],
    ["Tensor.rmsNorm(eps) is gone", "rmsNorm(weight?: Tensor, eps?: number)", "rmsNorm(weight?: Tensor)"],
    ["CanvasTarget.drawImageFromBuffer(height) is gone", "height: number, width: number", "width: number, height: number"],
    ["WebGpuContext.arange(stop) is gone", "arange(stop: number): Tensor;", ""],
    ['SluiceError.code has lost "limit"', '| "limit"', ""],
    ["Tensor.add(other) has lost number", "add(other: Operand)", "add(other: Tensor)"],
    ["Tensor.softmax(axis) has lost undefined", "softmax(axis?:", "softmax(axis:"],
    ["Tensor.reshape(shape) has lost readonly number[]", "reshape(shape: readonly ", "reshape(shape: "],
    ["Tensor.matmul(out) is new, and is required", "matmul(other: Tensor)", "matmul(other: Tensor, out: Tensor)"],
    ["WebGpuContext.kernel(options).name is new, and is required", "entryPoint?: string;", "$& name: string;"],
    ["Tensor.item() can now be bigint", "item(): Promise<number>", "item(): Promise<number | bigint>"],
    ["Tensor.item() can now be Promise<number>", "item(): Promise<number> & Read", "item(): Promise<number>"],
    ["WebGpuContext.stats().passes can now be undefined", "passes: number", "passes?: number"],
    ["WebGpuContext.create(options).onLost(info).reason is gone", "reason: string;", ""],
    ["WebGpuContext.scope<T> has lost unknown", "scope<T", "scope<T extends Tensor"],
    ["WebGpuContext.scope(check) has lost Synchronous<T, Then>", "keyof NonNullable<T>", "keyof T"],
    ["TvmContext.getDeviceAPI().deviceCopyToGPU(size) is gone", /(deviceCopyToGPU: .*), size: number/, "$1"],
  ];
  for (const [loss, from, to] of LOSSES) {
    it(`would fail the check if ${loss}`, () => {
      const losses = findLosses(typesWith(from, to));
      assert.ok(losses.includes(loss), `The check found ${JSON.stringify(losses)}`);
    });
  }

  const ADDITIONS = {
    "a method": ["erf(): Tensor;", "$& brandNew(): Tensor;"],
    "an export": ["export { Tensor }", "export { Tensor, Tensor as NDArray }"],
    "an option": ["maxBatch?: number;", "$& label?: string;"],
    "a counter": ["passes: number;", "$& draws: number;"],
    "an optional parameter": ["matmul(other: Tensor)", "matmul(other: Tensor, out?: Tensor)"],
    "a default for a parameter": ["cumsum(axis:", "cumsum(axis?:"],
    "a wider parameter": ["matmul(other: Tensor)", "matmul(other: Tensor | number)"],
    "an error code": ['| "limit"', '$& | "timeout"'],
    "a dtype": ['| "bfloat16"', '$& | "int8"'],
  };
  for (const [addition, [from, to]] of Object.entries(ADDITIONS)) {
    it(`may gain ${addition}`, () => assert.deepEqual(findLosses(typesWith(from, to)), []));
  }
});

describe("the Python module", () => {
  let surface, record;
  before(async () => {
    surface = await loadSurface();
    record = readFileSync(PYTHON_RECORD, "utf8");
  });

  it("has every name and signature that was released", () => {
    assert.deepEqual(surface.findLosses(record, surface.describe()), []);
  });

  const lossesWith = (line) => {
    assert.ok(record.includes("\nrand(shape, *, seed=None)\n"));
    return surface.findLosses(record, record.replace("rand(shape, *, seed=None)\n", line && `${line}\n`));
  };

  it("would fail the check if a name were gone", () => assert.deepEqual(lossesWith(""), ["rand is gone"]));

  for (const line of [
    "rand",
    "rand(shape)",
    "rand(size, *, seed=None)",
    "rand(*, shape, seed=None)",
    "rand(shape, *, seed)",
    "rand(shape, *, seed=0)",
    "rand(shape, dtype, *, seed=None)",
  ]) {
    it(`would fail the check if a function became ${line}`, () => {
      assert.deepEqual(lossesWith(line), [`rand(shape, *, seed=None) has become ${line}`]);
    });
  }

  it("may gain names, and parameters that have defaults", () => {
    assert.deepEqual(lossesWith("rand(shape=(), seed=None, *, dtype='float32')\nbrand_new(size)"), []);
  });
});
