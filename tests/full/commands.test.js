// The commands of the manual that no other suite runs: `npm start` and the benchmarks.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { withChromium } from "../../scripts/browser.js";
import { root } from "../../scripts/process.js";
import { pages } from "../../www/pages.js";
import { scratchFolder } from "./install/support/app.js";

describe("npm start", () => {
  it("serves each page of the demo on loopback", async () => {
    // In a group of its own, so that its children can be ended with it.
    const server = spawn("sh", ["-c", "npm start 2>&1"], { cwd: root, detached: true });
    const closed = once(server, "close");
    try {
      let site;
      for await (const line of createInterface(server.stdout))
        if ((site = /http:\/\/127\.0\.0\.1:\d+\//.exec(line)?.[0])) break;
      assert.ok(site, "It printed no address.");
      server.stdout.resume();
      await withChromium(async (browser) => {
        const page = await browser.newPage({ reducedMotion: "reduce" });
        page.setDefaultTimeout(120_000);
        for (const { file } of pages) {
          await page.goto(site + file);
          assert.equal(await page.locator("body[data-state]").getAttribute("data-state"), "ready", file);
        }
      });
    } finally {
      process.kill(-server.pid);
      await closed;
    }
  });
});

describe("npm run bench", () => {
  it("gives a checked figure for each contender on a row of the runtime and of the tensors", () => {
    const json = join(scratchFolder(), "bench.json");
    const contenders = ["sluice", "tvm", "floor", "tfjs", "jax", "ort"];
    const args = ["bound", "softmax", ...contenders, "--rounds", "1", "--json", json];
    const report = String(execFileSync("npm", ["run", "-s", "bench", "--", ...args], { cwd: root }));
    assert.doesNotMatch(report, /failed|wrong|did not run/);
    assert.deepEqual(Object.keys(JSON.parse(readFileSync(json)).suites), ["runtime", "tensor"]);
    assert.match(report, /^\| softmax \|.*GB\/s( \| [\d.,]+){4} \|/m);
  });
});
