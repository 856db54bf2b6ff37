// The demo's Python page in Chromium.
import assert from "node:assert/strict";
import { press, readCanvas, screenshot } from "./support/page.js";
import { useSite } from "./support/site.js";

describe("the Python page", () => {
  const visit = useSite();
  let page;

  async function outcome() {
    await page.locator("#status", { hasText: /^(Done|Failed)/ }).waitFor();
    return [await page.locator("#status").textContent(), await page.locator("#output").textContent()];
  }

  async function runProgram(program) {
    await page.getByLabel("Python program").press("ControlOrMeta+a");
    await page.keyboard.insertText(program);
    await page.keyboard.press("ControlOrMeta+Enter");
    return outcome();
  }

  async function runSample(label) {
    await page.getByLabel("Sample").selectOption({ label });
    await press(page, "Run");
    return (await outcome())[1];
  }

  it("runs its first sample by itself, and the others when asked, with NumPy from the site", async () => {
    page = await visit("python.html");
    const [status, output] = await outcome();
    assert.match(status, /^Done/, output);
    assert.match(output, /^Tensor\(shape=\(384, 512\), dtype=float32\)\nhighest: 1\.\d+\n/);
    assert.ok(output.endsWith("[[6.0, 0.0], [0.0, 26.0]]\n"), output);
    assert.ok(new Set((await readCanvas(page)).data).size > 100);

    // The set's area is about 1.51, of the 3.2 × 2.4 in view.
    assert.match(await runSample("Your own WGSL: Mandelbrot"), /mandelbrot[^]*inside the set: 20%\n$/);
    assert.match(await runSample("Animation: the Game of Life"), /^bytes read back: 0\nalive: \d{3,4}\n$/);
    assert.match(await runSample("With NumPy: a matrix product"), /they agree: True\n$/);
    await screenshot(page, "python-numpy");
  });

  it("runs the visitor's programs, shows an exception with its line, and leaves no tensor over", async () => {
    page = await visit("python.html");
    await outcome();
    assert.equal((await runProgram('canvas.draw([[[1, 0, 0]]])\nprint("<b>é", end="")'))[1], "<b>é");
    assert.deepEqual([...(await readCanvas(page)).data.slice(0, 4)], [255, 0, 0, 255]);

    const [status, output] = await runProgram(
      "import sluice_gpu as sg\nx = sg.tensor([1, 2])\nx + sg.ones(3)",
    );
    assert.match(status, /^Failed/);
    assert.match(output, /line 3[^]*x \+ sg\.ones\(3\)[^]*\[2\] and \[3\]/);
    assert.match((await runProgram("1 +"))[1], /SyntaxError/);
    assert.match((await runProgram("import scipy"))[1], /No module named 'scipy'/);
    assert.equal((await runProgram('import sluice_gpu as sg\nsg.stats()["live_bytes"]'))[1], "0\n");
  });
});
