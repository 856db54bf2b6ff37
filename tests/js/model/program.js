// Runs one random program on a context and on plain byte arrays, and compares every read.

import { expect } from "chai";
import { expectBytes, KiB } from "../support/bytes.js";
import { growWasm } from "../support/heap.js";
import { Random } from "../support/random.js";
import { COMMANDS as ON_BUFFERS, someRange, someSize } from "./commands.js";
import { COMMANDS as ON_TEXTURES } from "./textures.js";

const COMMANDS = { ...ON_BUFFERS, ...ON_TEXTURES };

// Few buffers, so that most commands meet one that the open batch has touched.
const MOST_BUFFERS = 6;
const MOST_SEQUENCES = 3;

const weighted = (weights) => Object.entries(weights).flatMap(([name, weight]) => Array(weight).fill(name));

const RECORDABLE = {
  write: 16,
  upload: 4,
  copy: 14,
  fill: 4,
  dispatch: 20,
  allocate: 10,
  free: 8,
  newTexture: 5,
  writeTexture: 5,
  stampTexture: 10,
};
const WHILE_RECORDING = weighted({ ...RECORDABLE, downloadInSequence: 8 });
const WHILE_PROFILING = weighted({ ...RECORDABLE, replay: 8, read: 4, submit: 2 });
// Steps that submit are rare, so that batches grow long.
const WHILE_RUNNING = weighted({
  ...RECORDABLE,
  record: 3,
  replay: 8,
  dropSequence: 1,
  read: 4,
  readTexture: 2,
  download: 1,
  profile: 1,
  growMemory: 1,
  submit: 1,
  wait: 1,
});

class Program {
  steps = [];
  textures = [];
  #buffers = [];
  #sequences = [];
  #checks = [];
  #targets = [];
  #recording;
  #made = 0;

  constructor(gpu, { kernel, stamp }, seed) {
    this.gpu = gpu;
    this.kernel = kernel;
    this.stamp = stamp;
    this.bound = kernel.bind();
    this.random = new Random(seed);
    this.foreign = new WebAssembly.Memory({ initial: 1 });
    const own = this.random.chance(0.5);
    this.memory = own ? gpu.memory : gpu.attachMemory(this.foreign);
    this.scratch = own ? gpu.memory.alloc(16 * KiB) : 0;
  }

  log = (step) => this.steps.push(this.#recording ? `  ${step}` : step);

  choose = (suits = () => true) => this.random.pick(this.#buffers.filter(suits));

  async run(length) {
    while (this.steps.length < length) {
      // Awaiting anything would submit the batch.
      const waiting = this.#step(WHILE_RUNNING);
      if (waiting) await waiting;
    }
    for (const buffer of this.#buffers) this.#expectRead(buffer, 0, buffer.bytes.length);
    for (const texture of this.textures) this.readTexture(texture);
    await this.#sync();
    for (const { real } of [...this.#buffers, ...this.textures, ...this.#sequences]) real.dispose();
    this.bound.dispose();
    if (this.scratch) this.memory.free(this.scratch);
  }

  #step(choices) {
    const name = this.random.pick(choices);
    if (!(name in COMMANDS)) return this[name]();
    const twin = COMMANDS[name](this);
    if (twin) this.#apply(twin);
    return undefined;
  }

  #apply(twin) {
    if (this.#recording) this.#recording.twins.push(twin);
    else twin();
  }

  /** `compare` runs as soon as the promise resolves; its failure is raised at the next sync. */
  #later(promise, compare) {
    const check = promise.then(compare);
    check.catch(() => {});
    this.#checks.push(check);
  }

  #expectRead({ real, bytes, name }, offset, size) {
    const expected = bytes.slice(offset, offset + size);
    const what = `step ${this.log(`read ${size} bytes of ${name} at ${offset}`)}, read of ${name}`;
    this.#later(real.read(Uint8Array, offset, size), (got) => expectBytes(got, expected, what));
  }

  async #sync() {
    await this.gpu.sync();
    for (const check of this.#checks.splice(0)) await check;
    this.#expectTargets(this.#targets);
  }

  #expectTargets(targets) {
    for (const { real, bytes, name } of targets) expectBytes(real, bytes, `download from ${name}`);
  }

  allocate() {
    if (this.#buffers.length === MOST_BUFFERS) this.free();
    const size = someSize(this.random);
    const zeros = this.random.chance(0.4);
    const initial = zeros ? new Uint8Array(size) : this.random.bytes(size);
    const [bytes, name] = [initial.slice(), `b${this.#made++}`];
    this.log(`allocate ${name}, ${size} ${zeros ? "zeros" : "bytes"}`);
    this.#buffers.push({ real: this.gpu.buffer(zeros ? size : initial), bytes, name });
    this.#apply(() => bytes.set(initial));
  }

  free() {
    if (this.#buffers.length < 3) return;
    const [buffer] = this.#buffers.splice(this.random.between(0, this.#buffers.length - 1), 1);
    this.log(`free ${buffer.name}`);
    buffer.real.dispose();
  }

  read() {
    const source = this.choose();
    if (!source) return;
    const { offset, size } = someRange(this.random, source.bytes.length);
    this.#expectRead(source, offset, size);
  }

  readTexture(texture = this.random.pick(this.textures)) {
    if (!texture) return;
    const [expected, what] = [texture.words.slice(), `step ${this.log(`read ${texture.name}`)}`];
    this.#later(texture.real.read(), (got) => expectBytes(got, expected, what));
  }

  download() {
    const source = this.choose();
    if (!source) return;
    const { memory } = this.gpu;
    const { offset, size } = someRange(this.random, source.bytes.length);
    const [expected, pointer] = [source.bytes.slice(offset, offset + size), memory.alloc(size + 1)];
    const what = `step ${this.log(`download ${size} bytes of ${source.name} at ${offset}`)}`;
    this.#later(memory.download(source.real, offset, pointer + 1, size), () => {
      expectBytes(memory.viewRawBytes(pointer + 1, size), expected, what);
      memory.free(pointer);
    });
  }

  record() {
    if (this.#sequences.length === MOST_SEQUENCES) this.dropSequence();
    const sequence = { name: `s${this.#made++}`, twins: [], targets: [] };
    this.log(`record ${sequence.name}`);
    this.gpu.record((real) => {
      this.#recording = Object.assign(sequence, { real });
      for (let left = this.random.between(0, 8); left > 0; left--) this.#step(WHILE_RECORDING);
    });
    this.#recording = undefined;
    this.#sequences.push(sequence);
  }

  downloadInSequence() {
    const source = this.choose();
    if (!source) return;
    const { offset, size } = someRange(this.random, source.bytes.length);
    const target = { real: new Uint8Array(size), bytes: new Uint8Array(size), name: source.name };
    this.log(`download ${size} bytes of ${source.name} at ${offset}`);
    this.#recording.real.download(source.real, target.real, offset);
    this.#recording.targets.push(target);
    this.#targets.push(target);
    this.#apply(() => target.bytes.set(source.bytes.subarray(offset, offset + size)));
  }

  replay() {
    const sequence = this.random.pick(this.#sequences);
    if (!sequence) return;
    this.log(`replay ${sequence.name}`);
    sequence.real.submit();
    for (const twin of sequence.twins) twin();
  }

  dropSequence() {
    const sequence = this.#sequences.shift();
    if (!sequence) return;
    this.log(`dispose ${sequence.name}`);
    sequence.real.dispose();
  }

  /** Timing splits passes and submits, which must change no result. */
  profile() {
    this.log("profile");
    const body = () => {
      for (let left = this.random.between(0, 8); left > 0; left--) this.#step(WHILE_PROFILING);
    };
    this.#later(this.gpu.profile(body), ({ available }) => {
      expect(available).to.equal(this.gpu.device.features.has("timestamp-query"));
    });
    this.log("end of profile");
  }

  growMemory() {
    this.log("grow memory");
    this.foreign.grow(1);
    growWasm(this.gpu);
  }

  submit() {
    const exported = this.random.chance(0.4)
      ? this.random.pick([...this.#buffers, ...this.textures])
      : undefined;
    this.log(exported ? `export ${exported.name}` : "flush");
    if (exported) void (exported.real.gpuBuffer ?? exported.real.gpuTexture);
    else this.gpu.flushCommands();
  }

  async wait() {
    const sequence = this.random.pick(this.#sequences);
    const kind = this.random.pick(["microtask", "sync", sequence ? "sequence" : "sync"]);
    this.log(`wait for ${kind === "sequence" ? sequence.name : kind}`);
    if (kind === "sync") await this.#sync();
    if (kind === "sequence") {
      await sequence.real.wait();
      this.#expectTargets(sequence.targets);
    }
  }
}

/** A failure gives the seed and the program's steps. */
export async function runProgram(gpu, kernels, seed, length) {
  const program = new Program(gpu, kernels, seed);
  try {
    await program.run(length);
  } catch (error) {
    const listing = program.steps.map((step, i) => `${String(i + 1).padStart(4)} ${step}`);
    error.message = `seed ${seed}: ${error.message}\n${listing.join("\n")}`;
    throw error;
  }
}
