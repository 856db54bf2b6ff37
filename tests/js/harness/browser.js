// Runs the bundled suite in a browser, and prints what its page reports.

import { launchChromium } from "../../../scripts/browser.js";
import { launchFirefox } from "../../../scripts/firefox.js";
import { deferred } from "../support/promises.js";
import { serve } from "./server.js";

/** Longer than any test's own timeout, which cannot fire in a page that has crashed. */
const SILENCE_MS = 300_000;
/** Where its GPU process cannot start, Chromium never answers a request for an adapter. */
const ADAPTER_MS = 30_000;

/** Each starts a page at a URL, and gives `{ ended, close }`. */
const BROWSERS = {
  async chromium(url, adapter) {
    const browser = await launchChromium({ args: ["--js-flags=--expose-gc"], onGpu: adapter !== undefined });
    const page = await browser.newPage({ deviceScaleFactor: 2 });
    const ended = new Promise((end) => page.on("crash", () => end("It crashed.")).on("close", () => end("")));
    await page.goto(url, { waitUntil: "commit" });
    return { ended, close: () => browser.close() };
  },

  firefox(url) {
    const prefs = { "dom.testing.testutils.enabled": true, "layout.css.devPixelsPerPx": "2" };
    return launchFirefox(url, { prefs });
  },
};

/** `root` is the package's folder, and `scripts` are from `bundleForBrowser`. Resolves to whether the run passed. */
export async function inBrowser(name, { root, scripts, grep, adapter }) {
  const env = Object.fromEntries(Object.entries(process.env).filter(([key]) => key.startsWith("SLUICE_")));
  const settings = { name, grep, env: { ...env, SLUICE_ADAPTER: adapter } };
  const served = new Map([...scripts, ["/settings.js", `export default ${JSON.stringify(settings)};`]]);
  const { promise, resolve: finish } = deferred();
  const fail = (why) => finish({ passed: false, why });
  const silence = setTimeout(fail, SILENCE_MS * (env.SLUICE_TENSOR_SCALE ?? 1), "The page fell silent.");
  const noAdapter =
    adapter && setTimeout(fail, ADAPTER_MS, "No adapter came. DEBUG=pw:browser shows Chromium's log.");
  const server = await serve(root, served, ({ line, passed }) => {
    clearTimeout(noAdapter);
    silence.refresh();
    if (line === undefined) finish({ passed });
    else console.log(line);
  });
  const browser = await BROWSERS[name](server.url, adapter);
  browser.ended.then((printed) => fail(`The browser ended early.\n${printed}`));
  const { passed, why } = await promise;
  if (why) console.error(why);
  clearTimeout(silence);
  await browser.close();
  server.close();
  return passed;
}
