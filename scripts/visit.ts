// Opens each page of the built demo once in Chromium on the GPU, and reports what went wrong.
// It is a pack's `run.sh demo`, and runs there as bench/visit.js, with the built demo in ../www.
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { pages } from "../www/pages.js";
import { launchChromium } from "./browser.js";
import { serveFolders } from "./serve.js";

/** Long enough for a page that animates to have drawn many frames. */
const STAY_MS = 1500;

const { values } = parseArgs({ options: { shots: { type: "string" }, software: { type: "boolean" } } });
const server = await serveFolders({ "/": fileURLToPath(new URL("../www", import.meta.url)) });
// Drawing the page itself on a data centre's GPU can crash the GPU process.
const browser = await launchChromium({ onGpu: true, args: ["--disable-gpu-rasterization"] });

for (const { file, folder } of pages) {
  const page = await browser.newPage({ viewport: { width: 1280, height: 860 } });
  const faults: string[] = [];
  page.on("pageerror", ({ message }) => faults.push(message));
  // WebGPU's uncaptured errors are logged as warnings.
  page.on("console", (line) => ["error", "warning"].includes(line.type()) && faults.push(line.text()));
  let adapter: string | null = null;
  try {
    await page.goto(`${server.origin}/${file}`);
    await page.locator("body[data-state]").waitFor();
    await page.waitForTimeout(STAY_MS);
    adapter = await page.locator("#adapter").textContent();
    // A software adapter is a warning.
    const notices = values.software ? ".notice.error" : ".notice:is(.error, .warning)";
    faults.push(...(await page.locator(`${notices}:visible`).allTextContents()));
    if (values.shots) await page.screenshot({ path: join(values.shots, `${folder}.png`) });
  } catch (error) {
    faults.push(String(error));
  }
  console.log(
    [`${faults.length > 0 ? "FAIL" : "ok  "} ${file}  ${adapter}`, ...new Set(faults)].join("\n     "),
  );
  if (faults.length > 0) process.exitCode = 1;
  await page.close();
}
await browser.close();
server.close();
