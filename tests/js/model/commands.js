// The commands of a random program. Each is run on the GPU, and returns its twin on byte arrays.
//
// A buffer is `{ real, bytes, name }`. The twin is a function, so that a recording can replay it.

import { KiB } from "../support/bytes.js";
import { forEach } from "../support/kernels.js";

/** Neither commutative nor idempotent, so any change of order or count shows. */
export const MIX = forEach(
  "dst",
  `struct Mix { times: u32, plus: u32 }
   @group(0) @binding(0) var<storage, read> src: array<u32>;
   @group(0) @binding(1) var<storage, read_write> dst: array<u32>;
   @group(1) @binding(0) var<uniform> params: Mix;`,
  "dst[i] = dst[i] * 31u + src[i % arrayLength(&src)] * params.times + params.plus;",
);

const BINDING_ALIGNMENT = 256;

/** A range of at most `most` bytes: the whole, whole words, or anything. */
export function someRange(random, length, most = length) {
  const kind = random.pick(["whole", "words", "words", "any", "any", "tiny"]);
  if (kind === "whole" && length <= most) return { offset: 0, size: length };
  const size = random.between(0, Math.min(length, most, kind === "tiny" ? 6 : Infinity));
  const offset = random.between(0, length - size);
  return kind === "words" ? { offset: offset & ~3, size: size & ~3 } : { offset, size };
}

/** Few size classes, so that freed buffers are reused; the largest take writes too big to stage. */
export function someSize(random) {
  if (random.chance(0.03)) return random.between(0, 3);
  const most = random.pick([16, 16, 256, KiB, KiB, 12 * KiB]);
  const size = random.between(most - (most >> 3) - 4, most);
  return random.chance(0.6) ? size & ~3 : size;
}

function someBinding(random, { real, bytes }) {
  const words = bytes.length >> 2;
  if (bytes.length % 4 === 0 && random.chance(0.6)) {
    return { given: real, words: new Uint32Array(bytes.buffer, 0, words) };
  }
  const offset = BINDING_ALIGNMENT * random.between(0, Math.floor((4 * words - 4) / BINDING_ALIGNMENT));
  const length = random.between(1, words - offset / 4);
  return {
    given: { buffer: real, offset, size: 4 * length },
    words: new Uint32Array(bytes.buffer, offset, length),
  };
}

/** A command returns nothing when the program has no buffer that suits it. */
export const COMMANDS = {
  write({ random, choose, log }) {
    const target = choose();
    if (!target) return undefined;
    const { offset, size } = someRange(random, target.bytes.length);
    const data = random.bytes(size);
    const given = data.slice();
    log(`write ${size} bytes to ${target.name} at ${offset}`);
    target.real.write(given, offset);
    given.fill(0xee);
    return () => target.bytes.set(data, offset);
  },

  upload({ random, choose, log, memory, scratch }) {
    const target = choose();
    if (!target) return undefined;
    const { offset, size } = someRange(random, target.bytes.length);
    const [data, pointer] = [random.bytes(size), scratch + random.between(0, 7)];
    log(`upload ${size} bytes to ${target.name} at ${offset}`);
    memory.storeRawBytes(pointer, data);
    memory.upload(pointer, size, target.real, offset);
    memory.viewRawBytes(pointer, size).fill(0xee);
    return () => target.bytes.set(data, offset);
  },

  copy({ random, choose, log }) {
    const [source, target] = [choose(), choose()];
    if (!source) return undefined;
    const { offset: to, size } = someRange(random, target.bytes.length, source.bytes.length);
    const anywhere = random.between(0, source.bytes.length - size);
    const from = random.chance(0.5) ? anywhere & ~3 : anywhere;
    log(`copy ${size} bytes from ${source.name} at ${from} to ${target.name} at ${to}`);
    source.real.copyTo(target.real, { from, to, size });
    return () => target.bytes.set(source.bytes.slice(from, from + size), to);
  },

  fill({ random, choose, log }) {
    const target = choose(({ bytes }) => bytes.length % 4 === 0);
    if (!target) return undefined;
    const value = random.chance(0.4) ? 0 : random.word();
    log(`fill ${target.name} with ${value}`);
    target.real.fill(value, "uint32");
    return () => new Uint32Array(target.bytes.buffer).fill(value);
  },

  dispatch({ random, choose, log, kernel, bound }) {
    const target = choose(({ bytes }) => bytes.length >= 4);
    const others = (least) => (other) => other !== target && other.bytes.length >= least;
    const source = choose(others(4));
    if (!source) return undefined;
    const [src, dst] = [someBinding(random, source), someBinding(random, target)];
    const values = Uint32Array.of(random.word() | 1, random.word());
    const uniform = random.chance(0.2) ? choose(others(8)) : undefined;
    const params = uniform ? { buffer: uniform.real, size: 8 } : { times: values[0], plus: values[1] };
    const bindings = { src: src.given, dst: dst.given, params };
    log(`dispatch from ${source.name} into ${target.name}, params ${uniform?.name ?? "by value"}`);
    if (random.chance(0.5)) {
      kernel.run(bindings, dst.words.length);
    } else {
      for (const [name, value] of Object.entries(bindings)) bound.set(name, value);
      bound.run(dst.words.length);
    }
    return () => {
      const [times, plus] = uniform ? new Uint32Array(uniform.bytes.buffer, 0, 2) : values;
      dst.words.forEach((word, i) => {
        dst.words[i] = Math.imul(word, 31) + Math.imul(src.words[i % src.words.length], times) + plus;
      });
    };
  },
};
