// The photo lab in Chromium. SLUICE_PHOTO names a photograph to check too.
import assert from "node:assert/strict";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import * as lab from "./support/lab.js";
import {
  assertInView,
  decode,
  focused,
  loseDevice,
  notice,
  press,
  readCanvas,
  saved,
  screenshot,
} from "./support/page.js";
import { develop } from "./support/lab-reference.js";
import { PHONE, useSite } from "./support/site.js";

const OFF = { blur: 0, edges: 0, equalise: 0 };
const ALL = { blur: 2, edges: 45, equalise: 70 };

// Hazy, lopsided, and not a whole number of workgroups either way.
const makeScene = (page) =>
  lab.makePng(page, "scene.png", 203, 117, (x, y) => {
    const disc = Math.hypot(x - 70, y - 50) < 35 ? 60 : 0;
    return [60 + (x >> 1) + disc, 70 + y - disc, 90 + ((x * x + 7 * y * x) % 61)];
  });

describe("the photo lab", () => {
  const visit = useSite();
  let page;

  const open = async (options) => (page = await visit("index.html", options));

  async function openWithScene() {
    await open();
    await lab.settle(page);
    const { file, picture } = await makeScene(page);
    await lab.pick(page, file);
    await lab.waitForCaption(page, "scene.png, 203 × 117");
    await lab.setSliders(page, ALL);
    return picture;
  }

  const count = async (id) => Number(await page.locator(`#${id}`).textContent());

  it("filters a generated picture until it is given one, and Original sets the edit aside", async () => {
    await open();
    await lab.waitForCaption(page, "A generated picture");
    await page.getByRole("button", { name: "Original" }).click();
    const original = await readCanvas(page);
    assert.ok(new Set(original.data).size > 100, "the picture is nearly blank");
    await lab.setSliders(page, ALL);
    await lab.assertShows(page, develop(original, ALL));
    await press(page, "Original");
    await page.getByRole("button", { name: "Original", pressed: true }).waitFor();
    await lab.assertShows(page, original);
    await press(page, "Original");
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
      await lab.assertShows(page, develop(await decode(page, readFileSync(path)), ALL));
      await screenshot(page, "photo-lab-photograph");
    });
  }

  it("takes a dropped picture, even one of a single pixel", async () => {
    await openWithScene();
    const { file, picture } = await lab.makePng(page, "dot.png", 1, 1, () => [10, 120, 200]);
    await lab.drop(page, file);
    await lab.waitForCaption(page, "dot.png");
    await lab.assertShows(page, picture);
  });

  it("scales a large picture down, says so, and saves it at full size with the filters scaled up", async () => {
    await openWithScene();
    const { file, picture } = await lab.makePng(page, "wide.png", 4096, 6, (x, y) => [
      x >> 4,
      (x * x) % 97,
      30 * y,
    ]);
    await lab.drop(page, file);
    await lab.waitForCaption(page, "wide.png, 2048 × 3, scaled from 4096 × 6");
    const shown = await readCanvas(page);
    const { name, bytes } = await saved(page, "Save");
    assert.equal(name, "wide-filtered.png");
    lab.assertSame(await decode(page, bytes), develop(picture, { ...ALL, blur: 5, reach: 2 }));
    await notice(page, "Saved wide-filtered.png, 4096 × 6.").waitFor();
    assert.equal(await focused(page), "Save");
    await lab.setSliders(page, ALL);
    await lab.assertShows(page, shown);
  });

  it("saves a picture whose file has gone since it was picked", async () => {
    await openWithScene();
    const folder = mkdtempSync(join(tmpdir(), "sluice-photo-"));
    const { file } = await lab.makePng(page, "gone.png", 3, 2, () => [9, 99, 199]);
    writeFileSync(join(folder, file.name), file.buffer);
    await lab.pick(page, join(folder, file.name));
    await lab.waitForCaption(page, "gone.png, 3 × 2");
    rmSync(folder, { recursive: true });
    assert.equal((await saved(page, "Save")).name, "gone-filtered.png");
  });

  it("equalises a picture so large that 255 times its pixels overflow 32 bits", async () => {
    const [width, height] = [4096, 4224];
    const settings = { ...OFF, equalise: 100 };
    await open();
    await lab.setSliders(page, settings);
    // All the columns are alike, so one of them has the levels of the whole.
    const column = await lab.makePng(page, "large.png", 1, height, (_, y) => Array(3).fill(50 + (y >> 5)));
    await lab.drop(page, { ...column.file, buffer: await lab.stretchPng(page, column.file.buffer, width) });
    await lab.waitForCaption(page, `scaled from ${width} × ${height}`);
    const { bytes } = await saved(page, "Save");
    lab.assertSame(
      await decode(page, await lab.stretchPng(page, bytes, 1)),
      develop(column.picture, settings),
    );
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
        slider.dispatchEvent(new Event("input", { bubbles: true }));
      }
    });
    await lab.assertShows(page, develop(picture, { ...ALL, blur: 12 }));
  });

  it("says when a file is not an image, and keeps its picture", async () => {
    const picture = await openWithScene();
    await lab.drop(page, { name: "notes.png", mimeType: "image/png", buffer: Buffer.from("Not a picture.") });
    await notice(page, "“notes.png” is not an image").waitFor();
    await lab.assertShows(page, develop(picture, ALL));
    await lab.drop(page, (await makeScene(page)).file);
    await notice(page, "not an image").waitFor({ state: "detached" });
  });

  it("carries on with the same picture after the device is lost", async () => {
    const picture = await openWithScene();
    await loseDevice(page);
    await lab.assertShows(page, develop(picture, ALL));
    await lab.setSliders(page, { blur: 5 });
    await lab.assertShows(page, develop(picture, { ...ALL, blur: 5 }));
  });

  it("has the picture and a slider on a phone's screen together, and answers beside the button", async () => {
    await open({ viewport: PHONE });
    await lab.settle(page);
    const { y, height } = await page.getByLabel("Blur").boundingBox();
    assert.ok(y + height <= PHONE.height, `the first slider ends at ${y + height}`);

    await lab.pick(page, { name: "notes.png", mimeType: "image/png", buffer: Buffer.from("Not a picture.") });
    await assertInView(
      page,
      notice(page, "not an image"),
      page.getByRole("button", { name: "Pick a photo" }),
    );
    await press(page, "Use camera");
    await assertInView(
      page,
      notice(page, "may not use the camera"),
      page.getByRole("button", { name: "Use camera" }),
    );
    await screenshot(page, "photo-lab-refused-phone");
  });

  it("filters and saves the camera's frames, and releases it when asked, for a photo, and when it ends", async () => {
    const initScript = () => {
      const { getUserMedia } = MediaDevices.prototype;
      MediaDevices.prototype.getUserMedia = async function () {
        // A small frame spares the software adapter.
        const stream = await getUserMedia.call(this, { video: { width: 320, height: 240 } });
        [globalThis.track] = stream.getTracks();
        return stream;
      };
      // As in Firefox on Linux, this type does not compile.
      const { createShaderModule } = GPUDevice.prototype;
      GPUDevice.prototype.createShaderModule = function ({ code, ...rest }) {
        return createShaderModule.call(this, { ...rest, code: code.replace("texture_external", "unknown") });
      };
      const { play } = HTMLMediaElement.prototype;
      HTMLMediaElement.prototype.play = function () {
        return play.call((globalThis.video = this));
      };
      // As Chromium does now and then on a busy machine, this tells of a frame before the video has one.
      const { requestVideoFrameCallback } = HTMLVideoElement.prototype;
      HTMLVideoElement.prototype.requestVideoFrameCallback = function (onFrame) {
        if (this.readyState >= this.HAVE_CURRENT_DATA) return requestVideoFrameCallback.call(this, onFrame);
        if (!this.toldEarly) queueMicrotask(onFrame);
        this.toldEarly = true;
      };
    };
    await open({ initScript, permissions: ["camera"] });
    const still = await readCanvas(page);
    const trackState = () => page.evaluate(() => globalThis.track.readyState);
    async function start() {
      await press(page, "Use camera");
      await page.getByText("The camera, 320 × 240").waitFor();
      assert.equal(await trackState(), "live");
    }

    await start();
    const dispatches = await count("all-dispatches");
    await page.waitForFunction(
      (least) => document.getElementById("all-dispatches").textContent > least,
      dispatches + 40,
    );
    assert.deepEqual([await count("frame-dispatches"), await count("frame-submits")], [8, 2]);
    await screenshot(page, "photo-lab-camera");
    await loseDevice(page);

    await page.evaluate(() => globalThis.video.pause());
    await lab.setSliders(page, OFF);
    const frame = await readCanvas(page);
    const drawn = await page.evaluate(() => {
      const surface = new OffscreenCanvas(320, 240).getContext("2d");
      surface.drawImage(globalThis.video, 0, 0);
      return new Uint8Array(surface.getImageData(0, 0, 320, 240).data);
    });
    // The fake camera draws in two greens. Chromium's two ways from video to RGB agree on green, but not on red.
    const strays = drawn.filter((byte, i) => i % 4 === 1 && Math.abs(byte - frame.data[i]) > 16);
    assert.deepEqual([strays.length, new Set(drawn).size > 10], [0, true]);
    await lab.setSliders(page, ALL);
    await lab.assertShows(page, develop(frame, ALL));
    lab.assertSame(await decode(page, (await saved(page, "Save")).bytes), develop(frame, ALL));

    await lab.setSliders(page, { blur: 1, edges: 40, equalise: 50 });
    await press(page, "Stop camera");
    assert.deepEqual([await trackState(), await focused(page)], ["ended", "Use camera"]);
    await lab.assertShows(page, still);

    await start();
    await lab.drop(page, (await makeScene(page)).file);
    await lab.waitForCaption(page, "scene.png");
    assert.equal(await trackState(), "ended");

    await start();
    await page.evaluate(() => globalThis.track.dispatchEvent(new Event("ended")));
    await notice(page, "The camera has stopped.").waitFor();
    await lab.waitForCaption(page, "scene.png");
  });
});
