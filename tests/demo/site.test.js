// What every page of the demo must do: fit a phone, work by keyboard, and say what kind of GPU it has.
import assert from "node:assert/strict";
import { pages } from "../../www/pages.js";
import { loadModule } from "./support/modules.js";
import { notice, press, saved, screenshot } from "./support/page.js";
import { PHONE, useSite } from "./support/site.js";

const CONTROLS = ":is(a, button, input, select, textarea, [tabindex='0'], [contenteditable])";

/** Runs in the page: the controls that a visitor can see and use, as marks on them. */
function markControls(selector) {
  const usable = [...document.querySelectorAll(selector)].filter(
    (control) => control.checkVisibility() && !control.matches(":disabled"),
  );
  for (const control of usable) {
    control.dataset.unreached = "";
    control.addEventListener("focus", () => delete control.dataset.unreached);
  }
  return usable.length;
}

const idle = (page) =>
  page.locator("#status", { hasText: /Loading Python…|Running…/ }).waitFor({ state: "detached" });

for (const { file, folder, title } of pages) {
  describe(`the demo's ${title} page`, () => {
    const visit = useSite();

    it("says that it runs in software, and Tab reaches each of its controls", async () => {
      const page = await visit(file, { reducedMotion: "reduce" });
      assert.equal(await page.locator("body").getAttribute("data-state"), "ready");
      await notice(page, "running in software").waitFor();
      await idle(page);
      const count = await page.evaluate(markControls, CONTROLS);
      assert.ok(count > pages.length + 1, "the page has only its menu");
      // Some boxes that scroll take a stop too.
      for (let stop = 0; stop < count + 4; stop++) await page.keyboard.press("Tab");
      const missed = await page.locator("[data-unreached]").evaluateAll((all) => all.map((e) => e.outerHTML));
      assert.deepEqual(missed, []);
      await screenshot(page, folder);
    });

    it("fits a phone's width", async () => {
      const page = await visit(file, { viewport: PHONE, colorScheme: "dark", reducedMotion: "reduce" });
      await idle(page);
      assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), PHONE.width);
      await screenshot(page, `${folder}-phone`);
    });

    it("says when WebGPU is missing", async () => {
      const page = await visit(file, { initScript: () => delete Navigator.prototype.gpu });
      await notice(page, "WebGPU is not available here").waitFor();
      assert.equal(await page.locator("button.primary:enabled").count(), 0);
      if (folder === "river") await screenshot(page, "no-webgpu");
    });
  });
}

describe("the demo's profiler", () => {
  const visit = useSite();

  it("lists each kernel with its calls, and shares that add up, and saves each dispatch of every spell as a trace", async () => {
    const page = await visit("index.html");
    await page.locator('canvas[aria-busy="false"]').waitFor();
    await press(page, "Start profiling");
    await page.locator("#timings tbody tr").first().waitFor();
    await press(page, "Stop profiling");
    const rows = await page
      .locator("#timings tbody tr")
      .evaluateAll((all) => all.map((row) => [...row.cells].map((cell) => cell.textContent)));
    const total = (column) => rows.reduce((sum, row) => sum + parseInt(row[column]), 0);
    assert.equal(total(1), Number(await page.locator("#frame-dispatches").textContent()));
    assert.ok(Math.abs(total(4) - 100) <= rows.length / 2, `the shares come to ${total(4)}%`);
    await screenshot(page, "profiler");

    await press(page, "Start profiling");
    const calls = (count) =>
      page.locator("#timings tr", { hasText: new RegExp(`^levels${count}`) }).waitFor();
    await calls(1);
    await page.getByLabel("Blur").press("ArrowRight");
    await calls(2);
    const { traceEvents } = JSON.parse((await saved(page, "Save trace")).bytes);
    const frame = ["blur", "blur", "edges", "histogram", "levels", "equalise", "histogram"];
    assert.deepEqual(
      traceEvents.map(({ name, ph }) => `${name} ${ph}`),
      [...frame, ...frame].map((name) => `${name} X`),
    );
    for (const [index, { ts, dur }] of traceEvents.slice(0, -1).entries())
      assert.ok(dur >= 0 && ts + dur <= traceEvents[index + 1].ts + 0.01, JSON.stringify(traceEvents));
  });

  it("says when the device gives no timestamps", async () => {
    const initScript = () => {
      const { requestDevice } = GPUAdapter.prototype;
      GPUAdapter.prototype.requestDevice = function (wanted) {
        return requestDevice.call(this, { ...wanted, requiredFeatures: [] });
      };
    };
    const page = await visit("index.html", { initScript });
    await press(page, "Start profiling");
    await page.getByText("gives no GPU timestamps").waitFor();
  });

  it("cuts a trace at 100,000 dispatches, and knows that it did", async () => {
    const trace = new (await loadModule("profiler/trace.ts")).Trace();
    const spell = Array.from({ length: 50_000 }, (_, index) => ({ ts: 2 * index, dur: 2 }));
    const cuts = [1, 2, 3].map(() => (trace.add(spell), trace.isCut));
    assert.deepEqual(cuts, [false, false, true]);
    assert.deepEqual([trace.events.length, trace.events.at(-1)], [100_000, { ts: 199_998, dur: 2 }]);
  });
});
