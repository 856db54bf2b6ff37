// Random numbers that are the same in every process, by xorshift. A seed must not be zero.

export function fillRandom(words: Int32Array | Uint32Array, seed: number): void {
  for (let i = 0, state = seed; i < words.length; i++) {
    state ^= state << 13;
    state ^= state >>> 17;
    words[i] = state ^= state << 5;
  }
}

/** A word nearer to 2³¹ can round up to the end of the range in float32. */
const HIGHEST_WORD = 2 ** 31 - 512;

/** Uniform in [centre - reach, centre + reach). */
export function randomFloats(length: number, seed: number, centre = 0, reach = 1): Float32Array<ArrayBuffer> {
  const values = new Float32Array(length);
  const words = new Int32Array(values.buffer);
  const scale = reach / 2 ** 31;
  fillRandom(words, seed);
  for (let i = 0; i < length; i++) values[i] = centre + Math.min(words[i], HIGHEST_WORD) * scale;
  return values;
}

/** Spreads 1, 2, 3 and so on over all the bits, as small seeds start with small numbers. */
export const nthSeed = (n: number): number => Math.imul(n, 0x9e3779b1);
