// The crate in examples/rust, built by plain wasm-pack, runs on Sluice with none of the npm package.
import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { openFolder, withChromium } from "../../../scripts/browser.js";
import { root, run } from "../../../scripts/process.js";
import { scratchFolder } from "./support/app.js";

describe("a Rust crate that depends on Sluice", () => {
  it("computes in a page, and exports nothing of Sluice's", async () => {
    const folder = scratchFolder();
    await run("wasm-pack", ["build", "examples/rust", "--target", "web", "--out-dir", join(folder, "pkg")]);
    cpSync(join(root, "examples/rust/index.html"), join(folder, "index.html"));
    const numbers = Array.from({ length: 1025 }, (_, i) => (i * 7919) % 1000);
    let total = 0;

    await withChromium(async (browser) => {
      const page = await openFolder(browser, folder);
      assert.equal(await page.locator("output:not(:empty)").textContent(), "3,4,8,9,14");
      const found = await page.evaluate(async (numbers) => {
        const crate = await import("/pkg/sluice_example.js");
        const totals = await Promise.all([numbers, [7], []].map(crate.running_totals));
        return { names: Object.keys(crate), totals: totals.map((each) => [...each]) };
      }, numbers);
      assert.deepEqual(found, {
        names: ["default", "initSync", "running_totals"],
        totals: [numbers.map((number) => (total += number)), [7], []],
      });
    });
  });
});
