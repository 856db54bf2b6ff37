// A tensor's elements as text, held to what NumPy printed, and as a typed array of a named class.

import { expect } from "chai";
import { openContext, statsSince } from "../support/contexts.js";
import { throwsCode } from "../support/errors.js";
import printed from "./printed.json" with { type: "json" };

describe("format()", () => {
  it("prints what NumPy does", async () => {
    const gpu = await openContext();
    const texts = printed.map(([dtype, shape, values]) => {
      const [numbers, length] = [values.split(" ").map(Number), shape.reduce((a, b) => a * b, 1)];
      const data = Array.from({ length }, (_, i) => numbers[i % numbers.length]);
      return gpu.tensor(data, { shape, dtype }).format();
    });
    expect(await Promise.all(texts)).to.deep.equal(printed.map(([, , , text]) => text));
  });

  it("reads only what it shows, as it is at the call, and leaves nothing behind", async () => {
    const gpu = await openContext();
    const x = gpu.scope(() => gpu.arange(100_000).reshape([100, 1000]));
    const since = statsSince(gpu);
    const text = gpu.scope(() => x.transpose().format());
    x.assign(0);
    expect((await text).split("\n").at(-1)).to.equal(" [  999  1999  2999 ... 97999 98999 99999]]");
    expect(since()).to.include({ downloadedBytes: 36 * 4, liveBytes: 0 });
  });

  it("shows bfloat16 as the float32 that it is read as", async () => {
    const gpu = await openContext();
    expect(await gpu.tensor([0.1, 2], { dtype: "bfloat16" }).format()).to.equal("[0.10009766 2.        ]");
  });

  it("is refused where any read is", async () => {
    const [gpu, sealed] = [await openContext(), await openContext({ allowReadback: false })];
    throwsCode("invalid-state", () => gpu.record(() => gpu.zeros([2000]).format()), "recorded");
    throwsCode("invalid-state", () => sealed.zeros([2000]).format(), "allowReadback");
  });
});

describe("data(Type)", () => {
  const CLASSES = [Float32Array, Int32Array, Uint32Array, Uint8Array, Float64Array];
  const ARRIVES_AS = { float32: 0, float16: 0, bfloat16: 0, int32: 1, uint32: 2, uint8: 3, bool: 3 };

  it("takes the class that the dtype arrives as, and no other", async () => {
    const gpu = await openContext();
    for (const [dtype, right] of Object.entries(ARRIVES_AS)) {
      const [x, Type] = [gpu.tensor([1, 0], { dtype }), CLASSES[right]];
      expect(await x.data(Type)).to.deep.equal(Type.of(1, 0));
      for (const Other of CLASSES.filter((other) => other !== Type))
        throwsCode("invalid-argument", () => x.data(Other), dtype, Type.name, Other.name);
      for (const bad of [Array, Type.name, null]) throwsCode("invalid-argument", () => x.data(bad));
    }
  });
});
