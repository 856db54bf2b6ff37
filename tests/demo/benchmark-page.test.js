// The demo's benchmark page in Chromium.
import assert from "node:assert/strict";
import { focused, press, screenshot } from "./support/page.js";
import { PHONE, useSite } from "./support/site.js";

describe("the benchmark page", () => {
  const visit = useSite();

  const chart = (page) =>
    page.locator("#chart table").evaluateAll((tables) =>
      tables.map(({ rows }) =>
        [...rows].map(({ cells: [name, track, figure] }) => ({
          name: name.textContent,
          length: track.firstChild.offsetWidth / track.offsetWidth,
          figure: figure.textContent,
        })),
      ),
    );

  it("charts a checked figure for each library on each row, and copies them", async function () {
    this.timeout(400_000);
    const page = await visit("benchmark.html", { permissions: ["clipboard-read", "clipboard-write"] });
    await press(page, "Run the benchmark");
    await page.locator("#status", { hasText: "Done." }).waitFor({ timeout: 360_000 });
    await press(page, "Copy");
    await page.getByText("Copied.").waitFor();
    const copied = await page.evaluate(() => navigator.clipboard.readText());
    assert.match(copied, /^Adapter: .*It is software/);

    const rows = await chart(page);
    const lines = copied.split("\n").filter((line) => line.startsWith("| "));
    assert.deepEqual([rows.length, lines.length], [8, 10], copied);
    for (const [index, bars] of rows.entries()) {
      const [, , unit, ...figures] = lines[index + 2].split(" | ").slice(0, 6);
      assert.deepEqual(
        bars.map(({ name, figure }) => `${name} ${figure}`),
        ["Sluice", "TF.js", "jax-js"].map((name, at) => `${name} ${figures[at]} ${unit}`),
        copied,
      );
      const speeds = figures.map((text) => Number(text.replaceAll(",", "")) ** (unit === "µs" ? -1 : 1));
      for (const [at, { length }] of bars.entries())
        assert.ok(Math.abs(length - speeds[at] / Math.max(...speeds)) < 0.03, JSON.stringify(bars));
    }
    await screenshot(page, "benchmark-done");
    await page.setViewportSize(PHONE);
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), PHONE.width);
    await screenshot(page, "benchmark-done-phone");
  });

  it("stops when asked, says how far it came, and leaves no worker", async () => {
    const page = await visit("benchmark.html");
    await press(page, "Run the benchmark");
    await page.locator("#chart table").waitFor();
    const closed = page.workers().map((worker) => new Promise((resolve) => worker.once("close", resolve)));
    assert.equal(closed.length, 3);
    await press(page, "Stop");
    const status = await page.locator("#status", { hasText: "Stopped" }).textContent();
    assert.equal(status, `Stopped after ${(await chart(page)).length} of 8 rows.`);
    assert.ok((await page.locator("#report").inputValue()).startsWith(`**${status}**\n\nAdapter`));
    assert.equal(await focused(page), "Run the benchmark");
    await Promise.all(closed);
  });
});
