// Bad arguments throw at the call, name what is wrong, and spoil nothing.

import { expect } from "chai";
import { SluiceError } from "sluice-gpu";
import { openContext, openSpied } from "../support/contexts.js";
import { rejectsCode, throwsCode } from "../support/errors.js";
import { Fault, inject, loseDevice } from "../support/faults.js";
import { expectValues } from "./support/compare.js";
import { TIMEOUT_MS } from "./support/variants.js";

describe("tensor errors", function () {
  this.timeout(TIMEOUT_MS);
  let gpu;

  beforeEach(async () => {
    gpu = await openContext();
  });

  const of = (...shape) => gpu.ones(shape);
  const ints = (...shape) => gpu.zeros(shape, "int32");

  /** Each entry is a call and the words that its message must have. */
  async function expectRefused(code, entries) {
    const pending = gpu.tensor([1, 2]).add(1).realize();
    const { liveBytes } = gpu.stats();
    for (const [call, ...words] of entries) gpu.scope(() => void throwsCode(code, call, ...words));
    expect(gpu.stats().liveBytes).to.equal(liveBytes);
    await expectValues(pending, [2, 3]);
    await gpu.sync();
  }

  it("shapes that do not fit are named", () =>
    expectRefused("invalid-argument", [
      [() => of(2, 3).add(of(2)), "[2, 3]", "[2]"],
      [() => of(0).less(of(2)), "[0]", "[2]"],
      [() => gpu.where(of(3).greater(0), of(2), 0), "[3]", "[2]"],
      [() => of(2, 3).reshape([4, -1]), "[2, 3]", "[4, -1]"],
      [() => of(2, 3).reshape([-1, -1]), "[-1, -1]"],
      [() => of(2, 3).broadcastTo([3]), "[2, 3]", "[3]"],
      [() => of(2, 3).transpose([0]), "[2, 3]"],
      [() => of(2, 3).transpose([1, -1]), "[2, 3]"],
      [() => of(2, 3).sum([0, -2]), "[2, 3]"],
      [() => gpu.concat([of(2, 3), of(2, 4)]), "[2, 3]", "[2, 4]"],
      [() => gpu.concat([of(2, 3), of(2)]), "[2, 3]", "[2]"],
      [() => gpu.concat([])],
      [() => of(2, 3).assign(of(2)), "[2, 3]", "[2]"],
      [() => of(2, 3).assign(of(3), [0, 0]), "[2, 3]", "[3]"],
      [() => of(2, 3).put(ints(2), of(3, 3)), "[3, 3]"],
      [() => of(2, 3).matmul(of(2, 3)), "[2, 3]"],
      [() => of(2, 4, 3).matmul(of(5, 3, 4)), "[2, 4, 3]", "[5, 3, 4]"],
      [() => of().matmul(of(1)), "[]"],
      [() => of(2, 3).linear(of(3, 4)), "[2, 3]", "[3, 4]"],
      [() => of(2, 3).linear(of(4, 3), of(3)), "[3]"],
      [() => of(2, 3).layerNorm(of(2)), "[2, 3]", "[2]"],
      [() => of(2, 3).layerNorm(of(3), of(4)), "[4]"],
      [() => of(2, 3).rmsNorm(of(4)), "[4]"],
      [() => of(2, 3).rope(ints(2), of(1)), "[2, 3]"],
      [() => of(2, 4).rope(ints(2), of(4)), "[4]"],
      [() => of(2, 4).rope(ints(3), of(2)), "[3]"],
      [() => of(2, 4).attention(of(2, 4), of(2, 4)), "[2, 4]"],
      [() => of(1, 3, 2, 4).attention(of(1, 2, 5, 4), of(1, 2, 5, 4)), "[1, 3, 2, 4]", "[1, 2, 5, 4]"],
      [() => of(1, 1, 2, 4).attention(of(1, 1, 5, 8), of(1, 1, 5, 8)), "[1, 1, 5, 8]"],
      [() => of(1, 1, 2, 4).attention(of(1, 1, 5, 4), of(1, 1, 6, 4)), "[1, 1, 6, 4]"],
      [() => of(1, 1, 2, 4).attention(of(1, 1, 5, 4), of(1, 1, 5, 4), { mask: of(4).greater(0) }), "[4]"],
      [() => of(1, 1, 2, 4).attention(of(1, 1, 5, 4), of(1, 1, 5, 4), { keyLength: ints(2) }), "[2]"],
      [() => of(1, 3, 5, 5).conv2d(of(2, 4, 3, 3)), "[1, 3, 5, 5]", "[2, 4, 3, 3]"],
      [() => of(1, 4, 5, 5).conv2d(of(3, 2, 3, 3), undefined, { groups: 2 }), "[3, 2, 3, 3]"],
      [() => of(1, 1, 2, 2).conv2d(of(1, 1, 3, 3)), "[1, 1, 2, 2]"],
      [() => of(1, 1, 5, 5).conv2d(of(2, 1, 3, 3), of(3)), "[3]"],
      [() => of(5, 5).maxPool2d(2), "[5, 5]"],
      [() => of(1, 1, 5, 5).maxPool2d(2, { padding: 2 }), "padding"],
      ...["max", "min", "argmax", "argmin"].map((name) => [() => of(2, 0)[name](1), "[2, 0]"]),
    ]));

  it("an axis that is not there is named with the shape", () => {
    const names = ["sum", "mean", "max", "min", "argmax", "argmin", "cumsum", "softmax"];
    const calls = [
      ...names.map((name) => (axis) => of(2, 3)[name](axis)),
      (axis) => of(2, 3).transpose([0, axis]),
      (axis) => of(2, 3).take(ints(1), axis),
      (axis) => of(2, 3).put(ints(1), of(1, 3), axis),
      (axis) => gpu.concat([of(2, 3)], axis),
    ];
    return expectRefused(
      "out-of-range",
      calls.flatMap((call) => [2, -3].map((axis) => [() => call(axis), "[2, 3]", axis])),
    );
  });

  it("dtypes that do not go together are named", () =>
    expectRefused("invalid-argument", [
      [() => ints(2).add(gpu.zeros([2], "uint32")), "int32", "uint32"],
      [() => ints(2).matmul(gpu.zeros([2], "uint32")), "int32", "uint32"],
      [() => of(2).cast("int64"), "int64"],
      [() => gpu.zeros([2], "double"), "double"],
      [() => of(2).take(of(1)), "float32"],
      [() => of(2).put(gpu.zeros([1], "bool"), of(1)), "bool"],
      [() => gpu.zeros([2], "bool").neg(), "bool"],
      [() => of(2).gelu("fast"), "tanh"],
      [() => of(1, 1, 1, 4).attention(of(1, 1, 2, 4), of(1, 1, 2, 4), { mask: ints(2) }), "bool"],
      [() => of(1, 1, 1, 4).attention(of(1, 1, 2, 4), of(1, 1, 2, 4), { keyLength: of(1) }), "int32"],
    ]));

  it("numbers that are out of range or not whole are never wrapped", () =>
    expectRefused(
      ["invalid-argument", "out-of-range", "limit"],
      [
        ...[-1, 1.5, NaN, 2 ** 32 + 2, "2"].flatMap((bad) => [
          [() => gpu.zeros([bad])],
          [() => of(4).topk(bad)],
          [() => of(1, 1, 4, 4).maxPool2d(bad)],
          ...["stride", "padding", "dilation", "groups"].map((name) => [
            () => of(1, 1, 4, 4).conv2d(of(1, 1, 2, 2), undefined, { [name]: bad }),
          ]),
        ]),
        ...["stride", "dilation", "groups"].map((name) => [
          () => of(1, 1, 4, 4).conv2d(of(1, 1, 2, 2), undefined, { [name]: 0 }),
        ]),
        [() => of(4).topk(5), 5],
        [() => of(4).sum(0.5)],
        [() => of(4).sum(2 ** 32)],
        [() => of(4).slice([0.5])],
        [() => of(4).slice([0, 0])],
        [() => of(4).assign(of(2), [3]), "[4]"],
        [() => of(4).assign(of(2), [2 ** 32 - 1])],
        [() => gpu.zeros([2], "uint8").add(256), 256],
        [() => ints(2).mul(2 ** 31), 2 ** 31],
      ],
    ));

  it("an argument too many is refused, unless it is undefined or the method takes none", async () => {
    const x = of(2, 2);
    await expectRefused("invalid-argument", [
      [() => x.add(x, 2), "add(other)", "2 arguments"],
      [() => x.matmul(x, false, true), "matmul(other)"],
      [() => x.matmul(x, undefined, true), "3 arguments"],
      [() => x.cumsum(0, true), "exclusive"],
      [() => x.cumsum(0, {}, true), "cumsum(axis, options)"],
      [() => x.layerNorm(undefined, undefined, 1e-5, 0, 0), "layerNorm(weight, bias, eps)"],
      [() => gpu.zeros([2], "int32", "cpu"), "zeros(shape, dtype)"],
      [() => gpu.arange(0, 3, 1, "int32", 0), "arange"],
      [() => x.slice([0], [2], [0]), "step"],
    ]);
    await expectValues(x.add(x, undefined, undefined).neg("an event"), () => -2);
  });

  it("the usual slips are told what was wanted", async () => {
    const [x, gone] = [of(1, 1, 2, 2), of(2)];
    gone.dispose();
    await expectRefused("disposed", [[() => x.add(gone), "other was disposed"]]);
    await expectRefused("invalid-argument", [
      [() => x.add([1, 2]), "other must be a Tensor or a number"],
      [() => x.clamp(0), "max must be a Tensor or a number"],
      [() => x.sum({ axis: 1 }), "axis must be a whole number or an array of them"],
      [() => x.reshape(2, 2), "shape must be an array"],
      [() => x.conv2d(x, undefined, { padding: [0, 1, 0, 1] }), "padding", "two for height and width, not 4"],
    ]);
  });

  it("a disposed tensor, or another context's, is refused", async () => {
    const [gone, foreign] = [of(2), (await openContext()).ones([2])];
    gone.dispose();
    gone.dispose();
    await expectRefused("disposed", [
      [() => gone.relu()],
      [() => of(2).add(gone)],
      [() => gone.buffer],
      [() => gpu.concat([gone])],
    ]);
    await expectRefused("invalid-argument", [
      [() => of(2).add(foreign), "context"],
      [() => of(2).matmul(gpu.buffer(8))],
    ]);
  });

  it("every method, given anything, returns or throws a SluiceError", async () => {
    const prototype = Object.getPrototypeOf(of());
    const isMethod = ([name, { value }]) =>
      typeof value === "function" && !/^(constructor|dispose|\$)/.test(name);
    const methods = Object.entries(Object.getOwnPropertyDescriptors(prototype)).filter(isMethod);
    expect(methods.length).to.be.above(50);
    const receivers = [gpu.tensor([3, 1, 2]), of(), of(0), of(1, 1, 0, 2)];
    const values = [
      undefined,
      null,
      -1,
      0,
      NaN,
      2 ** 53,
      "x",
      1n,
      [],
      [0],
      [2 ** 31, 2 ** 31],
      {},
      ints(0),
      ...receivers,
    ];
    const attempt = async (what, call) => {
      try {
        await call();
      } catch (error) {
        expect(error, `${what}: ${error}`).to.be.instanceOf(SluiceError);
        expect(error.code, `${what}: ${error}`).to.be.oneOf(["invalid-argument", "out-of-range", "limit"]);
      }
    };
    for (const [at, value] of values.entries()) {
      for (const args of [[value], [value, value], [receivers[0], value, value]]) {
        for (const name of [
          "tensor",
          "zeros",
          "ones",
          "full",
          "arange",
          "rand",
          "randn",
          "concat",
          "where",
          "fromPixels",
        ]) {
          await attempt(`${name} with value ${at}`, () => gpu[name](...args));
        }
        for (const [name] of methods) {
          for (const x of receivers)
            await attempt(`[${x.shape}].${name} with value ${at}`, () => x[name](...args));
        }
      }
    }
    await gpu.sync();
    await expectValues(gpu.tensor([3, 1, 2]).argmax(), [0]);
  });

  it("what is computed from a failed allocation rejects, and later work is right", async () => {
    const { gpu, spy } = await openSpied();
    inject(spy, Fault.outOfMemory);
    const bad = gpu.tensor([1, 2, 3]);
    await rejectsCode("out-of-memory", bad.add(1).softmax().sum().data());
    await expectValues(gpu.tensor([1, 2, 3]).add(1), [2, 3, 4]);
  });

  it("after a lost device the old tensors fail, and after recovery the ops work again", async () => {
    const compute = () =>
      gpu
        .tensor([[1, 2]])
        .matmul(gpu.tensor([[3], [4]]))
        .add(1)
        .sum();
    await expectValues(compute(), [12]);
    const waiting = gpu.tensor([1, 2]).add(1);
    await loseDevice(gpu.device);
    await rejectsCode("device-lost", (async () => waiting.data())());
    throwsCode("device-lost", () => gpu.ones([2]));
    await gpu.recover();
    await rejectsCode(["device-lost", "disposed"], (async () => waiting.data())());
    await expectValues(compute(), [12]);
  });
});
