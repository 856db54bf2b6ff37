// A loopback server that answers as model hubs do: with a redirect to a signed address of another origin.
import { createHash } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { startHub } from "./hub.js";

const hashOf = (bytes) => createHash("sha256").update(bytes).digest("hex");

/** The other origin knows the files only by their hashes, so nothing can be found beside one there. */
export async function startRedirects(files) {
  const blobs = Object.fromEntries(Object.values(files).map((bytes) => [hashOf(bytes), bytes]));
  const storage = await startHub({ blobs });
  const server = createServer((request, response) => {
    const name = decodeURIComponent(request.url.split("?")[0].split("/").pop());
    requests.push(name);
    response.setHeader("Access-Control-Allow-Origin", "*");
    if (!files[name]) return response.writeHead(404).end("Entry not found");
    const Location = `${storage.url("blobs")}${hashOf(files[name])}?signature=${requests.length}`;
    response.writeHead(302, { Location }).end();
  });
  const requests = [];
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    requests,
    url: `http://127.0.0.1:${server.address().port}/owner/model/resolve/main/`,
    close() {
      storage.close();
      server.close();
      server.closeAllConnections();
    },
  };
}
