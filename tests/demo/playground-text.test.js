// The playground's two readers of text, with no browser: ranges in comments, and links.
import assert from "node:assert/strict";
import { gzipSync } from "node:zlib";
import { Random } from "../js/support/random.js";
import { loadModule } from "./support/modules.js";

/** Cuts the text short, or drops, adds or changes a character. */
function mangle(random, text, alphabet) {
  const at = random.between(0, text.length - 1);
  const [head, other] = [text.slice(0, at), random.pick(alphabet)];
  return head + random.pick(["", text.slice(at + 1), other + text.slice(at), other + text.slice(at + 1)]);
}

describe("a range in a playground's comment", () => {
  let rangeOf, isBrokenRange;
  before(async () => ({ rangeOf, isBrokenRange } = await loadModule("playground/hints.ts")));

  const read = (hint, scalar = "f") => {
    const { min, max, starts } = rangeOf(hint, scalar);
    return [min, max, ...starts];
  };

  const NUMBERS = {
    ".5": 0.5,
    "-.25": -0.25,
    "+2": 2,
    "3.": 3,
    "1e3": 1000,
    "1E-3": 0.001,
    "2.5e+1": 25,
    "1.5f": 1.5,
    "4h": 4,
    "8u": 8,
    "-7i": -7,
    "0xff": 255,
    "-0x1e": -30,
  };

  it("takes each way to write a number, in each place", () => {
    const all = Object.entries(NUMBERS);
    for (const [from, low] of all) {
      for (const [to, high] of all) {
        for (const [start, value] of all) {
          const [min, max] = [Math.min(low, high), Math.max(low, high)];
          // Three dots in a row could be read in two ways.
          const dots = to.startsWith(".") ? " .. " : "..";
          const hint = `${from}${dots}${to} = ${start}`;
          assert.deepEqual(read(hint), [min, max, Math.min(Math.max(value, min), max)], hint);
        }
      }
    }
  });

  it("takes a start for each component, words after it, and no start", () => {
    assert.deepEqual(read("-1..1 = .5, -5e-1 is the middle, roughly"), [-1, 1, 0.5, -0.5]);
    assert.deepEqual(read("0.1..0.2 metres"), [0.1, 0.2, 0.15]);
    assert.deepEqual(read("-5..1e10 = 2.6", "u"), [0, 2 ** 32 - 1, 3]);
  });

  it("tells a broken range from words", () => {
    for (const hint of ["0..", "0..ten", "0..1e", "0..1.2.3", "0..10 = x", "0..1e99", "1,5..2"])
      assert.deepEqual([isBrokenRange(hint), read(hint)], [true, [0, 1, 0.5]], hint);
    for (const hint of ["", "2 is best", "and so on...", "0..1"]) assert.ok(!isBrokenRange(hint), hint);
  });

  it("gives a usable slider for any mangled range", () => {
    const random = new Random(19);
    const number = () => random.pick(Object.keys(NUMBERS));
    for (let round = 0; round < 5000; round++) {
      let hint = `${number()}..${number()} = ${number()}, ${number()}`;
      for (let left = random.between(1, 3); left > 0; left--) hint = mangle(random, `${hint} `, ".-+e9x=, ");
      const scalar = random.pick("fiu");
      const { min, max, step, starts } = rangeOf(hint, scalar);
      assert.ok(
        [min, max, step].every(scalar === "f" ? Number.isFinite : Number.isInteger) && step > 0,
        hint,
      );
      assert.ok(starts.length > 0 && starts.every((start) => min <= start && start <= max), hint);
    }
  });
});

describe("a playground's link", () => {
  let PREFIX, toFragment, fromFragment;
  before(async () => ({ PREFIX, toFragment, fromFragment } = await loadModule("playground/link.ts")));

  const random = new Random(20);
  const noise = (length) => Buffer.from(random.bytes(length)).toString("base64");

  it("gives back what went in, and when mangled either that or a refusal", async () => {
    const [ids, refused] = [new Set(), []];
    for (let round = 0; round < 150; round++) {
      const draft = { code: `é😀\n"${noise(random.between(0, 300))}`, settings: { "a 2f": [round, -0.5] } };
      const fragment = await toFragment(draft);
      assert.match(fragment, /^#kernel=[\w-]+$/);
      const opened = await fromFragment(fragment);
      assert.deepEqual(opened.draft, draft);
      ids.add(opened.id);
      await fromFragment(PREFIX + mangle(random, fragment.slice(PREFIX.length), "Az9_%. é")).then(
        (mangled) => assert.deepEqual(mangled.draft, draft),
        ({ message }) => refused.push(message),
      );
    }
    assert.equal(ids.size, 150);
    assert.ok(refused.length > 120 && refused.every((message) => message.includes("cut short or changed")));
  });

  it("refuses what unpacks to something else, or to too much", async () => {
    const wrong = [null, [], { code: 1, settings: {} }, { code: "" }, { code: "", settings: { a: ["1"] } }];
    for (const value of [...wrong, { code: " ".repeat(100_000), settings: {} }]) {
      const fragment = PREFIX + gzipSync(JSON.stringify(value)).toString("base64url");
      await assert.rejects(fromFragment(fragment), /cut short or changed/);
    }
  });

  it("names its limits", async () => {
    await assert.rejects(
      toFragment({ code: noise(6100), settings: {} }),
      /8,\d+ characters, and a link holds 8,000/,
    );
    await assert.rejects(
      toFragment({ code: " ".repeat(1e5), settings: {} }),
      /bytes, and a link holds 100,000/,
    );
    await assert.rejects(fromFragment(PREFIX + "A".repeat(8001)), /a link holds 8,000/);
  });
});
