// A scope disposes the buffers made inside it, except those it returns or keeps.

import { expect } from "chai";
import { readU32, u32 } from "../support/bytes.js";
import { openContext } from "../support/contexts.js";
import { rejectsCode, throwsCode } from "../support/errors.js";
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

  it("may return a read, or several in an array, and leaves nothing", async () => {
    expect(await gpu.scope(() => gpu.tensor([1, 2]).sum().item())).to.equal(3);
    expect(
      await gpu.scope(() =>
        gpu.scope(() =>
          gpu
            .tensor([[1], [2]])
            .neg()
            .array(),
        ),
      ),
    ).to.eql([[-1], [-2]]);
    expect(await gpu.scope(() => gpu.buffer(u32(7)).read(Uint32Array))).to.deep.equal(u32(7));
    const target = u32(0);
    await gpu.scope(() => gpu.buffer(u32(8)).readInto(target));
    const reads = gpu.scope(() => [gpu.tensor(4).item(), gpu.tensor(u32(5)).data()]);
    expect([target, ...(await Promise.all(reads))]).to.deep.equal([u32(8), 4, u32(5)]);
    expect(gpu.stats().liveBytes).to.equal(0);
  });

  it("refuses any other promise, even one that waits only for a read", async () => {
    const read = () => gpu.tensor(1).item();
    for (const body of [async () => read(), () => read().then(read), () => Promise.all([read()])]) {
      throwsCode("invalid-argument", () => gpu.scope(body), /promise/i, "synchronous");
    }
    await gpu.sync();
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

describe("keep", () => {
  let gpu;

  beforeEach(async () => {
    gpu = await openContext();
  });

  it("takes a tensor or buffer out of every enclosing scope, whichever made it", async () => {
    let early, late, temporary;
    gpu.scope(() => {
      early = gpu.buffer(u32(1));
      gpu.scope(() => {
        expect(gpu.keep(early)).to.equal(early);
        temporary = gpu.tensor([1, 2]);
        late = gpu.keep(temporary.mul(2));
      });
    });
    throwsCode("disposed", () => temporary.data());
    expect([await readU32(early), await late.array()]).to.deep.equal([[1], [2, 4]]);
    for (const each of [early, late]) each.dispose();
    expect(gpu.stats().liveBytes).to.equal(0);
  });

  it("holds none of the memory of the temporaries that a tensor came from", () => {
    gpu.scope(
      () =>
        void gpu.keep(
          gpu
            .tensor(new Float32Array(2 ** 18))
            .slice([0], [2])
            .add(1),
        ),
    );
    expect(gpu.stats().liveBytes).to.be.within(8, 1024);
  });

  it("lets a constructor keep its weights, where a scope alone would free them", async () => {
    class Model {
      #weight = gpu.keep(gpu.ones([2]).mul(3));
      scratch = gpu.zeros([2]);
      run = () => this.#weight.sum().item();
    }
    const model = gpu.scope(() => new Model());
    expect(await gpu.scope(model.run)).to.equal(6);
    throwsCode("disposed", () => model.scratch.data());
  });

  it("finds what is in the fields of instances, in collections, and round cycles", async () => {
    class Layer {
      weights = new Map([["w", gpu.tensor(2)]]);
      table = new Uint8Array(2 ** 28);
    }
    class Model {
      context = gpu;
      layers = [new Layer()];
      self = this;
      bias = undefined;
    }
    const model = gpu.scope(() => gpu.keep(new Model()));
    expect(await model.layers[0].weights.get("w").item()).to.equal(2);
    expect([gpu.keep(undefined), gpu.keep(5)]).to.deep.equal([undefined, 5]);
  });

  it("keeps a tensor whose buffer it is given, and outlasts a body that throws", async () => {
    let tensor;
    const body = () => {
      gpu.keep((tensor = gpu.tensor([5])).buffer);
      throw new Error("from the body");
    };
    expect(() => gpu.scope(body)).to.throw("from the body");
    expect(await tensor.item()).to.equal(5);
    tensor.dispose();
    expect(gpu.stats().liveBytes).to.equal(0);
  });

  it("in a recorded body gives a tensor that each submit fills, and that outlives the sequence", async () => {
    const x = gpu.tensor([1]);
    let kept;
    const sequence = gpu.scope(() =>
      gpu.record(() => {
        gpu.scope(() => void (kept = gpu.keep(x.add(1))));
        return [kept.mul(2), gpu.keep(kept.mul(3))];
      }),
    );
    await rejectsCode("invalid-state", kept.item(), "submitted");
    for (const value of [10, 20]) {
      x.write([value]);
      sequence.submit();
      expect(await kept.item()).to.equal(value + 1);
    }
    const [returned, both] = sequence.result;
    sequence.dispose();
    throwsCode("disposed", () => returned.item());
    expect([await kept.item(), await both.item()]).to.deep.equal([21, 63]);
    for (const each of [x, kept, both]) each.dispose();
    expect(gpu.stats().liveBytes).to.equal(0);
  });

  it("does not save what a failed recording made, which nothing would fill", async () => {
    const x = gpu.tensor([1]);
    let kept;
    const body = () => {
      kept = gpu.keep(gpu.keep(x).add(1));
      throw new Error("from the body");
    };
    expect(() => gpu.record(body)).to.throw("from the body");
    throwsCode("disposed", () => kept.item());
    expect(await x.item()).to.equal(1);
  });

  it("refuses what is disposed of, or another context's", async () => {
    const [gone, foreign] = [gpu.buffer(4), (await openContext()).buffer(4)];
    gone.dispose();
    throwsCode("disposed", () => gpu.keep(gone));
    throwsCode("invalid-argument", () => gpu.keep(foreign), "another context");
  });
});
