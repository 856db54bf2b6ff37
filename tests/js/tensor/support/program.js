// Runs a random program on the reference and on the GPU in step, and compares what it reads.

import { Random } from "../../support/random.js";
import { forEach } from "../../support/kernels.js";
import { DTYPES } from "../reference/dtypes.js";
import { reference } from "../reference/index.js";
import { snapshot } from "./compare.js";
import { Fill, narrowed, shuffled, stored } from "./operands.js";
import { SCALE } from "./variants.js";

export const ACCUMULATE = forEach(
  "total",
  `@group(0) @binding(0) var<storage, read> term: array<f32>;
   @group(0) @binding(1) var<storage, read_write> total: array<f32>;`,
  "total[i] += term[i];",
);

const LARGEST = 8;

/**
 * Steps from square tensors to another of the same shape, so that any result fits any later step.
 * They keep values small and on the reference's grid, where a stale one cannot hide in a tolerance.
 */
const EXPRESSIONS = [
  (g, x, y) => x.cast("float32").add(y),
  (g, x, y) => x.cast("float32").sub(y.transpose()).mul(0.5),
  (g, x, y) => x.cast("float32").mul(y).floor().clamp(-LARGEST, LARGEST),
  (g, x, y) => x.cast("int32").maximum(y.cast("int32")),
  (g, x, y) => g.where(x.greater(1), x.cast("float32"), y.cast("float32").neg()),
  (g, x) => x.transpose(),
  (g, x) => x.reshape([-1]).reshape(x.shape),
  (g, x) => x.transpose().reshape([-1, 1]).reshape(x.shape),
  (g, x, y, random) =>
    x
      .slice([random.between(0, 2)])
      .slice([0], [1])
      .broadcastTo(x.shape),
  (g, x) => g.concat([x.slice([0, 1]), x.slice([0, 0], [x.shape[0], 1])], 1),
  (g, x, y, random) => x.abs().cast(random.pick(DTYPES)),
  (g, x, y, random) => x.take(permutation(g, random, x.shape[0]), random.between(0, 1)),
  (g, x, y) => whole(x).matmul(whole(y)).clamp(-LARGEST, LARGEST),
  (g, x, y) => x.greater(0).cast("float32").matmul(y.greater(1)),
  (g, x, y) => whole(x).linear(whole(y)).relu().minimum(LARGEST).add(x),
  (g, x, y) => whole(x).sum(1, true).clamp(-LARGEST, LARGEST).add(y),
  (g, x, y, random) => g.full(x.shape, random.between(0, 3), y.dtype),
];

const whole = (x) => x.cast("float32").floor();

const permutation = (g, random, length) =>
  g.tensor(shuffled(random, [...Array(length).keys()]), { dtype: "int32" });

/** Steps that change `x`. The source is never negative, since an unsigned destination would make that huge. */
const UPDATES = [
  (g, x, y) => x.assign(y.abs()),
  (g, x, y) => x.assign(x.cast("float32").sub(y).abs().minimum(LARGEST)),
  (g, x, y) => x.assign(whole(y).matmul(whole(x)).add(x).clamp(0, LARGEST)),
  (g, x, y) => x.assign(y.abs().slice([1, 0], [x.shape[0], -1]), [0, 1]),
  (g, x, y, random) => x.put(permutation(g, random, x.shape[0]), y.abs(), random.between(0, 1)),
  (g, x, y, random) => x.assign(stored(g, random, narrowed(random, x.shape), x.dtype, Fill.small)),
  (g, x, y, random) => x.write(Float64Array.from({ length: x.size }, Fill.small(random, x.dtype))),
];

/** A tensor is a pair: `{ model, real }`. */
class Program {
  #tensors = [];
  #sequences = [];
  #log = [];
  #reads = [];

  constructor(gpu, kernel, seed) {
    Object.assign(this, { gpu, kernel, seed, random: new Random(seed) });
    const side = this.random.pick([3, 4, 5, 8]) * (this.random.chance(0.2) ? SCALE : 1);
    this.shape = [side, side];
  }

  /** Picks one of `steps`, as a function of a side and its operands that makes the same choices each time. */
  #choose(steps) {
    const [step, seed] = [this.random.pick(steps), this.random.word()];
    this.#log.push(String(step));
    return (g, x, y) => step(g, x, y, new Random(seed));
  }

  /** Recent tensors are the likeliest, which builds deep expressions. */
  #pick(isFit = () => true) {
    const fit = this.#tensors.filter(isFit);
    return this.random.pick(this.random.chance(0.5) ? fit.slice(-2) : fit);
  }

  #add(model, real) {
    this.#tensors.push({ model, real });
  }

  #read({ model, real }) {
    const expected = model.reshape(model.shape);
    expected.text = this.#log.slice(-8).join("\n");
    this.#reads.push(snapshot(real).then((actual) => [actual, expected]));
  }

  create() {
    const dtype = this.random.pick(["float32", this.random.pick(DTYPES)]);
    const make = this.#choose([(g, x, y, random) => stored(g, random, this.shape, dtype, Fill.small)]);
    this.#add(make(reference), make(this.gpu));
  }

  compute() {
    const [step, x, y] = [this.#choose(EXPRESSIONS), this.#pick(), this.#pick()];
    this.#add(step(reference, x.model, y.model), step(this.gpu, x.real, y.real));
  }

  update() {
    const [step, x, y] = [this.#choose(UPDATES), this.#pick(), this.#pick()];
    step(reference, x.model, y.model);
    step(this.gpu, x.real, y.real);
  }

  runKernel() {
    const total = this.#pick(({ model }) => model.dtype === "float32");
    const term = this.#pick((other) => other !== total && other.model.dtype === "float32");
    if (!term) return;
    total.model.assign(total.model.add(term.model));
    this.kernel.run({ term: term.real, total: total.real }, total.real.size);
  }

  copyBuffer() {
    const from = this.#pick();
    const to = this.#pick(({ model }) => model.dtype === from.model.dtype);
    to.model.assign(from.model);
    from.real.buffer.copyTo(to.real.buffer);
  }

  /** The handle is kept, so later writes through it come after later ops with no warning. */
  writeExported() {
    const x = this.#pick(({ model }) => model.dtype === "float32");
    if (!x) return;
    const data = Float32Array.from({ length: x.model.size }, Fill.small(this.random, "float32"));
    x.exported ??= x.real.buffer.gpuBuffer;
    x.model.write(data);
    this.gpu.flushCommands();
    this.gpu.device.queue.writeBuffer(x.exported, 0, data);
  }

  realize() {
    this.#pick().real.realize();
  }

  read() {
    this.#read(this.#pick());
  }

  dispose() {
    if (this.#tensors.length < 3) return;
    const x = this.random.pick(this.#tensors);
    this.#tensors = this.#tensors.filter((other) => other !== x);
    // A sequence's result is the sequence's to dispose of.
    if (!x.isResult) x.real.dispose();
  }

  scope() {
    const outside = [...this.#tensors];
    this.gpu.scope(() => {
      for (let steps = this.random.between(1, 4); steps > 0; steps--) {
        this.#do(["compute", "compute", "update", "runKernel", "read", "replay"]);
      }
      const kept = this.#tensors.filter((x) => outside.includes(x) || x.isResult || this.random.chance(0.4));
      this.#tensors = kept;
      return kept.filter((x) => !outside.includes(x) && !x.isResult).map(({ real }) => real);
    });
  }

  record() {
    const [x, y] = [this.#pick(), this.#pick()];
    const [first, second] = [this.#choose(EXPRESSIONS), this.#choose(EXPRESSIONS)];
    const update = this.random.chance(0.5) ? this.#choose(UPDATES) : undefined;
    const body = (g, side) => {
      const middle = first(g, x[side], y[side]);
      update?.(g, x[side], middle);
      return second(g, middle, x[side]);
    };
    this.#sequences.push({ body, real: this.gpu.record(() => body(this.gpu, "real")) });
  }

  replay() {
    const sequence = this.random.pick(this.#sequences);
    if (!sequence) return;
    const model = sequence.body(reference, "model");
    sequence.real.submit();
    if (sequence.result) {
      sequence.result.model.assign(model);
    } else {
      sequence.result = { model, real: sequence.real.result, isResult: true };
      this.#tensors.push(sequence.result);
    }
  }

  #do(names) {
    const name = this.random.pick(names);
    this.#log.push(name);
    this[name]();
  }

  /** Resolves to pairs of what was read and what the reference had. */
  run(steps) {
    const names = Object.entries(WEIGHTS).flatMap(([name, weight]) => Array(weight).fill(name));
    this.gpu.scope(() => {
      this.create();
      this.create();
      for (let step = 0; step < steps; step++) this.#do(names);
      this.#tensors.forEach((x) => this.#read(x));
    });
    for (const { real } of this.#sequences) real.dispose();
    return Promise.all(this.#reads);
  }
}

const WEIGHTS = {
  create: 2,
  compute: 12,
  update: 4,
  runKernel: 2,
  copyBuffer: 1,
  writeExported: 1,
  realize: 1,
  read: 1,
  dispose: 6,
  scope: 1,
  record: 1,
  replay: 3,
};

export async function runProgram(gpu, kernel, judge, seed, steps) {
  const reads = await new Program(gpu, kernel, seed).run(steps);
  for (const [actual, expected] of reads) judge.check(actual, expected, `seed ${seed}, after`);
}
