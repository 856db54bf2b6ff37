// Serves folders on loopback, cross-origin isolated, for pages whose files are too large to pass through a driver.
import { once } from "node:events";
import { createReadStream, statSync } from "node:fs";
import { createServer } from "node:http";
import { extname, join } from "node:path";

/** The headers that make a page cross-origin isolated, which gives it a fine clock and shared memory. */
export const ISOLATED = {
  "Cross-Origin-Opener-Policy": "same-origin",
  "Cross-Origin-Embedder-Policy": "require-corp",
};

/** @type {Record<string, string>} */
const TYPES = {
  ".css": "text/css",
  ".html": "text/html",
  ".js": "text/javascript",
  ".mjs": "text/javascript",
  ".wasm": "application/wasm",
};

/** @param {Record<string, string>} folders by the start of their files' URL paths. The first that matches counts. */
export async function serveFolders(folders) {
  const server = createServer((request, response) => {
    // Parsing resolves every "..", so that a path stays inside its folder.
    const { pathname } = new URL(request.url ?? "", "http://127.0.0.1");
    const start = Object.keys(folders).find((start) => pathname.startsWith(start));
    const file = start && join(folders[start], pathname.slice(start.length));
    const stats = file && statSync(file, { throwIfNoEntry: false });
    if (!stats || !stats.isFile()) return void response.writeHead(404).end();
    const type = TYPES[extname(file)] ?? "application/octet-stream";
    response.writeHead(200, { ...ISOLATED, "Content-Type": type, "Content-Length": stats.size });
    createReadStream(file).pipe(response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  return { origin: `http://127.0.0.1:${port}`, close: () => server.close().closeAllConnections() };
}
