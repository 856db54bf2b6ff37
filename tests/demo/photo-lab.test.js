// The photo lab in Chromium. SLUICE_PHOTO names a photograph to check too; SLUICE_SHOTS, a folder for screenshots.
import assert from "node:assert/strict";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { launchChromium, openFolder } from "../../scripts/browser.js";
import { npmBin, run } from "../../scripts/process.js";
import * as lab from "./support/lab.js";
import { develop } from "./support/reference.js";

const OFF = { blur: 0, edges: 0, equalise: 0 };
const ALL = { blur: 2, edges: 45, equalise: 70 };

// Hazy, lopsided, and not a whole number of workgroups either way.
const makeScene = (page) =>
  lab.makePng(page, "scene.png", 203, 117, (x, y) => {
    const disc = Math.hypot(x - 70, y - 50) < 35 ? 60 : 0;
    return [60 + (x >> 1) + disc, 70 + y - disc, 90 + ((x * x + 7 * y * x) % 61)];
  });

describe("the photo lab", () => {
  let site, browser, page, errors;

  async function open(options) {
    page = await openFolder(browser, site, { viewport: { width: 1200, height: 860 }, ...options });
    page.on("pageerror", (error) => errors.push(error.message));
    page.on("requestfailed", (request) => errors.push(request.url()));
    page.on("console", (line) => line.type() === "error" && errors.push(line.text()));
  }

  async function openWithScene(options) {
    await open(options);
    await lab.settle(page);
    const { file, picture } = await makeScene(page);
    await lab.pick(page, file);
    await lab.waitForCaption(page, "scene.png, 203 × 117");
    await lab.setSliders(page, ALL);
    return picture;
  }

  async function screenshot(name) {
    const folder = process.env.SLUICE_SHOTS;
    if (folder) await page.screenshot({ path: join(folder, `${name}.png`), fullPage: true });
  }

  const notice = (text) => page.locator("#notices").getByText(text);
  const count = async (id) => Number(await page.locator(`#${id}`).textContent());

  before(async () => {
    site = mkdtempSync(join(tmpdir(), "sluice-www-"));
    await run(npmBin("webpack"), ["--mode", "production", "--output-path", site]);
    browser = await launchChromium();
  });

  beforeEach(() => (errors = []));

  afterEach(async () => {
    await page?.close();
    assert.deepEqual(errors, []);
  });

  after(async () => {
    await browser?.close();
    rmSync(site, { recursive: true, force: true });
  });

  it("filters a generated picture until it is given one, and says that it runs in software", async () => {
    await open();
    await lab.waitForCaption(page, "A generated picture");
    await notice("running in software").waitFor();
    await screenshot("photo-lab-start");
    await page.getByRole("button", { name: "Original" }).click();
    const original = await lab.readCanvas(page);
    assert.ok(new Set(original.data).size > 100, "the picture is nearly blank");
    await lab.setSliders(page, ALL);
    await lab.assertShows(page, develop(original, ALL));
  });

  it("matches the CPU with each filter alone, with all together, and with none", async () => {
    const picture = await openWithScene();
    for (const change of [ALL, { blur: 24 }, { edges: 100 }, { equalise: 100 }]) {
      await lab.setSliders(page, { ...OFF, ...change });
      await lab.assertShows(page, develop(picture, { ...OFF, ...change }));
    }
    await lab.setSliders(page, OFF);
    await lab.assertShows(page, picture);
  });

  if (process.env.SLUICE_PHOTO) {
    it("matches the CPU on the photograph", async () => {
      const path = process.env.SLUICE_PHOTO;
      await open();
      await lab.settle(page);
      await lab.pick(page, path);
      await lab.waitForCaption(page, basename(path));
      await lab.setSliders(page, ALL);
      await lab.assertShows(page, develop(await lab.decode(page, readFileSync(path)), ALL));
      await screenshot("photo-lab");
    });
  }

  it("takes a dropped picture, even one of a single pixel", async () => {
    await openWithScene();
    const { file, picture } = await lab.makePng(page, "dot.png", 1, 1, () => [10, 120, 200]);
    await lab.drop(page, file);
    await lab.waitForCaption(page, "dot.png");
    await lab.assertShows(page, picture);
  });

  it("scales a large picture down, and says so", async () => {
    await openWithScene();
    await lab.drop(page, (await lab.makePng(page, "wide.png", 4096, 6, (x) => [x >> 4, 0, 0])).file);
    await lab.waitForCaption(page, "wide.png, 2048 × 3, scaled from 4096 × 6");
  });

  it("follows the keyboard, with one submit for seven dispatches and one for the draw", async () => {
    const picture = await openWithScene();
    const [dispatches, submits] = [await count("all-dispatches"), await count("all-submits")];
    await page.getByLabel("Blur").focus();
    await page.keyboard.press("Tab");
    await page.keyboard.press("ArrowRight");
    await lab.assertShows(page, develop(picture, { ...ALL, edges: ALL.edges + 1 }));
    assert.deepEqual([await count("frame-dispatches"), await count("frame-submits")], [7, 2]);
    assert.deepEqual(
      [await count("all-dispatches"), await count("all-submits")],
      [dispatches + 7, submits + 2],
    );
  });

  it("ends on the last of many moves made during one frame", async () => {
    const picture = await openWithScene();
    await page.getByLabel("Blur").evaluate((slider) => {
      for (slider.value = 3; slider.valueAsNumber < 12;) {
        slider.stepUp();
        slider.dispatchEvent(new Event("input"));
      }
    });
    await lab.assertShows(page, develop(picture, { ...ALL, blur: 12 }));
  });

  it("says when a file is not an image, and keeps its picture", async () => {
    const picture = await openWithScene();
    await lab.drop(page, { name: "notes.png", mimeType: "image/png", buffer: Buffer.from("Not a picture.") });
    await notice("“notes.png” is not an image").waitFor();
    await lab.assertShows(page, develop(picture, ALL));
    await lab.drop(page, (await makeScene(page)).file);
    await notice("not an image").waitFor({ state: "detached" });
  });

  it("carries on with the same picture after the device is lost", async () => {
    const picture = await openWithScene({
      initScript: () => {
        const { requestDevice } = GPUAdapter.prototype;
        GPUAdapter.prototype.requestDevice = async function (...args) {
          return (window.latestDevice = await requestDevice.apply(this, args));
        };
      },
    });
    await page.evaluate(() => window.latestDevice.destroy());
    await notice("carried on with a new one").waitFor();
    await lab.assertShows(page, develop(picture, ALL));
    await lab.setSliders(page, { blur: 5 });
    await lab.assertShows(page, develop(picture, { ...ALL, blur: 5 }));
  });

  for (const [lack, initScript] of Object.entries({
    WebGPU: () => delete Navigator.prototype.gpu,
    adapter: () => (GPU.prototype.requestAdapter = async () => null),
  })) {
    it(`says so when the browser has no ${lack}`, async () => {
      await open({ initScript });
      await notice("WebGPU is not available here").waitFor();
      assert.ok(await page.getByLabel("Blur").isDisabled());
      await screenshot("photo-lab-unsupported");
    });
  }

  it("fits a phone, with the picture and a slider on screen together", async () => {
    await open({ viewport: { width: 360, height: 740 }, colorScheme: "dark" });
    await lab.settle(page);
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
    const { y, height } = await page.getByLabel("Blur").boundingBox();
    assert.ok(y + height <= 740, `the first slider ends at ${y + height}`);
    await screenshot("photo-lab-phone");
  });
});
