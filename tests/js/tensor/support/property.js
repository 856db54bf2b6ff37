// Runs one function on the reference and on the GPU, with the same random choices, and compares.

import { expect } from "chai";
import { range } from "../../support/bytes.js";
import { throwsCode } from "../../support/errors.js";
import { host } from "../../support/host.js";
import { Random } from "../../support/random.js";
import { Refusal } from "../reference/dtypes.js";
import { reference } from "../reference/index.js";
import { Judge, snapshot } from "./compare.js";
import { BARRIER_FREE, CHOSEN, FIRST_SEED, openVariant, SCALE, TIMEOUT_MS } from "./variants.js";

const uses = new Map();

/**
 * Node runs every test on every variant. With no GPU, Chromium has the same Dawn and SwiftShader, and would only
 * repeat it. Firefox and Deno have naga and lavapipe, and run every third test of each variant.
 */
export function isLeftToNode(variant) {
  if (variant === CHOSEN || host.env.SLUICE_ADAPTER || SCALE > 1) return false;
  uses.set(variant.name, (uses.get(variant.name) ?? 0) + 1);
  return host.name === "chromium" || (host.name !== "node" && uses.get(variant.name) % 3 !== 1);
}

const hash = (text) => [...text].reduce((sum, letter) => Math.imul(sum, 31) + letter.charCodeAt(0), 0) >>> 8;

async function compare(gpu, judge, build, label) {
  let expected;
  try {
    expected = [build(reference)].flat();
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    throwsCode(error.code, () => gpu.scope(() => build(gpu)));
    return;
  }
  let reads, actual;
  try {
    gpu.scope(() => void (reads = [build(gpu)].flat().map(snapshot)));
    actual = await Promise.all(reads);
  } catch (error) {
    throw new Error(`${label}: ${expected[0].text}: ${error.message}`, { cause: error });
  }
  expected.forEach((tensor, at) => judge.check(actual[at], tensor, `${label}, result ${at}`));
}

/** `build(g, random)` gives a tensor or a list of them, where `g` is the reference or `gpu`. */
export async function expectAgreement(gpu, build, seed = 0) {
  const judge = new Judge();
  await compare(gpu, judge, (g) => build(g, new Random(FIRST_SEED + seed)), "the case");
  judge.expectDecisive();
}

/**
 * A kernel with barriers takes a software adapter a second or more to compile, so at scale 1 all but
 * its own variant run one in four of the cases, each from a place of its own. A case that `isLarge`
 * grows with the scale, and so is repeated less.
 */
function indicesOf({ cases, variant, isLarge }, seed) {
  const all = range(cases * (isLarge ? Math.ceil(SCALE / 5) : SCALE));
  if (SCALE > 1 || variant === CHOSEN || variant === BARRIER_FREE) return { all, least: all.length };
  return { all: all.map((index) => (index + seed) % cases), least: Math.ceil(cases / 4) };
}

/** A test of `build(g, random, index)`. Its cases share a context, so all but the first find a dirty pool. */
export function property(title, { variant = CHOSEN, ...amount }, build) {
  if (isLeftToNode(variant)) return;
  it(variant === CHOSEN ? title : `${title}, ${variant.name}`, async function () {
    const gpu = await openVariant(variant);
    const judge = new Judge();
    const seed = hash(this.test.fullTitle()) + FIRST_SEED * 100_003;
    const { all, least } = indicesOf({ variant, ...amount }, seed);
    for (const [done, index] of all.entries()) {
      if (done >= least && judge.compared > 0) break;
      await compare(gpu, judge, (g) => build(g, new Random(seed + index), index), `case ${index}`);
    }
    judge.expectDecisive();
    expect(gpu.stats().liveBytes).to.equal(0);
  }).timeout(TIMEOUT_MS);
}
