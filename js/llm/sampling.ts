// Chooses the next token on the GPU, in a way that a recorded step can repeat.

import type { Tensor, WebGpuContext } from "../index.js";
import { COUNT, numberRule, POSITIVE, readOptions, SIGNAL } from "./checks.js";
import type { Sampling } from "./types.js";

const SHARE = numberRule("a number from 0 to 1", (value) => value >= 0 && value <= 1);

const RULES = {
  maxTokens: numberRule("a whole number of 0 or more", (value) => value >= 0 && Math.floor(value) === value),
  temperature: numberRule("a number of 0 or more", (value) => value >= 0 && value < Infinity),
  topK: COUNT,
  topP: SHARE,
  minP: SHARE,
  repetitionPenalty: POSITIVE,
  seed: numberRule("a whole number", Number.isSafeInteger),
  stop: [
    "a string or an array of strings, none of them empty",
    (value: unknown) => [value].flat().every((stop) => typeof stop === "string" && stop !== ""),
  ],
  signal: SIGNAL,
} as const;

/** The options that a recorded step holds. */
export type Chooser = Required<
  Pick<Sampling, "temperature" | "topK" | "topP" | "minP" | "repetitionPenalty">
>;

export const GREEDY: Chooser = { temperature: 0, topK: Infinity, topP: 1, minP: 0, repetitionPenalty: 1 };

/** Dividing by less could overflow, and draws the likeliest token anyway. */
const COLDEST = 1e-20;
/** Below every score that counts. Infinities are not dependable on every GPU. */
const NEVER = -1e38;

export const readSampling = (call: string, sampling: Sampling) => readOptions(call, sampling, RULES);

export function chooserOf(sampling: Sampling): Chooser {
  const draws = (sampling.topK ?? sampling.topP ?? sampling.minP ?? sampling.seed) !== undefined;
  const {
    temperature = Number(draws),
    topK = Infinity,
    topP = 1,
    minP = 0,
    repetitionPenalty = 1,
  } = sampling;
  if (temperature < COLDEST || topK === 1 || topP === 0) return { ...GREEDY, repetitionPenalty };
  return { temperature, topK, topP, minP, repetitionPenalty };
}

/** 32 bits of a seed, spread out so that near seeds share no numbers. */
export function keyOf(seed = Math.floor(Math.random() * 2 ** 53)): number {
  return (Math.imul(seed, 0x9e3779b1) + Math.imul(Math.floor(seed / 2 ** 32), 0x7feb352d)) >>> 0;
}

/** Each bit of a uint32 comes to depend on all of them. */
function scrambled(word: Tensor): Tensor {
  const fold = (bits: Tensor, by: number) => bits.bitwiseXor(bits.shiftRight(by));
  return fold(fold(fold(word, 16).mul(0x85ebca6b), 13).mul(0xc2b2ae35), 16);
}

/** Gumbel noise: added to scores, it makes their argmax a draw from their softmax. */
function noise(gpu: WebGpuContext, count: number, key: Tensor): Tensor {
  const bits = scrambled(gpu.arange(0, count, 1, "uint32").add(scrambled(key)));
  // Small numbers win, and a float is finest there. Rounding must not reach 1.
  const uniform = bits
    .cast("float32")
    .add(0.5)
    .mul(0.9999998 / 2 ** 32);
  return uniform.neg().log1p().neg().log().neg();
}

/** `seen` is 1 for each token in the context, and `key` is a uint32 that differs from draw to draw. */
export function choose(
  gpu: WebGpuContext,
  given: Tensor,
  chooser: Chooser,
  seen: Tensor,
  key: () => Tensor,
): Tensor {
  const { temperature, topK, topP, minP, repetitionPenalty: penalty } = chooser;
  let logits = given;
  if (penalty !== 1) logits = logits.mul(gpu.where(seen, gpu.where(logits.less(0), penalty, 1 / penalty), 1));
  if (temperature === 0) return logits.argmax();

  const count = Math.min(topK, logits.size);
  const ranked = count < logits.size || topP < 1 ? logits.topk(count) : undefined;
  const candidates = (ranked?.values ?? logits).realize();
  let scores = candidates.div(temperature);
  if (topP < 1) {
    const before = scores.softmax().cumsum(0, { exclusive: true });
    scores = gpu.where(before.less(topP), scores, NEVER);
  }
  if (minP > 0) {
    const top = ranked ? candidates.slice([0], [1]) : candidates.max();
    scores = gpu.where(candidates.sub(top).greaterEqual(temperature * Math.log(minP)), scores, NEVER);
  }
  const place = scores.add(noise(gpu, count, key())).argmax();
  return ranked ? ranked.indices.take(place) : place;
}
