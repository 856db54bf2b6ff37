// Seeded random programs give the same bytes through TVM's context and ours, in no more submits.

import { expect } from "chai";
import { expectBytes, KiB, range } from "../support/bytes.js";
import { Random } from "../support/random.js";
import { MIX } from "./kernels.js";
import { onBoth } from "./sides.js";

/** The memory's first half is uploaded from, and its second half is downloaded to. */
const HALF = 64 * KiB;
const RUNS = 40;

/** The calls that a program chooses from. Only whole words are written, since the two differ on the rest. */
function callsOn(side, random, mix) {
  const live = [];
  const handles = [];
  const words = (most) => 4 * random.between(0, Math.floor(most / 4));
  const partOf = ({ size }) => {
    if (random.chance(0.3)) return [0, size];
    const offset = words(size);
    return [offset, words(size - offset)];
  };
  const other = (buffer) => random.pick(live.filter((candidate) => candidate !== buffer));

  function alloc() {
    // Few sizes, so that freed memory is used again; on both sides of the largest write that rides in a batch.
    const asked = random.pick([0, 3, 64, 250, 256, 4096, 4101, 20_000]);
    live.push({ handle: side.alloc(asked), size: Math.max(4, 4 * Math.ceil(asked / 4)) });
    handles.push(live.at(-1).handle);
  }
  function free() {
    side.free(live.splice(random.between(0, live.length - 1), 1)[0].handle);
  }
  function upload(buffer) {
    const [offset, size] = partOf(buffer);
    const pointer = random.between(0, HALF - size);
    side.upload(pointer, buffer.handle, offset, size);
    // The bytes were taken at the call.
    side.heap()[pointer] += 1;
  }
  function writeRaw(buffer) {
    const [offset, size] = partOf(buffer);
    side.context.copyRawBytesToBuffer(random.bytes(size + 9).subarray(1), buffer.handle, offset, size);
  }
  function download(buffer) {
    const [offset, size] = partOf(buffer);
    const length = Math.max(0, size - random.between(0, 3));
    side.download(buffer.handle, offset, HALF + random.between(0, HALF - size), length);
  }
  function copy(source) {
    const target = other(source);
    const [from, most] = partOf(source);
    const size = Math.min(most, target.size);
    side.copy(source.handle, from, target.handle, words(target.size - size), size);
  }
  function dispatch(state) {
    const blocks = Math.ceil(state.size / 256);
    mix(state.handle, random.word() | 0, other(state).handle, other(state).handle, blocks, 64);
  }
  const flush = () => side.context.flushCommands();

  const choices = [
    alloc,
    alloc,
    free,
    free,
    upload,
    upload,
    writeRaw,
    download,
    copy,
    dispatch,
    dispatch,
    flush,
  ];
  return { live, handles, step: () => (live.length < 3 ? alloc : random.pick(choices))(random.pick(live)) };
}

async function runProgram(side, seed) {
  const random = new Random(seed);
  side.heap().set(random.bytes(HALF));
  const mix = seed % 2 ? side.context.createShader(...MIX) : await side.context.createShaderAsync(...MIX);
  const { live, handles, step } = callsOn(side, random, mix);
  const runs = [];
  for (let run = 0; run < RUNS; run++) {
    side.spy.reset();
    range(random.pick([1, 2, 3, 10, 40])).forEach(step);
    await side.context.sync();
    runs.push({ submits: side.spy.count("submit"), landed: side.heap().slice(HALF) });
  }
  const left = [];
  for (const { handle, size } of live) left.push(await side.read(handle, Uint8Array, size));
  return { runs, left, handles, stats: side.context.runtimeStatsText() };
}

describe("a random program through TVM's interface", () => {
  for (const seed of range(8)) {
    it(`gives TVM's bytes, handles and counters in no more submits, with seed ${seed}`, async () => {
      const { theirs, ours } = await onBoth((side) => runProgram(side, seed), 2 * HALF);
      theirs.runs.forEach(({ landed, submits }, run) => {
        expectBytes(ours.runs[run].landed, landed, `the memory after run ${run}`);
        expect(ours.runs[run].submits, `submits in run ${run}`).to.be.at.most(submits);
      });
      theirs.left.forEach((bytes, at) => expectBytes(ours.left[at], bytes, `live buffer ${at}`));
      expect(ours.handles).to.deep.equal(theirs.handles);
      expect(ours.stats).to.equal(theirs.stats);
      const compared = [theirs.runs.at(-1).landed, ...theirs.left].flatMap((bytes) => [...bytes]);
      expect(new Set(compared).size, "byte values that were compared").to.equal(256);
    });
  }
});
