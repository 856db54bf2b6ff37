// The demo's river in Chromium.
import assert from "node:assert/strict";
import { loseDevice, press, readCanvas, screenshot } from "./support/page.js";
import { useSite } from "./support/site.js";

/** A tenth of a cell a step, 16 steps a frame, and two pixels a cell. */
const PIXELS_A_FRAME = 3.2;
const POST = [41, 51, 61];

const colourAt = ({ width, data }, x, y) => [...data.slice(4 * (y * width + x), 4 * (y * width + x) + 3)];

describe("the river", () => {
  const visit = useSite();
  let page;

  beforeEach(async () => (page = await visit("river.html", { reducedMotion: "reduce" })));

  const count = async (id) => Number(await page.locator(`#${id}`).textContent());

  async function playUntil(frames) {
    await press(page, "Play");
    await page.waitForFunction((frames) => {
      const isDone = document.getElementById("frames").textContent >= frames;
      if (isDone) document.getElementById("play").click();
      return isDone;
    }, frames);
    return readCanvas(page);
  }

  /** Far from the post, the front of a stripe of ink has come as far as the current says. */
  async function expectInkCarried() {
    const picture = await playUntil(30);
    const y = Math.round(picture.height * (0.5 - 8 / 17));
    const strength = (x) => Math.max(...colourAt(picture, x, y));
    let front = 0;
    while (strength(front) > strength(0) / 2 && front < picture.width) front++;
    const expected = (await count("frames")) * PIXELS_A_FRAME;
    assert.ok(Math.abs(front - expected) < 0.08 * expected, `the ink reached ${front}, not ${expected}`);
  }

  it("carries ink at the speed of the current, with nothing made or read in a frame", async function () {
    await expectInkCarried();
    assert.deepEqual(await Promise.all(["dispatches", "made", "read"].map(count)), [19, 0, 0]);
    if (!process.env.SLUICE_SHOTS) return;
    this.timeout(0);
    page.setDefaultTimeout(0);
    await press(page, "Start profiling");
    await playUntil(400);
    await screenshot(page, "river-ink");
    await page.getByLabel("Show").selectOption("Spin");
    await readCanvas(page);
    await screenshot(page, "river-spin");
  });

  it("moves the post by mouse and by keyboard, with no new recording", async () => {
    const canvas = page.locator("canvas");
    const hasPost = async (x, y) => {
      const picture = await readCanvas(page);
      return (
        `${colourAt(picture, Math.round(x * picture.width), Math.round(y * picture.height))}` === `${POST}`
      );
    };
    assert.ok(await hasPost(0.2, 0.5));
    const { width, height } = await canvas.boundingBox();
    await canvas.click({ position: { x: 0.75 * width, y: 0.25 * height } });
    assert.deepEqual([await hasPost(0.2, 0.5), await hasPost(0.75, 0.25)], [false, true]);
    for (let step = 0; step < 10; step++) await canvas.press("ArrowDown");
    assert.deepEqual([await hasPost(0.75, 0.25), await hasPost(0.75, 0.45)], [false, true]);
  });

  it("starts again when asked, and after the device is lost", async () => {
    await playUntil(10);
    await press(page, "Restart");
    await readCanvas(page);
    await expectInkCarried();
    await loseDevice(page);
    await readCanvas(page);
    await expectInkCarried();
  });
});
