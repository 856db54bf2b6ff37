// The ONNX page in Chromium, on tiny models whose results are known.
import assert from "node:assert/strict";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { BOOL, bytesOf, external, FLOAT, INT64, model, node } from "../js/onnx/files.js";
import { writeFolder } from "./support/folders.js";
import { pick, readout } from "./support/jobs.js";
import { assertInView, focused, loseDevice, notice, press, screenshot } from "./support/page.js";
import { PHONE, useSite } from "./support/site.js";

const MARKUP = "<b>x</b>";
const TABLE = bytesOf(Float32Array.of(1, 2, 3, 4, 5, 6));

/** Looks `ids` up in a table of three rows, which lies in another file. Its other inputs are of each odd kind. */
const lookup = (location) =>
  model({
    nodes: [node("Gather", "table ids", "rows"), node("Where", `keep ${MARKUP} ${MARKUP}`, "y")],
    constants: [external("table", [3, 2], { location })],
    inputs: { ids: [INT64, ["batch", "length"]], keep: [BOOL, ["batch", ""]], [MARKUP]: FLOAT },
    outputs: { rows: [FLOAT, ["batch", "length", 2]], y: FLOAT },
  });

describe("the ONNX page", () => {
  const visit = useSite();
  const texts = (page, selector) => page.locator(selector).allTextContents();

  it("lists a model's inputs, times it at the sizes that are set, and profiles it", async () => {
    const page = await visit("onnx.html");
    await pick(page, "Open files", { "a table.bin": TABLE, "my #1.onnx": lookup("data/a table.bin") });
    await readout(page, "The model is ready.");
    assert.deepEqual(await texts(page, "#inputs li"), [
      "ids int64 [batch, length]",
      "keep bool [batch, ?]",
      `${MARKUP} float32 of any shape`,
    ]);
    const fields = {
      batch: 2,
      length: 3,
      "Axis 1 of keep": 4,
      [`Shape of ${MARKUP}`]: "5, 1, 1",
      "Fill ids with": 2,
    };
    for (const [label, value] of Object.entries(fields)) await page.getByLabel(label).fill(`${value}`);
    await page.getByRole("button", { name: "Time it" }).press("Enter");
    assert.match(await readout(page, "A run takes"), /takes [\d.]+ ms, as the median of \d+\./);
    assert.deepEqual(await texts(page, "#outputs span"), ["float32 [2, 3, 2]", "float32 [5, 2, 4]"]);
    assert.equal((await texts(page, "#outputs pre"))[0], "5, 6, 5, 6, 5, 6, …");
    assert.match((await texts(page, "#times tr")).at(-1), /^Dispatches a run[1-9]$/);
    assert.deepEqual([await focused(page), await page.locator("main b").count()], ["Time it", 0]);

    await press(page, "Start profiling");
    await page.locator("#timings tbody tr").first().waitFor();
    await press(page, "Stop profiling");
    await readout(page, "A run takes");
    await screenshot(page, "onnx-timed");

    await page.setViewportSize(PHONE);
    await screenshot(page, "onnx-timed-phone");
    for (const [label, value, reason] of [
      [`Shape of ${MARKUP}`, "3", /Where/],
      ["length", "9999999999", /ids would have 19999999998 elements/],
    ]) {
      await page.getByLabel(label).fill(value);
      await press(page, "Time it");
      await assertInView(page, notice(page, reason), page.locator("#run"));
    }

    await loseDevice(page);
    await press(page, "Time it");
    await readout(page, "A run takes");
  });

  it("names the operators and the files that are missing, and keeps the model that works", async () => {
    const page = await visit("onnx.html", { viewport: PHONE });
    const scratch = mkdtempSync(join(tmpdir(), "sluice-onnx-"));
    try {
      writeFolder(join(scratch, "onnx"), { "model.onnx": lookup("data/table.bin") });
      writeFolder(join(scratch, "onnx", "data"), { "table.bin": TABLE });
      await pick(page, "Open a folder", scratch);
      await readout(page, "The model is ready.");
    } finally {
      rmSync(scratch, { recursive: true });
    }

    const nodes = [node("Det", "x", "d"), node(MARKUP, "d", "y")];
    await pick(page, "Open files", { "odd.onnx": model({ nodes, inputs: { x: FLOAT } }) });
    await assertInView(
      page,
      notice(page, "odd.onnx needs what Sluice does not have"),
      page.locator("#missing"),
    );
    assert.deepEqual(await texts(page, "#missing li"), [MARKUP, "Det"]);
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), PHONE.width);
    await screenshot(page, "onnx-missing-phone");

    for (const [files, reason] of [
      [{ "m.onnx": lookup("table.bin") }, "The model needs table.bin too"],
      [{ "m.onnx": lookup("table.bin"), "table.bin": TABLE.subarray(4) }, /table.bin is damaged.*truncated/],
      [{ "page.onnx": "<html>Sign in</html>" }, /page.onnx is damaged.*HTML/],
      [{ "a.onnx": "", "b.onnx": "" }, "There are 2 models here"],
      [{ "a.bin": "", "b.bin": "" }, "None of these files"],
    ]) {
      await pick(page, "Open files", files);
      await notice(page, reason).waitFor();
    }
    assert.deepEqual(await texts(page, "#in-use, #missing li"), ["In use: onnx/model.onnx"]);
    await press(page, "Time it");
    await readout(page, "A run takes");
    assert.equal((await texts(page, "#outputs pre"))[0], "3, 4");
    await pick(page, "Open files", { "next.onnx": lookup("table.bin"), "table.bin": TABLE });
    await page.getByText("In use: next.onnx").waitFor();
    assert.equal(await page.getByText("A run takes").count(), 0);
  });
});
