// Puts the functions in an order in which like follows like. gzip looks back only 32 KB, and within that
// distance a second instance of a generic function costs next to nothing.
import { readFileSync, writeFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { runAside, which } from "../process.js";
import { joinSections, number, Reader, SECTION, sized, splitSections } from "./binary.js";

/** Functions are alike by the runs of this many bytes that they share. */
const PHRASE_BYTES = 6;
/** A phrase counts as fresh for this many bytes. */
const WINDOW_BYTES = 30_000;
/** How far a phrase counts for less the more bodies have it. Which is best changes with any edit, by some hundred bytes. */
const FADINGS = [0.25, 0.35, 0.5, 0.65, 0.75];
const FUNCTION_NAMES = 1;

/**
 * Rewrites the file in place. Where wasm-pack had to download a wasm-opt of its own, the order stays.
 * @param {string} file
 */
export async function orderFunctions(file) {
  if (!which("wasm-opt")) return;
  const given = readFileSync(file);
  const tries = [];
  for (const fading of FADINGS) {
    writeFileSync(file, nameByLikeness(given, fading));
    await runAside("wasm-opt", [file, "--output", file, "--shrink-level=2", "--reorder-functions-by-name"]);
    const wasm = readFileSync(file);
    tries.push({ wasm, size: gzipSync(wasm, { level: 9 }).length });
  }
  writeFileSync(file, tries.sort((a, b) => a.size - b.size)[0].wasm);
}

/**
 * The module with names for its functions that sort in that order.
 * @param {Buffer} wasm a module that has no names, and imports only functions
 * @param {number} fading
 */
function nameByLikeness(wasm, fading) {
  const sections = splitSections(wasm);
  const [imports, code] = [SECTION.import, SECTION.code].map((wanted) => {
    return new Reader(sections.find(({ id }) => id === wanted)?.bytes ?? number(0));
  });
  const first = imports.number();
  const ranks = rank(
    code.list(() => code.sized()),
    fading,
  );
  const names = ranks.flatMap((rank, at) => [number(first + at), sized(Buffer.from(`f${1e6 + rank}`))]);
  const table = sized(Buffer.concat([number(ranks.length), ...names]));
  const bytes = Buffer.concat([sized(Buffer.from("name")), number(FUNCTION_NAMES), table]);
  return joinSections([...sections, { id: SECTION.custom, bytes }]);
}

/**
 * Each body's place. The next is always the one with the largest share of its phrases in the window.
 * @param {Buffer[]} bodies
 * @param {number} fading
 */
function rank(bodies, fading) {
  /** @typedef {{ users: Body[], inWindow: number }} Phrase */
  /** @typedef {{ size: number, phrases: Phrase[], total: number, fresh: number, rank: number }} Body */
  /** @type {Map<string, Phrase>} */
  const known = new Map();
  const all = bodies.map((bytes) => {
    /** @type {Body} */
    const body = { size: bytes.length, phrases: [], total: 0, fresh: 0, rank: 0 };
    for (let at = 0; at + PHRASE_BYTES <= bytes.length; at++) {
      const text = bytes.toString("latin1", at, at + PHRASE_BYTES);
      const phrase = known.get(text) ?? { users: [], inWindow: 0 };
      known.set(text, phrase);
      if (phrase.users.at(-1) === body) continue;
      phrase.users.push(body);
      body.phrases.push(phrase);
    }
    return body;
  });
  // A common phrase will be in the window wherever the body goes, so it says little.
  const weight = (/** @type {Phrase} */ { users }) => (users.length > 1 ? users.length ** -fading : 0);
  for (const body of all) body.total = body.phrases.reduce((sum, phrase) => sum + weight(phrase), 4);

  /**
   * @param {Body} body
   * @param {1 | -1} step into the window, or out of it
   */
  const move = (body, step) => {
    for (const phrase of body.phrases) {
      const wasFresh = phrase.inWindow > 0;
      phrase.inWindow += step;
      if (wasFresh === phrase.inWindow > 0) continue;
      const change = step * weight(phrase);
      for (const user of phrase.users) user.fresh += change;
    }
  };

  const left = new Set(all);
  /** @type {Body[]} */
  const window = [];
  for (let bytes = 0; left.size > 0;) {
    const next = [...left].reduce((best, body) =>
      body.fresh / body.total > best.fresh / best.total ? body : best,
    );
    next.rank = all.length - left.size;
    left.delete(next);
    window.push(next);
    move(next, 1);
    for (bytes += next.size; bytes - window[0].size > WINDOW_BYTES; window.shift()) {
      bytes -= window[0].size;
      move(window[0], -1);
    }
  }
  return all.map(({ rank }) => rank);
}
