// The manual's links lead somewhere, and its commands exist.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import Slugger from "github-slugger";
import { root } from "../../scripts/process.js";
import { PAGES, read, tokensOf } from "./support/pages.js";

/** All that a link can reach from an installed package. */
const SHIPPED = /^(README|LICENSE|docs\/)/;

function anchorsOf(file) {
  const slugger = new Slugger();
  return tokensOf(file, "heading").map(({ text }) => slugger.slug(text));
}

function linksOf(file) {
  const local = tokensOf(file, "link", "image").filter(({ href }) => !/^https?:/.test(href));
  return local.map(({ href }) => {
    const [path, anchor] = href.split("#");
    return { href, target: path ? join(dirname(file), path) : file, anchor };
  });
}

describe("the manual", () => {
  it("has every page in the README", () => {
    const linked = linksOf("README.md").map(({ target }) => target);
    assert.deepEqual(
      PAGES.slice(1).filter((page) => !linked.includes(page)),
      [],
    );
  });

  for (const file of PAGES) {
    it(`has no broken link or unknown command in ${file}`, () => {
      const isBroken = ({ target, anchor }) =>
        !SHIPPED.test(target) ||
        !existsSync(join(root, target)) ||
        (anchor && !anchorsOf(target).includes(anchor));
      assert.deepEqual(linksOf(file).filter(isBroken), []);
      const { scripts } = JSON.parse(read("package.json"));
      for (const [, name] of read(file).matchAll(/npm run (?:-s )?([\w:]+)/g))
        assert.ok(name in scripts, name);
    });
  }
});
