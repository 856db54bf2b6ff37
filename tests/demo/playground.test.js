// The demo's WGSL playground in Chromium.
import assert from "node:assert/strict";
import { loseDevice, press, readCanvas, screenshot } from "./support/page.js";
import { useSite } from "./support/site.js";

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

  const labels = () =>
    page
      .locator("#uniforms input")
      .evaluateAll((all) => all.map((e) => e.ariaLabel ?? e.labels[0].textContent));

  it("draws each sample, with controls for its own uniforms only", async () => {
    const samples = {
      "A Julia set": ["look.zoom", "look.twist", "look.iterations", "look.glow"],
      Ripples: ["waves", "drop.x", "drop.y", "trough", "crest"],
      "Trails, with state": ["sparks", "memory"],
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
});
