// The training page in Chromium.
import assert from "node:assert/strict";
import { readout } from "./support/jobs.js";
import { assertInView, focused, loseDevice, press, saved, screenshot } from "./support/page.js";
import { PHONE, useSite } from "./support/site.js";

/** Each tensor's shape and values, by name. */
function tensorsIn(bytes) {
  const start = 8 + Number(bytes.readBigUInt64LE());
  const entries = Object.entries(JSON.parse(bytes.subarray(8, start))).map(
    ([name, { shape, data_offsets }]) => {
      const { buffer } = new Uint8Array(bytes.subarray(...data_offsets.map((offset) => start + offset)));
      return [name, { shape, values: new Float32Array(buffer) }];
    },
  );
  return Object.fromEntries(entries);
}

describe("the training page", () => {
  const visit = useSite();

  it("plots a falling loss, saves what it learned, stops, and outlives its device", async () => {
    const page = await visit("train.html");
    const heights = () => page.locator("#curve").evaluate(({ points }) => [...points].map(({ y }) => 1 - y));
    assert.ok(await page.locator("#save").isDisabled());
    await page.getByLabel("Steps").fill("40");
    await press(page, "Train");
    assert.match(
      await readout(page, "Trained to"),
      /step 40: loss [\d.]+, \d+% right, at [\d.]+ steps a second/,
    );
    // The data is new in each run, so the bound is far from what it reaches.
    const curve = await heights();
    assert.ok(curve.length === 40 && Math.min(...curve.slice(-5)) < 0.7 * curve[0], `${curve}`);
    await screenshot(page, "train-done");

    const { name, bytes } = await saved(page, "Save");
    const tensors = tensorsIn(bytes);
    assert.deepEqual([name, Object.keys(tensors).length], ["shapes.safetensors", 6]);
    assert.deepEqual(tensors["second.weight"].shape, [16, 8, 3, 3]);
    // A bias starts at zero.
    assert.ok(tensors["head.bias"].values.every((value) => Number.isFinite(value) && value !== 0));

    await page.setViewportSize(PHONE);
    await screenshot(page, "train-done-phone");
    await page.getByLabel("Steps").fill("500");
    await page.getByRole("button", { name: "Train" }).press("Enter");
    await readout(page, /Training… step \d+: loss/);
    assert.equal(await focused(page), "Stop");
    await page.keyboard.press("Enter");
    await readout(page, "Stopped at step");
    await assertInView(page, page.locator("#run"), page.locator(".readout"));
    assert.deepEqual([await focused(page), await page.locator("#save").isEnabled()], ["Train", true]);

    await loseDevice(page);
    assert.ok(await page.locator("#save").isDisabled());
    await page.getByLabel("Task").selectOption("reverse");
    await page.getByLabel("Steps").fill("1");
    await press(page, "Train");
    await readout(page, "Trained to step 1:");
    assert.deepEqual(tensorsIn((await saved(page, "Save")).bytes)["layers.1.qkv"].shape, [96, 32]);
  });
});
