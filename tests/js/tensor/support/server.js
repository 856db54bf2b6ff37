// A server of files on loopback, for the length of one test. It is for Node.

import { createServer } from "node:http";
import { afterTest } from "../../support/cleanup.js";

/**
 * `files` maps a path to its contents, or to a function that answers. `admits(request, url)` may turn a
 * request away. Gives the origin, the requests so far, and a way to close the port.
 */
export async function serveFiles(files, admits = () => true) {
  const requests = [];
  const server = createServer((request, response) => {
    const url = new URL(request.url, "http://127.0.0.1");
    const file = files[url.pathname];
    requests.push(request);
    if (!admits(request, url)) response.writeHead(401).end();
    else if (typeof file === "function") file(response);
    else response.writeHead(file ? 200 : 404).end(file);
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  const close = () => new Promise((resolve) => server.close(resolve).closeAllConnections());
  afterTest(close);
  return { origin: `http://127.0.0.1:${server.address().port}`, requests, close };
}

export const redirectTo = (location) => (response) => response.writeHead(302, { location }).end();
