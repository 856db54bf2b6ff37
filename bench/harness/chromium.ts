// Starts a Chromium for one contender, and speaks to the session in its page.
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { launchChromium } from "../../scripts/browser.js";
import { serveFolders } from "../../scripts/serve.js";
import { OTHER_PACKAGE } from "./other-package.js";
import type { Browser } from "./page.js";
import { type Launch, type Methods, patienceFor, type Remote, type Reply, type Request } from "./remote.js";

type Page = typeof import("./page.js");

const folderOf = (file: string) => dirname(createRequire(import.meta.url).resolve(file));

/** Where its GPU process cannot start, Chromium never answers a request for an adapter. */
const ADAPTER_MS = 20_000;

async function within<Value>(limitMs: number, what: string, work: Promise<Value>): Promise<Value> {
  const done = new AbortController();
  const silence = setTimeout(limitMs, undefined, { signal: done.signal }).then(() => {
    throw new Error(`No ${what} in ${limitMs / 1000} s. DEBUG=pw:browser shows Chromium's log.`);
  });
  return Promise.race([work, silence]).finally(() => done.abort());
}

/** Runs the page bundle that lies beside this file. */
async function start({ env = process.env, folders, onGpu, software }: Launch) {
  const server = await serveFolders({
    "/package/": env[OTHER_PACKAGE] ?? folderOf("sluice-gpu/package.json"),
    "/wllama/": folderOf("@wllama/wllama/esm/wasm/wllama.wasm"),
    "/ort/": folderOf("onnxruntime-web/ort-wasm-simd-threaded.asyncify.wasm"),
    ...Object.fromEntries((folders ?? []).map((folder) => [`${folder}/`, folder])),
    "/": join(dirname(fileURLToPath(import.meta.url)), "page"),
  });
  let browser: Awaited<ReturnType<typeof launchChromium>> | undefined;
  const close = async () => {
    await browser?.close();
    server.close();
  };
  try {
    browser = await launchChromium({ onGpu, env });
    const page = await browser.newPage();
    await page.exposeFunction("chooseFile", (path: string) => page.setInputFiles("input", path));
    await page.goto(`${server.origin}/index.html`);
    const module = await page.evaluateHandle<Page>('import("/page.js")');
    const found = await within(
      ADAPTER_MS,
      "adapter",
      module.evaluate((inPage) => inPage.describeBrowser()),
    );
    if (onGpu && found.adapter.software && !software) {
      throw new Error(`Chromium's adapter is software: ${found.adapter.name}. Pass --software to use it.`);
    }
    return { module, close, about: { ...found, version: browser.version() } };
  } catch (error) {
    await close();
    throw error;
  }
}

export async function describeChromium(launch: Launch): Promise<Browser & { version: string }> {
  const { about, close } = await start(launch);
  await close();
  return about;
}

export function chromiumPage<Session extends Methods<Session>>(launch: Launch): Remote<Session> {
  const starting = start(launch);

  async function ask(request: Request) {
    const { module } = await starting;
    // As text, since the driver is slow with long arrays.
    const reply = module
      .evaluate((inPage, [suite, text]) => inPage.ask(suite, text), [launch.suite, JSON.stringify(request)])
      .then((text) => JSON.parse(text) as Reply);
    const { value, error } = await within(patienceFor(request, launch), "answer", reply);
    if (error !== undefined) throw new Error(error);
    return value;
  }

  return {
    call: (method, ...args) => ask({ method, args }) as never,
    close: () =>
      starting.then(
        ({ close }) => close(),
        () => {},
      ),
  };
}
