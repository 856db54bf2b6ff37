// Compares tensors with the reference, or with values written out.

import { expect } from "chai";
import { isUndecided, MOST_UNDECIDED } from "../reference/tolerances.js";

const ARRAYS = {
  float32: Float32Array,
  float16: Float32Array,
  bfloat16: Float32Array,
  int32: Int32Array,
  uint32: Uint32Array,
  int8: Int8Array,
  uint8: Uint8Array,
  bool: Uint8Array,
};

/** WGSL may lose the sign of a zero. */
const same = (a, b) => a === b || (Number.isNaN(a) && Number.isNaN(b));

/** Starts a read now, so that the tensor may change or be disposed before the comparison. */
export async function snapshot(tensor) {
  const { shape, dtype, size } = tensor;
  return { shape, dtype, size, data: await tensor.data() };
}

/** Compares snapshots with the reference, and counts how many of the comparisons could have failed. */
export class Judge {
  compared = 0;
  undecided = 0;

  check(actual, expected, label) {
    const what = `${label}: ${expected.text}`;
    const { shape, dtype, size, values, slack } = expected;
    expect([actual.dtype, actual.shape, actual.size], what).to.deep.equal([dtype, shape, size]);
    expect(actual.data, what).to.be.instanceOf(ARRAYS[dtype]).with.lengthOf(size);
    for (let i = 0; i < size; i++) {
      const got = actual.data[i];
      if (isUndecided(values[i], slack[i])) this.undecided += 1;
      if (same(got, values[i]) || slack[i] === Infinity || Math.abs(got - values[i]) <= slack[i]) continue;
      expect.fail(`${what}: element ${i} of [${shape}] is ${got}, not ${values[i]} ± ${slack[i]}`);
    }
    this.compared += size;
  }

  expectDecisive() {
    expect(this.compared, "elements compared").to.be.above(0);
    expect(this.undecided / this.compared, "share of undecided elements").to.be.at.most(MOST_UNDECIDED);
  }
}

/** `expected` is a list, or a function of the index. The match is exact. */
export async function expectValues(tensor, expected, what = "tensor") {
  const data = await tensor.data();
  const isList = typeof expected !== "function";
  expect(data.length, `${what}: length`).to.equal(isList ? expected.length : tensor.size);
  for (let i = 0; i < data.length; i++) {
    const wanted = isList ? expected[i] : expected(i);
    if (!same(data[i], wanted))
      expect.fail(`${what}: element ${i} of ${data.length} is ${data[i]}, not ${wanted}`);
  }
}

export async function expectTensor(tensor, dtype, shape, expected, what = "tensor") {
  expect([tensor.dtype, tensor.shape], what).to.deep.equal([dtype, shape]);
  await expectValues(tensor, expected, what);
}
