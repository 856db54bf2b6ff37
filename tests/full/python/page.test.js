// The demo's Python page in Chromium. SLUICE_SHOTS names a folder for screenshots.
import assert from "node:assert/strict";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { launchChromium, openFolder } from "../../../scripts/browser.js";
import { npmBin, run } from "../../../scripts/process.js";
import { decode } from "../../demo/support/lab.js";

describe("the Python page", function () {
  this.timeout(180_000);
  let site, browser, page;
  const errors = [];

  async function outcome() {
    await page.locator("#status", { hasText: /^(Done|Failed)/ }).waitFor();
    return [await page.locator("#status").textContent(), await page.locator("#output").textContent()];
  }

  async function runProgram(program) {
    await page.getByLabel("Python program").fill(program);
    await page.getByLabel("Python program").press("Control+Enter");
    return outcome();
  }

  async function runSample(label) {
    await page.getByLabel("Sample").selectOption({ label });
    await page.getByRole("button", { name: "Run" }).click();
    return outcome();
  }

  async function pixels() {
    const url = await page.locator("#canvas").evaluate((canvas) => canvas.toDataURL());
    return (await decode(page, Buffer.from(url.split(",")[1], "base64"))).data;
  }

  async function shoot(name) {
    if (process.env.SLUICE_SHOTS)
      await page.screenshot({ path: join(process.env.SLUICE_SHOTS, `${name}.png`), fullPage: true });
  }

  before(async () => {
    site = mkdtempSync(join(tmpdir(), "sluice-www-"));
    await run(npmBin("webpack"), ["--mode", "development", "--output-path", site]);
    browser = await launchChromium();
    // A page that is not there is blank, and asks for nothing before the listeners are on.
    rmSync(join(site, "index.html"));
    page = await openFolder(browser, site, { viewport: { width: 1200, height: 860 } });
    page.setDefaultTimeout(60_000);
    page.on("pageerror", (error) => errors.push(error.message));
    page.on("requestfailed", (request) => errors.push(request.url()));
    await page.goto(new URL("python.html", page.url()).href);
  });

  afterEach(() => assert.deepEqual(errors.splice(0), []));

  after(async () => {
    await browser?.close();
    rmSync(site, { recursive: true, force: true });
  });

  it("runs its first sample by itself, with nothing from another origin", async () => {
    const [status, output] = await outcome();
    assert.match(status, /^Done/, output);
    assert.match(output, /^Tensor\(shape=\(384, 512\), dtype=float32\)\nhighest: 1\.\d+\n/);
    assert.ok(output.endsWith("[[6.0, 0.0], [0.0, 26.0]]\n"), output);
    assert.ok(new Set(await pixels()).size > 100);
    await shoot("python");
  });

  it("runs the other samples", async () => {
    // The set's area is about 1.51, of the 3.2 × 2.4 in view.
    assert.match((await runSample("Your own WGSL: Mandelbrot"))[1], /mandelbrot[^]*inside the set: 20%\n$/);
    await shoot("python-kernel");
    assert.match(
      (await runSample("Animation: the Game of Life"))[1],
      /^bytes read back: 0\nalive: \d{3,4}\n$/,
    );
  });

  it("draws and prints what the visitor's program says", async () => {
    const [, output] = await runProgram('canvas.draw([[[1, 0, 0]]])\nprint("<b>é", end="")');
    assert.equal(output, "<b>é");
    assert.deepEqual([...(await pixels()).slice(0, 4)], [255, 0, 0, 255]);
  });

  it("shows an exception with its line, and then runs again with no tensor left over", async () => {
    const [status, output] = await runProgram(
      "import sluice_gpu as sg\nx = sg.tensor([1, 2])\nx + sg.ones(3)",
    );
    assert.match(status, /^Failed/);
    assert.match(output, /line 3[^]*x \+ sg\.ones\(3\)[^]*\[2\] and \[3\]/);
    await page.setViewportSize({ width: 390, height: 800 });
    await shoot("python-phone");
    assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
    assert.match((await runProgram("1 +"))[1], /SyntaxError/);
    assert.equal((await runProgram('import sluice_gpu as sg\nsg.stats()["live_bytes"]'))[1], "0\n");
  });
});
