// The demo's WGSL playground in Chromium.
import assert from "node:assert/strict";
import { Random } from "../js/support/random.js";
import { makePng, pick } from "./support/lab.js";
import {
  assertInView,
  focused,
  follow,
  loseDevice,
  notice,
  press,
  readCanvas,
  reload,
  screenshot,
  started,
} from "./support/page.js";
import { PHONE, useSite } from "./support/site.js";

const flat = (declarations, colour) => `${declarations}
@group(0) @binding(0) var<storage, read_write> pixels: array<u32>;
@group(1) @binding(0) var<uniform> size: vec2u;
@compute @workgroup_size(8, 8) fn main(@builtin(global_invocation_id) id: vec3u) {
  if (all(id.xy < size)) { pixels[id.y * size.x + id.x] = pack4x8unorm(vec4(${colour}, 1)); }
}`;

describe("the playground", () => {
  const visit = useSite();
  let page;

  beforeEach(async () => (page = await visit("playground.html", { reducedMotion: "reduce" })));

  async function type(source) {
    await page.getByLabel("WGSL kernel").press("ControlOrMeta+a");
    await page.keyboard.insertText(source);
  }

  /** Waits for the last pixel to take this colour. */
  async function expectColour(expected) {
    let found;
    for (let tries = 0; tries < 100 && `${found}` !== `${expected}`; tries++) {
      await page.waitForTimeout(100);
      found = [...(await readCanvas(page)).data.slice(-4, -1)];
    }
    assert.deepEqual(found, expected);
  }

  const code = () => page.getByLabel("WGSL kernel").innerText();

  const labels = () =>
    page
      .locator("#uniforms input")
      .evaluateAll((all) => all.map((e) => e.ariaLabel ?? e.labels[0].textContent));

  it("draws each sample, with controls for its own uniforms only", async () => {
    const samples = {
      "A Julia set": ["look.zoom", "look.twist", "look.iterations", "look.glow"],
      Ripples: ["waves", "drop.x", "drop.y", "trough", "crest"],
      "Trails, with state": ["sparks", "memory"],
      "A lens, with textures": ["radius", "power", "swell"],
    };
    for (const [label, controls] of Object.entries(samples)) {
      await page.getByLabel("Sample").selectOption({ label });
      await page.getByLabel(controls[0]).waitFor();
      assert.deepEqual(await labels(), controls);
      const still = await readCanvas(page);
      assert.ok(new Set(still.data).size > 50, `${label} is nearly blank`);
      await press(page, "Play");
      await page.getByText("frames a second").waitFor();
      await press(page, "Pause");
      assert.notDeepEqual((await readCanvas(page)).data, still.data);
      await screenshot(page, `playground-${controls[0]}`);
    }
  });

  it("makes controls from nested structs, aliases and hints, and keeps their values through an edit", async () => {
    const declarations = `alias Level = u32;
      struct Inner { level: Level, // 0..255 = 51
      }
      /* struct Outer { decoy: f32 } */
      struct Outer {
        @align(16) tint: vec3<f32>, // #004000
        inner: Inner,
        @size(16) blue: f32
      }
      @group(0) @binding(1) var<uniform> p: Outer;
      @group(0) @binding(2) var<uniform> turn: mat2x2f;`;
    const colour = "p.tint + vec3(f32(p.inner.level) / 255, turn[1].y, p.blue * 0.8)";
    await type(flat(declarations, colour));
    await expectColour([51, 64, 102]);
    assert.deepEqual(await labels(), ["p.tint", "p.inner.level", "p.blue"]);
    await page.getByText("turn is all zeros").waitFor();

    await page.getByLabel("p.inner.level").press("ArrowRight");
    await page.getByLabel("p.blue").press("End");
    await page.getByLabel("p.tint").fill("#0a1400");
    await expectColour([62, 20, 204]);
    await type(flat(declarations, `(${colour}).bgr`));
    await expectColour([204, 20, 62]);
  });

  it("moves the pointer by the keyboard", async () => {
    await type(flat("@group(0) @binding(1) var<uniform> pointer: vec2f;", "pointer * 0.8, 0"));
    await expectColour([102, 102, 0]);
    for (const key of ["ArrowRight", "ArrowUp"]) await page.locator("canvas").press(key);
    await expectColour([106, 98, 0]);
  });

  it("marks an error at its line, and goes on drawing the last kernel that worked", async () => {
    await type(flat("", "vec3f(1, 0, 0)"));
    await expectColour([255, 0, 0]);
    await type(flat("", "vec3f(0, mispelt, 0)"));
    await page.locator("#problem", { hasText: /line 5, column \d+.*mispelt/ }).waitFor();
    assert.equal(await page.locator(".cm-line:nth-child(5) .cm-lintRange-error").textContent(), "mispelt");
    await expectColour([255, 0, 0]);
    await screenshot(page, "playground-error");

    await type(flat("", "vec3f(0, 1, 0)"));
    await expectColour([0, 255, 0]);
    assert.equal(await page.locator("#problem:visible, .cm-lintRange-error").count(), 0);
  });

  it("says when a kernel has no pixels, or a uniform of the page's has the wrong type", async () => {
    await type("@compute @workgroup_size(1) fn main() {}");
    await page.locator("#problem", { hasText: "nothing to draw" }).waitFor();
    await type(flat("@group(0) @binding(1) var<uniform> time: vec3f;", "time"));
    await page.locator("#problem", { hasText: '"time"' }).waitFor();
  });

  it("runs a kernel again after the device is lost only when asked", async () => {
    await type(flat("", "vec3f(0, 0, 1)"));
    await expectColour([0, 0, 255]);
    await loseDevice(page);
    await page.locator("#problem", { hasText: "The GPU was lost" }).waitFor();
    await page.getByLabel("WGSL kernel").press("ControlOrMeta+Enter");
    await page.locator("#problem").waitFor({ state: "hidden" });
    await expectColour([0, 0, 255]);
  });

  it("runs a kernel whose first frame never ended only when asked, at the next visit", async () => {
    await readCanvas(page);
    await page.evaluate(() => (GPUQueue.prototype.onSubmittedWorkDone = () => new Promise(() => {})));
    await type(flat("", "vec3f(0, 0, 1)"));
    await page.waitForFunction(() => "sluice/playground-unfinished" in localStorage);
    await page.waitForTimeout(2100);
    await reload(page);
    await page.locator("#problem", { hasText: "had not finished" }).waitFor();
    await screenshot(page, "playground-held-back");
    await page.getByLabel("WGSL kernel").press("ControlOrMeta+Enter");
    await expectColour([0, 0, 255]);
    await reload(page);
    await expectColour([0, 0, 255]);
  });

  it("follows an edit in another tab, so that a slider does not overwrite it", async () => {
    const [other] = await Promise.all([page.waitForEvent("popup"), page.evaluate(() => void open(location))]);
    await started(other);
    await other.getByLabel("WGSL kernel").press("ControlOrMeta+a");
    await other.keyboard.insertText(RANGES);
    await other.close();
    await page.getByLabel("red", { exact: true }).press("End");
    await expectColour([204, 51, 51]);
    await reload(page);
    await expectColour([204, 51, 51]);
  });

  const RANGES = flat(
    `@group(0) @binding(1) var<uniform> red: f32; // .5..2 = 1
     @group(0) @binding(2) var<uniform> green: f32; // 0..1e3 = 100
     // @group(0) @binding(3) var<uniform> blue: f32; // 0..1 = 1
     @group(0) @binding(3) var<uniform> blue: f32; // 0.003..100 = 0.2`,
    "red * 0.4, green / 500, blue",
  );

  it("keeps code and sliders over a reload and the menu, and resets to the sample and back", async () => {
    await page.getByLabel("Sample").selectOption("Ripples");
    await type(RANGES);
    await expectColour([102, 51, 51]);
    await page.getByLabel("red", { exact: true }).press("End");
    await page.getByLabel("blue").press("End");
    await expectColour([204, 51, 255]);
    assert.equal(await page.getByLabel("blue").getAttribute("aria-valuetext"), "100");

    await reload(page);
    await expectColour([204, 51, 255]);
    await follow(page, "Benchmark");
    await follow(page, "Playground");
    await expectColour([204, 51, 255]);

    await press(page, "Reset");
    await page.getByLabel("waves").press("End");
    assert.match(await code(), /fn ripples/);
    await press(page, "Reset");
    await page.locator('[aria-label="waves"][aria-valuetext="50"]').waitFor();
    assert.equal(await focused(page), "Undo reset");
    await page.waitForFunction(() => Object.keys(localStorage).join() === "sluice/playground");
    await press(page, "Undo reset");
    await page.locator('[aria-label="waves"][aria-valuetext="120"]').waitFor();
  });

  it("shares a link that leaves the reader's draft alone, and says when one is mangled or too long", async () => {
    await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
    await type(RANGES);
    await page.getByLabel("red", { exact: true }).press("End");
    await press(page, "Copy a link");
    await notice(page, "Copied.").waitFor();
    const link = await page.evaluate(() => navigator.clipboard.readText());
    assert.equal(await page.getByLabel("The link").inputValue(), link);
    await screenshot(page, "playground-link");

    await type(flat("", "vec3f(0, 1, 0)"));
    await expectColour([0, 255, 0]);
    await page.goto(link);
    await expectColour([204, 51, 51]);
    await page.getByLabel("green").press("Home");
    await reload(page);
    await expectColour([204, 0, 51]);
    await notice(page, "Reset shows it as it was sent").waitFor();
    await press(page, "Reset");
    await expectColour([204, 51, 51]);
    await page.getByLabel("Sample").selectOption("A Julia set");
    await expectColour([0, 255, 0]);
    assert.ok(page.url().endsWith("playground.html"));

    await page.goto(link.slice(0, -9));
    await notice(page, "This link cannot be opened: it is cut short").waitFor();
    await expectColour([0, 255, 0]);
    await type(`// ${Buffer.from(new Random(1).bytes(7000)).toString("base64")}`);
    await press(page, "Copy a link");
    await notice(page, /too long to share.*a link holds 8,000/).waitFor();
  });

  it("samples the visitor's picture into a storage texture, and names a binding that it cannot fill", async () => {
    const copy = (type) => `@group(0) @binding(0) var pixels: texture_storage_2d<rgba16float, write>;
      @group(0) @binding(1) var photo: texture_2d<f32>;
      @group(0) @binding(2) var how: sampler;
      @group(0) @binding(3) var other: ${type};
      @compute @workgroup_size(8, 8) fn main(@builtin(global_invocation_id) id: vec3u) {
        textureStore(pixels, id.xy, textureSampleLevel(photo, how, vec2(0.5, 0.75), 0));
      }`;
    await type(copy("texture_storage_2d<r32float, read_write>"));
    const { file } = await makePng(page, "four.png", 2, 2, (x, y) => [200 * x, 60 * y, 255]);
    await page.getByRole("button", { name: "Pick a picture" }).waitFor();
    await pick(page, file, "Pick a picture");
    await expectColour([100, 60, 255]);
    await type(copy("texture_3d<f32>"));
    await page.locator("#problem", { hasText: 'nothing to bind to "other"' }).waitFor();
  });

  it("shows an error on a phone's screen, names Cmd on a Mac, and says when it cannot keep a draft", async () => {
    await readCanvas(page);
    await page.setViewportSize(PHONE);
    assert.match(await page.locator("#keys").innerText(), /Ctrl\+Enter/);
    await page.addInitScript(() => {
      Object.defineProperty(navigator, "platform", { value: "MacIntel" });
      localStorage.setItem("sluice/playground/Ripples", '{"draft": 1');
      Storage.prototype.setItem = () => {
        throw new Error("No room.");
      };
    });
    await reload(page);
    assert.match(await page.locator("#keys").innerText(), /Cmd\+Enter/);
    await page.getByLabel("WGSL kernel").focus();
    await page.keyboard.type("?");
    await page.locator("#problem").waitFor();
    await assertInView(page, page.locator("#problem"), page.locator(".cm-line").first());
    await notice(page, "not keeping your edits: No room.").waitFor();
    await screenshot(page, "playground-error-phone");
  });
});
