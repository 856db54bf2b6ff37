// A scope disposes the buffers made inside it, except those it returns.

import { expect } from "chai";
import { readU32, u32 } from "../support/bytes.js";
import { openContext } from "../support/contexts.js";
import { throwsCode } from "../support/errors.js";
import { scaler } from "../support/kernels.js";

describe("a scope", () => {
  let gpu;

  beforeEach(async () => {
    gpu = await openContext();
  });

  const expectDisposed = (buffer) => throwsCode("disposed", () => buffer.read());

  it("disposes its temporaries without disturbing the work that uses them", async () => {
    const scale = await scaler(gpu);
    const outside = gpu.buffer(u32(2));
    let temporary;
    const result = gpu.scope(() => {
      const out = gpu.buffer(4);
      temporary = gpu.buffer(4);
      scale(outside, temporary, 3);
      scale(temporary, out, 5);
      return out;
    });
    expectDisposed(temporary);
    expect([await readU32(result), await readU32(outside)]).to.deep.equal([[30], [2]]);
  });

  it("keeps what it returns inside arrays and plain objects, even circular ones", async () => {
    const result = gpu.scope(() => {
      const tree = { list: [null, 1, { deep: gpu.buffer(u32(1)) }], flat: gpu.buffer(u32(2)) };
      tree.self = tree;
      return tree;
    });
    expect([await readU32(result.list[2].deep), await readU32(result.flat)]).to.deep.equal([[1], [2]]);
  });

  it("finds what it returns in a sparse array without visiting the holes", async () => {
    const last = 2 ** 32 - 2;
    const result = gpu.scope(() => Object.assign([], { [last]: gpu.buffer(u32(1)) }));
    expect(await readU32(result[last])).to.deep.equal([1]);
  });

  it("ends, as a recording does, when its result holds a revoked proxy", async () => {
    const { proxy, revoke } = Proxy.revocable({}, {});
    revoke();
    const body = () => [proxy, gpu.buffer(u32(1))];
    expect(await readU32(gpu.scope(body)[1])).to.deep.equal([1]);
    expect(await readU32(gpu.record(body).result[1])).to.deep.equal([1]);
  });

  it("passes what it returns to the scope around it, and only what it made", async () => {
    const outside = gpu.buffer(u32(1));
    let inner;
    gpu.scope(() => {
      [inner] = gpu.scope(() => [gpu.buffer(4), outside]);
      inner.write(u32(1));
    });
    expectDisposed(inner);
    expect(await readU32(outside)).to.deep.equal([1]);
  });

  it("disposes everything when its body throws, and then is over", async () => {
    const failure = new Error("from the body");
    const body = () => {
      gpu.buffer(4).dispose();
      gpu.buffer(1000);
      throw failure;
    };
    expect(() => gpu.scope(body)).to.throw(failure);
    expect(gpu.stats().liveBytes).to.equal(0);
    const later = gpu.buffer(u32(1));
    expect(gpu.scope(() => 5)).to.equal(5);
    expect(await readU32(later)).to.deep.equal([1]);
  });

  it("refuses a body that returns a promise, or is not a function", () => {
    const body = async () => gpu.buffer(4);
    throwsCode(["invalid-argument", "invalid-state"], () => gpu.scope(body), /promise/i);
    throwsCode("invalid-argument", () => gpu.scope(1));
    expect(gpu.stats().liveBytes).to.equal(0);
  });

  it("leaves the buffers of another context alone", async () => {
    const other = await openContext();
    let buffer;
    gpu.scope(() => {
      buffer = other.buffer(u32(1));
    });
    expect(await readU32(buffer)).to.deep.equal([1]);
  });
});
