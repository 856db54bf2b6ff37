// Serves the suite and the built package on loopback, cross-origin isolated, and hears the page's reports.

import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { extname, join } from "node:path";
import { json } from "node:stream/consumers";
import { ISOLATED } from "../../../scripts/serve.js";

const TYPES = { ".html": "text/html", ".js": "text/javascript", ".wasm": "application/wasm" };

const BLANK = `<!doctype html><meta charset="utf-8"><link rel="icon" href="data:,"><body></body>`;
const STRICT = `${BLANK}<script type="module" src="/fixtures/strict-page.js"></script>`;
const PAGES = new Map([
  ["/index.html", BLANK],
  ["/strict.html", STRICT],
  ["/suite.html", `${BLANK}<script type="module" src="/suite.js"></script>`],
]);

/** `?type=` overrides a file's MIME type, as a badly configured server would. */
export async function serve(root, scripts, hear) {
  const find = (path) =>
    /^\/(dist|pkg)\//.test(path)
      ? readFile(join(root, path)).catch(() => undefined)
      : (scripts.get(path) ?? PAGES.get(path));

  const server = createServer(async (request, response) => {
    const { pathname, searchParams } = new URL(request.url, "http://127.0.0.1");
    if (pathname === "/report") {
      hear(await json(request));
      response.end();
      return;
    }
    const body = await find(pathname);
    response.writeHead(body === undefined ? 404 : 200, {
      "Content-Type": searchParams.get("type") ?? TYPES[extname(pathname)] ?? "text/plain",
      ...ISOLATED,
      ...(pathname === "/strict.html" && {
        "Content-Security-Policy": "script-src 'self' 'wasm-unsafe-eval'",
      }),
    });
    response.end(body);
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  return {
    url: `http://127.0.0.1:${server.address().port}/suite.html`,
    close: () => server.close(),
  };
}
