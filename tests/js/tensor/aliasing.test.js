// Every result is a copy taken at the call, whatever then writes to its operands or to it.

import { expect } from "chai";
import { f32, readF32, readU32, u32 } from "../support/bytes.js";
import { openContext, readRaw, statsSince } from "../support/contexts.js";
import { rejectsCode, throwsCode } from "../support/errors.js";
import { Usage } from "../support/host.js";
import { ADD, forEach, once } from "../support/kernels.js";
import { expectValues } from "./support/compare.js";

const MULTIPLY = forEach(
  "data",
  `@group(0) @binding(0) var<storage, read_write> data: array<f32>;
   @group(0) @binding(1) var<uniform> factor: f32;`,
  "data[i] *= factor;",
);

const TENS = [10, 20, 30, 40];

describe("tensor aliasing", () => {
  let gpu, multiply;

  beforeEach(async () => {
    gpu = await openContext();
    multiply = await gpu.kernel(MULTIPLY);
  });

  const matrix = (values = [1, 2, 3, 4]) => gpu.tensor(values, { shape: [2, 2] });

  function upload(target, values) {
    const pointer = gpu.memory.alloc(16);
    gpu.memory.storeRawBytes(pointer, f32(...values));
    gpu.memory.upload(pointer, 16, target);
    gpu.memory.free(pointer);
  }

  /** Each prepares a way to turn [1, 2, 3, 4] into TENS, and returns the step that does it. */
  const WRITERS = {
    write: (x) => () => x.write(f32(...TENS)),
    assign: (x) => () => x.assign(x.mul(10)),
    put: (x) => () => x.put(gpu.arange(2), matrix(TENS)),
    "a write to its buffer":
      ({ buffer }) =>
      () =>
        buffer.write(f32(...TENS)),
    "a copy to its buffer":
      ({ buffer }) =>
      () =>
        gpu.buffer(f32(...TENS)).copyTo(buffer),
    "an upload from linear memory":
      ({ buffer }) =>
      () =>
        upload(buffer, TENS),
    "a kernel": (x) => () => multiply.run({ data: x, factor: 10 }, 4),
    "a kernel bound earlier": (x) => {
      const bound = multiply.bind({ data: x, factor: 10 });
      return () => bound.run(4);
    },
    "a second tensor on its buffer": (x) => {
      const twin = gpu.tensor(x.buffer, { shape: [4] });
      return () => twin.assign(gpu.tensor(TENS));
    },
    "a replay": (x) => {
      const sequence = gpu.record(() => x.assign(x.mul(10)));
      return () => sequence.submit();
    },
    "plain WebGPU, exported later": (x) => () =>
      gpu.device.queue.writeBuffer(x.buffer.gpuBuffer, 0, f32(...TENS)),
    "plain WebGPU, exported earlier":
      ({ buffer: { gpuBuffer } }) =>
      () => {
        gpu.flushCommands();
        gpu.device.queue.writeBuffer(gpuBuffer, 0, f32(...TENS));
      },
  };

  /** Ops that have nothing to compute, so that sharing storage is a temptation. */
  const SAME = [
    (x) => x.reshape([2, 2]),
    (x) => x.reshape([2, 2]).realize(),
    (x) => x.slice([0]),
    (x) => x.transpose().transpose(),
    (x) => x.broadcastTo([2, 2]),
    (x) => x.cast("float32"),
    (x) => gpu.concat([x]),
    (x) => x.reshape([2, 2, 1]).sum(2),
  ];

  for (const [name, prepare] of Object.entries(WRITERS)) {
    it(`results keep their values when the operand is changed by ${name}`, async () => {
      const x = matrix();
      const change = prepare(x);
      const [copies, doubled, product] = [SAME.map((same) => same(x)), x.add(x), x.matmul(x).transpose()];
      change();
      const after = x.add(1);
      await expectValues(doubled, [2, 4, 6, 8]);
      await expectValues(product, [7, 15, 10, 22]);
      for (const [at, copy] of copies.entries()) await expectValues(copy, [1, 2, 3, 4], String(SAME[at]));
      await expectValues(after, [11, 21, 31, 41]);
    });

    it(`an operand keeps its values when a result is changed by ${name}`, async () => {
      for (const same of SAME) {
        for (const x of [matrix(), matrix([0, 1, 2, 3]).add(1)]) {
          const [copy, sibling] = [same(x), same(x)];
          const derived = copy.add(1);
          prepare(copy)();
          await expectValues(
            gpu.concat([x, sibling, derived, copy]),
            [1, 2, 3, 4, 1, 2, 3, 4, 2, 3, 4, 5, ...TENS],
            String(same),
          );
        }
      }
    });
  }

  it("a fill of its buffer comes after what was waiting to read it", async () => {
    const x = matrix();
    const y = x.add(1);
    x.buffer.fill(0);
    await expectValues(gpu.concat([x, y]), [0, 0, 0, 0, 2, 3, 4, 5]);
  });

  it("nothing is put off over an imported buffer", async () => {
    const raw = gpu.device.createBuffer({ size: 8, usage: Usage.STORAGE | Usage.COPY_SRC | Usage.COPY_DST });
    gpu.device.queue.writeBuffer(raw, 0, f32(1, 2));
    const x = gpu.tensor(gpu.importBuffer(raw), { shape: [2] });
    const results = [x.add(1), x.reshape([2])];
    gpu.flushCommands();
    gpu.device.queue.writeBuffer(raw, 0, f32(8, 9));
    await expectValues(gpu.concat([...results, x]), [2, 3, 1, 2, 8, 9]);
  });

  it("a tensor keeps one buffer through every update", async () => {
    const x = gpu.zeros([2], "uint32").add(1);
    const { gpuBuffer } = x.buffer;
    x.write([1, 2]);
    x.assign(x.add(1));
    x.put(gpu.arange(1), x.slice([1]).mul(2));
    expect(x.buffer.gpuBuffer).to.equal(gpuBuffer);
    expect(await readRaw(gpu.device, gpuBuffer, 8)).to.deep.equal([6, 3]);
  });

  it("a read takes the values as they are at the call", async () => {
    const x = gpu.tensor([1]);
    const first = x.item();
    x.write([2]);
    const second = x.array();
    x.dispose();
    expect([await first, await second]).to.deep.equal([1, [2]]);
  });

  it("with duplicate indices, put keeps one of the values whole", async () => {
    for (const dtype of ["float32", "float16", "uint8"]) {
      const x = gpu.tensor([7, 7, 7], { dtype });
      const choices = Array.from({ length: 200 }, (_, i) => (i % 2 ? 85 : 170));
      x.put(gpu.ones([200], "int32"), gpu.tensor(choices, { dtype }));
      expect(await x.array(), dtype).to.be.deep.oneOf([
        [7, 85, 7],
        [7, 170, 7],
      ]);
    }
  });

  it("ops and a user's kernel share one batch", async () => {
    const since = statsSince(gpu);
    const x = gpu.tensor([
      [1, -2],
      [3, 4],
    ]);
    multiply.run({ data: x, factor: 10 }, x.size);
    expect(await x.matmul(x).add(1).relu().array()).to.deep.equal([
      [0, 0],
      [1501, 1001],
    ]);
    expect(since()).to.include({ submits: 1, dispatches: 2 });
  });

  it("a kernel may read a view of the tensor that it writes, as it was", async () => {
    const [add, x] = [await gpu.kernel(ADD), matrix()];
    const [a, b] = [x.reshape([4]), x.transpose()];
    add.run({ a, b, sum: x }, 4);
    await expectValues(x, [2, 5, 5, 8]);
    const bound = add.bind({ a: x.reshape([4]), b, sum: x });
    x.write([0, 0, 0, 0]);
    bound.run(4);
    await expectValues(x, [3, 8, 7, 12]);
  });

  it("a tensor outlives the buffer object that it was made from, and its own", async () => {
    const buffer = gpu.buffer(f32(1, 2));
    const x = gpu.tensor(buffer);
    buffer.dispose();
    x.buffer.dispose();
    gpu.tensor([9, 9]);
    expect(await readF32(x.buffer)).to.deep.equal([1, 2]);
  });

  it("a kernel sees views and expressions as contiguous, and small types packed", async () => {
    const [add, x, sum] = [await gpu.kernel(ADD), matrix(), gpu.zeros([4])];
    add.run({ a: x.transpose(), b: x.slice([1]).broadcastTo([2, 2]).mul(10), sum }, 4);
    expect(await readF32(sum.buffer)).to.deep.equal([31, 43, 32, 44]);
    const first = await gpu.kernel(
      once("@group(0) @binding(1) var<storage, read> words: array<u32>;", "out[0] = words[0];"),
    );
    const out = gpu.buffer(4);
    for (const [words, word] of [
      [x.cast("uint8"), 0x04030201],
      [x.greater(1), 0x01010100],
      [x.cast("float16"), 0x40003c00],
      [x.cast("bfloat16"), 0x40003f80],
    ]) {
      first.dispatch({ words, out }, 1);
      expect(await readU32(out), words.dtype).to.deep.equal([word]);
    }
  });

  it("a repeated dispatch does not change what was taken of its buffer in between", async () => {
    const increment = await gpu.kernel(once("", "out[0] += 1;"));
    const counter = gpu.tensor(u32(0));
    const bound = increment.bind({ out: counter });
    const taken = [];
    for (const dispatch of [() => bound.dispatch(1), () => increment.dispatch({ out: counter }, 1)]) {
      for (let i = 0; i < 6; i++) {
        dispatch();
        if (i % 3 === 1) taken.push(counter.mul(10));
      }
    }
    await expectValues(gpu.concat(taken), [20, 50, 80, 110]);
  });

  it("a kernel sees zeros after the last element of joined bytes", async () => {
    const first = await gpu.kernel(
      once("@group(0) @binding(1) var<storage, read> words: array<u32>;", "out[0] = words[0];"),
    );
    const [out, one] = [gpu.buffer(4), gpu.ones([1], "uint8")];
    gpu.tensor(new Uint8Array(4).fill(255)).dispose();
    first.dispatch({ words: gpu.concat([one, one]), out }, 1);
    expect(await readU32(out)).to.deep.equal([0x0101]);
  });
});

describe("tensor sequences", () => {
  let gpu;

  beforeEach(async () => {
    gpu = await openContext();
  });

  for (const [how, hurry] of [
    ["waits for kernels that compile in the background", () => {}],
    ["compiles its kernels on the spot for a flush", () => gpu.flushCommands()],
  ]) {
    it(`a first replay ${how}`, async () => {
      const x = gpu.tensor([1, 2]);
      const sequence = gpu.record(() => x.mul(3).sum().add(1));
      const since = statsSince(gpu);
      sequence.submit();
      hurry();
      const first = sequence.result.item();
      expect(since().submits > 0).to.equal(how.includes("flush"));
      x.write([10, 20]);
      sequence.submit();
      expect(await Promise.all([first, sequence.result.item()])).to.deep.equal([10, 91]);
    });
  }

  it("a replay refills its result from the inputs as they are then, compiling and allocating nothing", async () => {
    const x = gpu.tensor([1]);
    const sequence = gpu.record(() => ({ z: x.mul(2).realize().add(3) }));
    for (let i = 0; i < 100; i++) gpu.tensor([i]).mul(i).add(-i).realize().dispose();
    sequence.submit();
    const [earlier, { z }] = [sequence.result.z.add(100), sequence.result];
    x.write([10]);
    sequence.submit();
    await expectValues(gpu.concat([earlier, z]), [105, 23]);
    const since = statsSince(gpu);
    sequence.submit();
    gpu.flushCommands();
    expect(since()).to.include({ dispatches: 2, pipelinesCreated: 0, liveBytes: 0 });
  });

  it("the result cannot be read before the first submit, and other tensors end with the recording", async () => {
    const x = gpu.tensor([1]);
    let inside;
    const { result } = gpu.record(() => (inside = x.add(1)).mul(2));
    await rejectsCode("invalid-state", (async () => result.data())());
    await rejectsCode("invalid-state", (async () => result.add(1).sum().data())());
    throwsCode("disposed", () => inside.relu());
  });

  it("a tensor from outside is computed once, outside", async () => {
    const x = gpu.tensor([1, 2]);
    const outside = x.add(1);
    const sequence = gpu.record(() => outside.mul(10));
    await expectValues(outside, [2, 3]);
    x.write([8, 9]);
    sequence.submit();
    await expectValues(sequence.result, [20, 30]);
    outside.write([4, 5]);
    sequence.submit();
    await expectValues(sequence.result, [40, 50]);
  });

  it("an export inside a recording comes after what waits outside it", async () => {
    const x = gpu.tensor([1, 2]);
    const y = x.add(1);
    const raw = gpu.record(() => x.buffer.gpuBuffer).result;
    gpu.device.queue.writeBuffer(raw, 0, f32(10, 20));
    await expectValues(y, [2, 3]);
  });

  it("recording an update changes nothing, and each submit applies it", async () => {
    const state = gpu.zeros([2]);
    const before = state.add(5);
    const sequence = gpu.record(() => {
      const old = state.mul(1);
      state.assign(state.add(gpu.tensor([1, 2])));
      return old;
    });
    await expectValues(gpu.concat([state, before]), [0, 0, 5, 5]);
    for (let i = 0; i < 3; i++) sequence.submit();
    await expectValues(gpu.concat([state, before, sequence.result]), [3, 6, 5, 5, 2, 4]);
  });

  it("tensors made inside start afresh at each submit, with the same seeded numbers", async () => {
    const sequence = gpu.record(() => {
      const made = [gpu.zeros([2]), gpu.tensor([1, 2])];
      for (const x of made) x.assign(x.slice([1]).add(1), [1]);
      return [gpu.concat(made), gpu.rand([4], { seed: 1 })];
    });
    sequence.submit();
    const first = await sequence.result[1].array();
    sequence.submit();
    await expectValues(sequence.result[0], [0, 1, 1, 3]);
    await expectValues(sequence.result[1], first);
  });

  it("random numbers with no seed are new at each submit, and agree within one", async () => {
    const sequence = gpu.record(() => {
      const [uniform, normal] = [gpu.rand([500]), gpu.randn([500])];
      return { uniform, normal, other: gpu.rand([500]), doubled: uniform.mul(2) };
    });
    const seen = [];
    for (let i = 0; i < 4; i++) {
      sequence.submit();
      const { uniform, normal, other, doubled } = sequence.result;
      await expectValues(doubled.sub(uniform).sub(uniform), () => 0);
      expect(await uniform.mean().item()).to.be.closeTo(0.5, 0.1);
      for (const numbers of [uniform, normal, other]) seen.push(...(await numbers.data()));
    }
    // 24 random bits each leave room for a few to meet by chance.
    expect(new Set(seen).size).to.be.above(seen.length - 15);
  });

  it("a view of an input that is disposed inside is still a fresh copy at each submit", async () => {
    const x = gpu.tensor([1, 2]);
    const sequence = gpu.record(() => {
      const copy = x.reshape([2]);
      x.dispose();
      copy.assign(copy.add(10));
      return copy;
    });
    for (let i = 0; i < 3; i++) sequence.submit();
    await expectValues(sequence.result, [11, 12]);
  });

  it("scopes inside a recording may share memory, and one sequence may feed another", async () => {
    const x = gpu.tensor([
      [1, 1],
      [0, 1],
    ]);
    const first = gpu.record(() => {
      let power = x;
      for (let i = 0; i < 6; i++) power = gpu.scope(() => power.matmul(x).realize().transpose().transpose());
      return power;
    });
    const second = gpu.record(() => first.result.sum(1));
    for (const corner of [1, 2]) {
      x.write([1, corner, 0, 1]);
      first.submit();
      second.submit();
      await expectValues(second.result, [1 + 7 * corner, 1]);
    }
  });

  it("a body that throws leaves the tensors from outside usable", async () => {
    const x = gpu.tensor([1, 2]);
    const waiting = x.add(1);
    const body = () => {
      x.assign(waiting.mul(2));
      x.reshape([3]);
    };
    throwsCode("invalid-argument", () => gpu.record(body));
    await expectValues(gpu.concat([x, waiting]), [1, 2, 2, 3]);
  });

  it("a download takes an expression, and the sequence keeps its disposed inputs", async () => {
    const [x, target] = [
      gpu.tensor([
        [1, 2],
        [3, 4],
      ]),
      new Float32Array(4),
    ];
    const sequence = gpu.record((recording) => recording.download(x.transpose().add(1), target));
    x.dispose();
    gpu.tensor([9, 9, 9, 9]).dispose();
    sequence.submit();
    await sequence.wait();
    expect([...target]).to.deep.equal([2, 4, 3, 5]);
    sequence.dispose();
    expect(gpu.stats().liveBytes).to.equal(0);
  });

  it("a decoding step is replayed with its position on the GPU", async () => {
    const [cache, position] = [gpu.full([1, 1, 8, 4], NaN), gpu.zeros([1], "int32")];
    const step = gpu.record(() => {
      cache.put(position, position.mul(2).broadcastTo([1, 1, 1, 4]), 2);
      position.assign(position.add(1));
      return gpu.zeros([1, 1, 1, 4]).attention(cache, cache, { keyLength: position });
    });
    for (let i = 0; i < 4; i++) step.submit();
    // Equal scores give the mean of 0, 2, 4 and 6.
    await expectValues(step.result, [3, 3, 3, 3]);
  });
});
