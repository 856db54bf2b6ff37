// `npm run bench:firefox`: times a small read in Firefox, with and without Sluice.
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { bundleForFirefox } from "./bench-bundle.js";
import { launchFirefox } from "./firefox.js";
import { buildFolder } from "./outputs.js";
import { buildPackage } from "./package.js";
import { main, ScriptError } from "./process.js";
import { ISOLATED } from "./serve.js";
import { setUpFirefox } from "./setup/system.js";

const folder = join(buildFolder, "bench-firefox");
const TYPES = new Map([
  ["/page.js", "text/javascript"],
  ["/pkg/sluice_bg.wasm", "application/wasm"],
]);

await main(async () => {
  await buildPackage();
  await setUpFirefox();
  await bundleForFirefox(folder);
  const server = createServer(async (request, response) => {
    const path = request.url ?? "";
    if (request.method === "POST") server.emit("report", path === "/done", await text(request));
    response.writeHead(200, { ...ISOLATED, "Content-Type": TYPES.get(path) ?? "text/html" });
    response.end(
      TYPES.has(path) ? await readFile(join(folder, path)) : '<script type="module" src="page.js"></script>',
    );
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  const firefox = launchFirefox(`http://127.0.0.1:${port}/`);
  const ended = firefox.ended.then((printed) => [false, `Firefox ended early.\n${printed}`]);
  const [succeeded, report] = await Promise.race([once(server, "report"), ended]);
  await firefox.close();
  server.close();
  if (!succeeded) throw new ScriptError(report);
  console.log(report);
});
