// The demo's Python page in Chromium.
import assert from "node:assert/strict";
import { assertInView, focused, press, readCanvas, reload, saved, screenshot } from "./support/page.js";
import { PHONE, useSite } from "./support/site.js";

describe("the Python page", () => {
  const visit = useSite();
  let page;

  async function outcome() {
    await page.locator("#status", { hasText: /^(Done|Failed)/ }).waitFor();
    return [await page.locator("#status").textContent(), await page.locator("#output").textContent()];
  }

  async function startProgram(program) {
    await page.getByLabel("Python program").press("ControlOrMeta+a");
    await page.keyboard.insertText(program);
    await page.keyboard.press("ControlOrMeta+Enter");
  }

  async function runProgram(program) {
    await startProgram(program);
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

  it("runs the visitor's programs, shows an exception with its line, leaves no tensor over, limits output, and survives a lost device and a crash", async () => {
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

    const tasks = (last) =>
      `import asyncio\nasync def f(n): await asyncio.sleep(n / 10); print(1 // n)\nfor n in (1, ${last}): t = asyncio.create_task(f(n))`;
    assert.match((await runProgram(tasks(0)))[1], /ZeroDivisionError/);
    assert.equal((await runProgram(tasks(3)))[1], "1\n0\n");

    const cut = () => page.locator("#cut").textContent();
    const lines = (from, to) => Array.from({ length: to - from }, (_, i) => `${from + i}\n`).join("");
    assert.deepEqual(
      [(await runProgram("for i in range(2000): print(i)"))[1], await cut()],
      [lines(0, 2000), ""],
    );
    assert.equal((await runProgram("for i in range(9000): print(i)"))[1], lines(7000, 9000));
    assert.match(await cut(), /last 2,000 lines/);
    assert.ok((await runProgram('print("x " * 10**6, end="!")'))[1] === `${"x ".repeat(1e5)}!`.slice(1));
    assert.match(await cut(), /last 200,000 characters/);

    await page.workers()[0].evaluate(() => {
      const { createCommandEncoder } = GPUDevice.prototype;
      GPUDevice.prototype.createCommandEncoder = function () {
        GPUDevice.prototype.createCommandEncoder = createCommandEncoder;
        this.destroy();
        return this.createCommandEncoder();
      };
    });
    const sum = "import sluice_gpu as sg\nawait sg.ones(3).sum().item()";
    assert.match((await runProgram(sum))[1], /lost/);
    assert.equal((await runProgram(sum))[1], "3.0\n");

    assert.match((await runProgram("import os\nos._exit(1)")).join(), /a new Python.*exit\(1\)/);
    assert.equal((await runProgram(sum))[1], "3.0\n");
  });

  it("stops endless programs, profiles across a stop, and keeps a draft without running it", async () => {
    page = await visit("python.html", { viewport: PHONE });
    const button = (name) => page.getByRole("button", { name, exact: true });
    const printed = (text) => page.locator("#output", { hasText: text }).waitFor();
    async function stop() {
      await button("Stop").press("Enter");
      await page.locator("#status", { hasText: "Stopped." }).waitFor();
      assert.equal(await focused(page), "Run");
    }

    await outcome();
    await button("Run").press("Enter");
    await outcome();
    await assertInView(
      page,
      button("Run"),
      ...["#status", "#output", "canvas"].map((id) => page.locator(id)),
    );
    await press(page, "Start profiling");
    await outcome();

    await startProgram('print("begun")\nwhile True: pass');
    await printed("begun");
    assert.equal(await focused(page), "Python program");
    await stop();

    const body = "await sg.ones(5).cumsum(0).tolist(); await asyncio.sleep(0.05)";
    await startProgram(`import asyncio, sluice_gpu as sg\nwhile True: ${body}`);
    await page.locator("#timings", { hasText: "cumsum" }).waitFor();
    await stop();
    const { traceEvents } = JSON.parse((await saved(page, "Save trace")).bytes);
    assert.ok(traceEvents.some(({ name }) => name.includes("cumsum")));

    await startProgram("for i in range(2500): print(i)\nwhile True: pass");
    await page.locator("#cut", { hasText: "2,000 lines" }).waitFor();
    await stop();

    const flood = 'while True: print("again")';
    await startProgram(flood);
    await printed("again");
    await page.locator("#cut", { hasText: "2,000 lines" }).waitFor();
    await screenshot(page, "python-endless-phone");
    await stop();

    await reload(page);
    await page.locator("#status", { hasText: "your draft" }).waitFor();
    await press(page, "Start profiling");
    assert.deepEqual(
      [await page.getByLabel("Python program").innerText(), await button("Run").isEnabled()],
      [flood, true],
    );
    await press(page, "Reset");
    await press(page, "Run");
    assert.match((await outcome())[1], /highest/);
  });
});
