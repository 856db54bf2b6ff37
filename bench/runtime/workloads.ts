// The work of the runtime suite, which every contender does alike, with its right answers.
import type { Words, Workload } from "./types.js";

export { default as blurWgsl } from "./blur.wgsl";
export { default as chainWgsl } from "./chain.wgsl";
export { default as foldWgsl } from "./fold.wgsl";

/** One workgroup: the GPU has next to nothing to do, so the time is the cost of dispatching. */
export const STATE_WORDS = 64;
export const STATE_BYTES = STATE_WORDS * 4;

const MULTIPLIER = 1664525;
const LONGEST_SLICE = 8192;

/** The state starts as the input. Dispatch number i has i as its uniform. */
export const chain: Workload = {
  inputWords: () => STATE_WORDS,
  expected(input, dispatches) {
    return input.map((state) => {
      for (let i = 0; i < dispatches; i++) state = Math.imul(state, MULTIPLIER) + i;
      return state;
    });
  },
};

/** The part of the input that goes into buffer number i. */
export type Slicer = (input: Words, i: number) => Words;

export const evenSlice: Slicer = (input, i) => input.subarray(i, i + STATE_WORDS);

/** From 256 bytes to 32 KiB, evenly spread over the powers of two. */
export const changingSlice: Slicer = (input, i) => {
  const length = STATE_WORDS * (LONGEST_SLICE / STATE_WORDS) ** (input[i] / 2 ** 32);
  return input.subarray(i, i + Math.floor(length));
};

/** The state starts as the input's first words, and each slice is folded into it. */
export function fold(slice: Slicer): Workload {
  return {
    inputWords: (slices) => slices + LONGEST_SLICE,
    expected(input, slices) {
      const state = input.slice(0, STATE_WORDS);
      for (let i = 0; i < slices; i++) {
        const terms = slice(input, i);
        for (let j = 0; j < STATE_WORDS; j++) {
          state[j] = Math.imul(state[j], MULTIPLIER) + terms[terms.length - 1 - j];
        }
      }
      return state;
    },
  };
}

/** The size is in bytes, and they must arrive unchanged. */
export const transfer: Workload = {
  inputWords: (bytes) => bytes / 4,
  expected: (input) => input,
};

/** A filter blurs the same picture this many times, with a submit for each, as a video's frames would have. */
export const FRAMES = 200;

/** The size of a filter is its picture's height. */
export const sidesOf = (height: number): [number, number] => [(height * 16) / 9, height];

/** The input is RGBA8 pixels. Each becomes the mean of three along its row, and then of three along its column. */
export const blur: Workload = {
  inputWords: (height) => sidesOf(height)[0] * height,
  expected(input, height) {
    const [width] = sidesOf(height);
    const pass = (from: Uint8Array, step: number, count: number) =>
      from.map((byte, i) => {
        const at = Math.floor(i / step) % count;
        return Math.round((from[at > 0 ? i - step : i] + byte + from[at < count - 1 ? i + step : i]) / 3);
      });
    return new Uint32Array(pass(pass(new Uint8Array(input.buffer), 4, width), 4 * width, height).buffer);
  },
};

/** Which of a crowd of buffers is read back. */
export const witness = (input: Words, buffers: number): number => input[0] % buffers;

/** Every buffer is given its even slice and all are alive at once. One is read, and all are freed. */
export const crowd: Workload = {
  inputWords: (buffers) => buffers + STATE_WORDS,
  expected: (input, buffers) => evenSlice(input, witness(input, buffers)),
};
