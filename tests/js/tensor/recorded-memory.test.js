// A recording shares memory among its temporaries, and still gives what the same calls give eagerly.

import { expect } from "chai";
import { KiB, MiB, range, readU32, u32 } from "../support/bytes.js";
import { openSpied, readRaw, statsSince } from "../support/contexts.js";
import { rejectsCode, throwsCode } from "../support/errors.js";
import { Fault, inject } from "../support/faults.js";
import { incrementer, scaler } from "../support/kernels.js";
import { Random } from "../support/random.js";
import { expectValues } from "./support/compare.js";
import { FIRST_SEED, SCALE, TIMEOUT_MS } from "./support/variants.js";

const SIDES = [4, 12, 40];

/** Makes random calls on `inputs` and on their results, and gives some of those. `see` takes a snapshot. */
function randomBody({ gpu, increment, scale }, seed, inputs, see) {
  const random = new Random(seed);
  const live = [...inputs];
  const like = (x) => random.pick(live.filter((other) => other.size === x.size));
  const small = (x) => x.greater(random.between(0, 9)).cast("float32");
  const over = (buffer, { shape }) => gpu.tensor(buffer, { shape, dtype: "int32" });
  const zeros = (x) => gpu.scope(() => over(gpu.buffer(4 * x.size), x));
  const calls = [
    (x) => x.add(like(x)),
    (x) => x.transpose().sub(like(x)).realize(),
    (x) => x.sum(1).add(like(x)),
    (x) =>
      small(x)
        .matmul(small(like(x)))
        .cast("int32"),
    (x) => gpu.concat([x, like(x)]).slice([1, 0], [x.shape[0] + 1, x.shape[1]]),
    (x) => over(Int32Array.from(random.bytes(x.size)), x),
    zeros,
    (x) => {
      const made = zeros(x);
      scale(x.buffer, made.buffer, 3);
      return made;
    },
    (x) => {
      const made = zeros(x);
      x.buffer.copyTo(made.buffer, { from: 3, to: 9, size: 21 });
      return made;
    },
    (x) => void increment(x.buffer, random.between(1, 5)),
    (x) => void x.assign(like(x).mul(2)),
    (x) => void x.buffer.write(u32(random.between(0, 9)), 8),
    (x) => void see(x),
    (x) => void (inputs.includes(x) || live.splice(live.indexOf(x), 1)[0].dispose()),
    (x) => void (random.chance(0.2) && !inputs.includes(x) && x.buffer.gpuBuffer),
  ];
  for (let count = 0; count < 40; count++) {
    const made = random.pick(calls)(random.pick(random.chance(0.6) ? live.slice(-3) : live));
    if (made) live.push(made);
  }
  return live.filter((x) => !inputs.includes(x) && random.chance(0.3));
}

describe("a recording's memory", function () {
  this.timeout(TIMEOUT_MS);
  let gpu, spy, increment, scale;

  beforeEach(async () => {
    ({ gpu, spy } = await openSpied());
    [increment, scale] = await Promise.all([incrementer(gpu), scaler(gpu)]);
  });

  it("is two buffers for 24 layers, with no scope and no dispose", async () => {
    const [rows, width] = [32 * KiB, 8];
    const input = gpu.tensor(new Float32Array(rows * width).fill(1), { shape: [rows, width] });
    const w = gpu.tensor(new Float32Array(width * width).fill(2 / width), { shape: [width, width] });
    const since = statsSince(gpu);
    const sequence = gpu.record(() => range(24).reduce((x) => x.linear(w).relu(), input));
    const { liveBytes, peakBytes, buffersCreated } = since();
    // The rest is two arenas of uniform values.
    expect(liveBytes).to.be.within(2 * MiB, 2 * MiB + 32 * KiB);
    expect(peakBytes).to.equal(liveBytes);
    expect(buffersCreated).to.be.at.most(4);
    for (const value of [1, 3]) {
      input.buffer.fill(value);
      sequence.submit();
      await expectValues(sequence.result, () => value * 2 ** 24);
    }
    sequence.dispose();
    expect(since().liveBytes).to.equal(0);
  });

  it("gives the same as eager calls, for random bodies submitted twice", async () => {
    const tools = { gpu, increment, scale };
    const contents = (tensors) => Promise.all(tensors.map(async (x) => [...(await x.data())]));
    const makeInputs = () =>
      SIDES.map((side) =>
        gpu.tensor(
          Int32Array.from(range(side * side), (i) => i % 11),
          { shape: [side, side] },
        ),
      );
    for (let seed = FIRST_SEED; seed < FIRST_SEED + 12 * SCALE; seed++) {
      const [eagerInputs, inputs, targets] = [makeInputs(), makeInputs(), []];
      const sequence = gpu.record((recording) =>
        randomBody(tools, seed, inputs, (x) => {
          targets.push(new Int32Array(x.size));
          recording.download(x, targets.at(-1));
        }),
      );
      for (let round = 0; round < 2; round++) {
        const reads = [];
        const results = randomBody(tools, seed, eagerInputs, (x) => reads.push(x.data()));
        const expected = await contents([...eagerInputs, ...results]);
        sequence.submit();
        await sequence.wait();
        expect(await contents([...inputs, ...sequence.result]), `seed ${seed}`).to.deep.equal(expected);
        expect(targets, `downloads of seed ${seed}`).to.deep.equal(await Promise.all(reads));
      }
      sequence.dispose();
    }
  });

  it("shares buffers of zeros that a user's kernels use, and zeroes each anew", async () => {
    const total = gpu.buffer(64 * KiB);
    const since = statsSince(gpu);
    const sequence = gpu.record(() => {
      for (const amount of range(10)) {
        const temporary = gpu.buffer(64 * KiB);
        increment(temporary, amount);
        temporary.copyTo(total, { to: 4 * amount, size: 4 });
        temporary.dispose();
      }
    });
    expect(since().liveBytes).to.be.below(2 * 64 * KiB);
    sequence.submit();
    sequence.submit();
    expect([...(await total.read(Uint32Array, 0, 10))]).to.deep.equal(range(10));
  });

  it("leaves nothing of a temporary in a result's buffer, before a submit or past its end", async () => {
    const seen = gpu.buffer(4);
    gpu.scope(() => range(3).forEach(() => gpu.buffer(2048).fill(42)));
    const sequence = gpu.record(() => {
      gpu.scope(() => {
        const larger = gpu.buffer(2048);
        increment(larger, 7);
        larger.copyTo(seen, { size: 4 });
      });
      const result = gpu.buffer(1200);
      increment(result);
      return result;
    });
    const raw = sequence.result.gpuBuffer;
    expect(await readRaw(gpu.device, raw)).to.deep.equal(range(512).map(() => 0));
    sequence.submit();
    expect(await readU32(seen)).to.deep.equal([7]);
    expect(await readRaw(gpu.device, raw)).to.deep.equal(range(512).map((i) => (i < 300 ? 1 : 0)));
  });

  it("gives a buffer that one recording made to the next, and keeps it when both are gone", async () => {
    const first = gpu.record(() => gpu.buffer(8));
    const second = gpu.record(() => increment(first.result, 5));
    for (const sequence of [second, first, second, second]) sequence.submit();
    for (const sequence of [first, second]) sequence.dispose();
    gpu.buffer(u32(9, 9));
    expect(await readU32(first.result)).to.deep.equal([10, 10]);
  });

  it("saves an old value before a write only if something wants it", async () => {
    const replayed = async (pick) => {
      const p = gpu.tensor([1, 2], { dtype: "int32" });
      const sequence = gpu.record(() => {
        const before = p.mul(10);
        increment(p.buffer);
        return pick(before);
      });
      const since = statsSince(gpu);
      sequence.submit();
      sequence.submit();
      return [since().dispatches, await p.array(), await sequence.result?.array()];
    };
    expect(await replayed(() => undefined)).to.deep.equal([2, [3, 4], undefined]);
    expect(await replayed((before) => before)).to.deep.equal([4, [3, 4], [20, 30]]);
    expect(await replayed((before) => before.sum())).to.deep.equal([6, [3, 4], 50]);
  });

  it("fails at record() or at the read when it cannot be had, and leaves nothing behind", async () => {
    const x = gpu.tensor(range(KiB));
    const body = () => x.cumsum(0).cumsum(0).sum();
    gpu.record(() => x.sum()).dispose();
    await gpu.sync();
    const since = statsSince(gpu);
    const unhook = spy.hook("createBuffer", () => {
      throw new RangeError("no memory");
    });
    throwsCode("out-of-memory", () => gpu.record(body));
    unhook();
    expect(since().liveBytes).to.equal(0);

    // How many buffers the body takes depends on the adapter's kernels, so each fails in turn.
    for (let skip = 0; ; skip++) {
      const injection = inject(spy, Fault.outOfMemory, skip);
      const sequence = gpu.record(body);
      injection.remove();
      if (!injection.struck) return expect(skip).to.be.above(1);
      sequence.submit();
      await rejectsCode("out-of-memory", sequence.result.item());
      throwsCode("out-of-memory", () => sequence.submit());
      await rejectsCode("out-of-memory", gpu.sync());
    }
  });
});
