// Puts the functions in an order in which like follows like. gzip looks back only 32 KB, and within that
// distance a second instance of a generic function costs next to nothing.
import { readFileSync, writeFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { runAside, which } from "../process.js";
import { joinSections, number, Reader, SECTION, sized, splitSections } from "./binary.js";

/** Functions are alike by the runs of this many bytes that they share. */
const PHRASE_BYTES = 6;
/** A phrase counts as fresh for so many bytes, and by so much. A near match takes fewer bits. */
const WINDOWS = [
  { reach: 30_000, worth: 1 },
  { reach: 4000, worth: 0.5 },
];
/** How far a phrase counts for less the more bodies have it. Which is best changes with any edit, by some hundred bytes. */
const FADINGS = [0.25, 0.3, 0.35, 0.4, 0.45, 0.5, 0.55, 0.6, 0.65, 0.7];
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
 * Each body's place. The next is always the one with the largest share of its phrases in the windows.
 * @param {Buffer[]} bodies
 * @param {number} fading
 */
function rank(bodies, fading) {
  /** @typedef {{ users: Body[], inWindows: number[] }} Phrase */
  /** @typedef {{ size: number, phrases: Phrase[], total: number, fresh: number, rank: number }} Body */
  /** @type {Map<string, Phrase>} */
  const known = new Map();
  const all = bodies.map((bytes) => {
    /** @type {Body} */
    const body = { size: bytes.length, phrases: [], total: 0, fresh: 0, rank: 0 };
    for (let at = 0; at + PHRASE_BYTES <= bytes.length; at++) {
      const text = bytes.toString("latin1", at, at + PHRASE_BYTES);
      const phrase = known.get(text) ?? { users: [], inWindows: WINDOWS.map(() => 0) };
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
   * @param {number} window
   * @param {1 | -1} step into it, or out of it
   */
  const move = (body, window, step) => {
    for (const phrase of body.phrases) {
      const wasFresh = phrase.inWindows[window] > 0;
      phrase.inWindows[window] += step;
      if (wasFresh === phrase.inWindows[window] > 0) continue;
      const change = step * weight(phrase) * WINDOWS[window].worth;
      for (const user of phrase.users) user.fresh += change;
    }
  };

  const left = new Set(all);
  const windows = WINDOWS.map(({ reach }) => ({ reach, bytes: 0, held: /** @type {Body[]} */ ([]) }));
  while (left.size > 0) {
    const next = [...left].reduce((best, body) =>
      body.fresh / body.total > best.fresh / best.total ? body : best,
    );
    next.rank = all.length - left.size;
    left.delete(next);
    for (const [at, window] of windows.entries()) {
      const { held, reach } = window;
      held.push(next);
      move(next, at, 1);
      for (window.bytes += next.size; window.bytes - held[0].size > reach; held.shift()) {
        window.bytes -= held[0].size;
        move(held[0], at, -1);
      }
    }
  }
  return all.map(({ rank }) => rank);
}
