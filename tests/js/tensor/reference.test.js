// The reference gives values that are known from elsewhere, and the comparison with it can fail.

import { expect } from "chai";
import { halfFromBits, store } from "./reference/dtypes.js";
import { reference as g } from "./reference/index.js";
import { Judge } from "./support/compare.js";
import { BINARY, FUNCTIONS, METHODS, UNARY } from "./support/operations.js";

const of = (shape, ...values) => g.tensor(values, { shape });

function expectAbout({ values }, expected) {
  expect(values).to.have.length(expected.length);
  expected.forEach((value, i) => expect(values[i], `element ${i}`).to.be.closeTo(value, 1e-6));
}

const asResult = ({ shape, dtype, size, values }, change = (value) => value) => ({
  shape,
  dtype,
  size,
  data: Float32Array.from(values, change),
});

describe("tensor tests' own reference", () => {
  it("has every operation of the table", () => {
    const lacking = (owner, names) => names.filter((name) => typeof owner[name] !== "function");
    expect([...lacking(of([1], 0), [...UNARY, ...BINARY, ...METHODS]), ...lacking(g, FUNCTIONS)]).to.be.empty;
  });

  it("slices and ranks as NumPy does", () => {
    const x = g.arange(10, 15);
    expectAbout(x.slice([-1], [-Infinity], [-2]), [14, 12, 10]);
    expectAbout(x.slice([-9], [4], [2]), [10, 12]);
    expectAbout(x.slice([0], [5], [-1]), []);
    expectAbout(of([2, 3], 1, 9, 3, 4, 5, 6).topk(1, 0).values, [4, 9, 6]);
    expectAbout(g.arange(-1.5, 2, 1, "int32"), [-1, 0, 1, 2]);
  });

  it("knows erf, gelu and softmax", () => {
    expectAbout(of([3], 0.5, -1, 2).erf(), [0.5204999, -0.8427008, 0.9953223]);
    expectAbout(of([1], 1).gelu(), [0.8413447]);
    expectAbout(of([1], 1).gelu("tanh"), [0.841192]);
    for (const axis of [0, -2])
      expectAbout(of([2, 2], 0, 0, 0, Math.log(3)).softmax(axis), [0.5, 0.25, 0.5, 0.75]);
    expectAbout(of([2], 300, -300).layerNorm(), [1, -1]);
  });

  it("knows the half types", () => {
    expect([0x3c00, 0xc000, 0x7bff, 1].map((bits) => halfFromBits(bits, "float16"))).to.deep.equal([
      1,
      -2,
      65504,
      2 ** -24,
    ]);
    expect([2049, 2051, 65519, 65520].map(store.float16)).to.deep.equal([2048, 2052, 65504, Infinity]);
    expect([257, 259].map(store.bfloat16)).to.deep.equal([256, 260]);
  });

  it("multiplies, convolves, rotates and attends as worked out by hand", () => {
    const m = of([2, 2], 1, 2, 3, 4);
    expectAbout(m.matmul(m), [7, 10, 15, 22]);
    const image = m.reshape([1, 1, 2, 2]);
    expectAbout(
      image.conv2d(of([1, 1, 1, 2], 1, 10), undefined, { padding: [0, 1] }),
      [10, 21, 2, 30, 43, 4],
    );
    expectAbout(of([1, 4], 1, 2, 3, 4).rope(of([1], 1), of([2], Math.PI / 2, 0)), [-3, 2, 1, 4]);
    expectAbout(g.zeros([1, 1, 2, 2]).attention(image, image, { causal: true }), [1, 2, 2, 3]);
  });

  it("accepts a rounded result, and refuses one that is off by a few parts in a million", () => {
    const x = of([2, 2], 0.1, 0.2, 0.3, 0.7);
    for (const expected of [x.mul(x), x.exp(), x.matmul(x), x.softmax(), x.rmsNorm()]) {
      new Judge().check(asResult(expected), expected, "rounded");
      for (const spoil of [(value) => value * (1 + 5e-6), () => NaN]) {
        expect(() => new Judge().check(asResult(expected, spoil), expected, "spoiled")).to.throw(/element 0/);
      }
    }
  });

  it("refuses a property whose results could be anything", () => {
    const x = of([2], 0.1, 0.2).exp();
    const judge = new Judge();
    judge.check(asResult(x.sub(x).div(x.sub(x))), x.sub(x).div(x.sub(x)), "unknown");
    expect(() => judge.expectDecisive()).to.throw(/undecided/);
  });
});
