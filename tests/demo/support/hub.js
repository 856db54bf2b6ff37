// A loopback server of folders held in memory, which can be told to fail as a real one does.
import { once } from "node:events";
import { createServer } from "node:http";
import { extname } from "node:path";

const TYPES = {
  ".html": "text/html",
  ".js": "text/javascript",
  ".mjs": "text/javascript",
  ".css": "text/css",
  ".wasm": "application/wasm",
};

export const COMPLAINT = '{"error":"Too many requests."}';

/** `folders` maps a folder's name to its files' bytes. */
export async function startHub(folders) {
  const server = createServer((request, response) => {
    const [, folder, ...path] = request.url.split("?")[0].split("/");
    const name = decodeURIComponent(path.join("/"));
    hub.requests.push(name);
    const fault = /\.(safetensors|gguf)$/.test(name) ? hub.fault : undefined;
    const bytes =
      fault === "portal"
        ? Buffer.from("<html>Please sign in to the network.</html>")
        : folders[folder]?.[name];
    response.setHeader("Access-Control-Allow-Origin", "*").setHeader("Cache-Control", "no-store");
    // A browser may keep such an answer in its own cache too.
    if (hub.complains?.(name))
      return response.writeHead(200, { "Cache-Control": "max-age=600" }).end(COMPLAINT);
    if (!bytes || fault === "busy") return response.writeHead(bytes ? 503 : 404).end();
    response.writeHead(200, {
      "Content-Length": bytes.length,
      "Content-Type": TYPES[extname(name)] ?? "application/octet-stream",
    });
    const half = bytes.subarray(0, bytes.length >> 1);
    if (fault === "stall") response.write(half);
    else if (fault === "cut") response.write(half, () => response.socket.end());
    else response.end(bytes);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const origin = `http://127.0.0.1:${server.address().port}`;
  const hub = {
    /** The names of the files asked for so far. */
    requests: [],
    /** What happens to the weights: "busy", "cut", "stall", "portal", or nothing. */
    fault: undefined,
    /** Says for which names the answer is a JSON error with status 200. */
    complains: undefined,
    url: (folder) => `${origin}/${folder}/`,
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
  return hub;
}
