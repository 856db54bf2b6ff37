// Models load from behind tokens and redirects, and from disk, and no error gives a secret away.

import { mkdtemp, readdir, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, relative } from "node:path";
import { setTimeout } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { inspect } from "node:util";
import { expect } from "chai";
import { expectBytes, f32, MiB, pattern, range, u32 } from "../../support/bytes.js";
import { afterTest } from "../../support/cleanup.js";
import { openContext } from "../../support/contexts.js";
import { expectError, rejectsCode } from "../../support/errors.js";
import { host } from "../../support/host.js";
import { Random } from "../../support/random.js";
import { expectValues } from "../support/compare.js";
import { fileOf, mangled } from "../support/safetensors.js";
import { redirectTo, serveFiles } from "../support/server.js";
import { TIMEOUT_MS } from "../support/variants.js";

const FIRST = fileOf({ a: ["F32", [2], f32(1, 2)], b: ["F32", [1], f32(3)] });
const SECOND = fileOf({ c: ["F32", [1], f32(4)] });
const TOKEN = { Authorization: "Bearer SECRET" };

const indexWith = (second = "2.bin") => JSON.stringify({ weight_map: { a: "1.bin", b: "1.bin", c: second } });
const modelIn = (folder, second) => ({
  [`${folder}/index.json`]: indexWith(second),
  [`${folder}/1.bin`]: FIRST,
  [`${folder}/2.bin`]: SECOND,
});
const hasToken = ({ headers }) => headers.authorization === TOKEN.Authorization;
const urlsOf = (requests) => requests.map(({ url }) => url);

describe("tensor sources", function () {
  this.timeout(TIMEOUT_MS);
  let gpu;

  beforeEach(async () => {
    gpu = await openContext();
  });

  async function expectModel(source, options) {
    const tensors = await gpu.loadSafetensors(source, options);
    expect([...tensors.keys()]).to.deep.equal(["a", "b", "c"]);
    await expectValues(gpu.concat([...tensors.values()]), [1, 2, 3, 4]);
  }

  /** Looks at all that a log would show, causes included. */
  async function expectRefused(code, [source, options], ...words) {
    const error = await rejectsCode(code, gpu.loadSafetensors(source, options), ...words);
    expect(inspect(error, { depth: 9 })).not.to.include("SECRET");
  }

  describe("with headers", () => {
    it("each file gets them, in any form, or those of a Request, which the option overrides", async () => {
      const { origin, requests } = await serveFiles(modelIn(""), hasToken);
      const url = `${origin}/index.json`;
      for (const headers of [TOKEN, new Headers(TOKEN), Object.entries(TOKEN)]) {
        await expectModel(url, { headers });
      }
      await expectModel(new Request(url, { headers: TOKEN }));
      await expectModel(await fetch(url, { headers: TOKEN }), { headers: TOKEN });
      await expectModel(new Request(url, { headers: { authorization: "stale", other: "1" } }), {
        headers: TOKEN,
      });
      expect(requests.at(-1).headers.other).to.equal("1");
      await expectRefused("invalid-argument", [url], "401", "headers");
    });

    it("a shard of another origin gets neither them nor the query, unless fetch adds them", async () => {
      const other = await serveFiles(
        { "/open.bin": SECOND, "/shut.bin": SECOND },
        (request, { pathname }) => pathname === "/open.bin" || hasToken(request),
      );
      const { origin } = await serveFiles(
        { ...modelIn("/open", `${other.origin}/open.bin`), ...modelIn("/shut", `${other.origin}/shut.bin`) },
        hasToken,
      );
      const request = new Request(`${origin}/open/index.json?key=SECRET`, { headers: { key: "SECRET" } });
      await expectModel(request, { headers: TOKEN });
      await expectRefused(
        "invalid-argument",
        [`${origin}/shut/index.json`, { headers: TOKEN }],
        "another origin",
      );
      expect(urlsOf(other.requests)).to.deep.equal(["/open.bin", "/shut.bin"]);
      expect(other.requests.flatMap(({ rawHeaders }) => rawHeaders).join()).not.to.include("SECRET");
      await expectModel(`${origin}/shut/index.json`, {
        fetch: (url, init) => fetch(url, { ...init, headers: TOKEN }),
      });
    });
  });

  it("fetch makes every request, with the signal, the headers and a Request's settings", async () => {
    const [{ origin, requests }, files, calls] = [await serveFiles({}), modelIn(""), []];
    const cached = async (input, init) => {
      calls.push(init);
      return new Response(files[new URL(input.url ?? input).pathname]);
    };
    const request = new Request(`${origin}/index.json`, { credentials: "include" });
    await expectModel(request, { fetch: cached, headers: { a: "1" } });
    expect([calls.length, requests.length]).to.deep.equal([3, 0]);
    expect(calls[2]).to.deep.include({ credentials: "include", headers: { a: "1" }, signal: request.signal });
    await expectRefused("invalid-argument", [request, { fetch: async () => FIRST }], "must give a Response");
  });

  it("a Request's signal aborts the load of a shard, and so does the option's beside it", async () => {
    for (const which of [0, 1]) {
      const [controllers, reason] = [[new AbortController(), new AbortController()], new Error("enough")];
      const { origin } = await serveFiles({
        ...modelIn(""),
        "/2.bin": () => controllers[which].abort(reason),
      });
      const [own, given] = controllers.map(({ signal }) => ({ signal }));
      const loading = gpu.loadSafetensors(new Request(`${origin}/index.json`, own), given);
      expect(await loading.catch((error) => error)).to.equal(reason);
      expect(gpu.stats().liveBytes).to.equal(0);
    }
  });

  it("an index's query goes to its shards, unless they have their own or refuse it", async () => {
    const keys = { "/index.json": "?token=1", "/1.bin": "?token=1", "/2.bin": "?own=2" };
    const { origin, requests } = await serveFiles(
      modelIn("", "2.bin?own=2"),
      (_, url) => url.search === keys[url.pathname],
    );
    await expectModel(`${origin}/index.json?token=1`);
    expect(requests).to.have.length(3);
    keys["/1.bin"] = "";
    await expectModel(`${origin}/index.json?token=1`);
  });

  it("the shards of a redirected index are sought where it was asked for, and then where it was found", async () => {
    const page = (response) => response.writeHead(200, { "content-type": "text/html" }).end("<html>");
    const { origin, requests } = await serveFiles({
      ...modelIn("/v2"),
      ...modelIn("/hub"),
      "/hub/index.json": redirectTo("/v2/index.json"),
      "/latest/index.json": redirectTo("/v2/index.json"),
      "/latest/2.bin": page,
      "/stale/index.json": redirectTo("/v1/index.json?key=SECRET"),
      "/v1/index.json": indexWith(),
    });
    await expectModel(`${origin}/hub/index.json`);
    expect(urlsOf(requests).slice(2)).to.deep.equal(["/hub/1.bin", "/hub/2.bin"]);
    await expectModel(`${origin}/latest/index.json`);
    await expectRefused(
      "invalid-argument",
      [`${origin}/stale/index.json`],
      "/stale/1.bin",
      "/v1/1.bin",
      "404",
    );
  });

  it("a filter is asked once for each name, and a shard with nothing wanted is not fetched", async () => {
    const [{ origin, requests }, asked] = [await serveFiles(modelIn("")), []];
    const filter = (name) => asked.push(name) && name === "b";
    const tensors = await gpu.loadSafetensors(`${origin}/index.json`, { filter });
    expect([[...tensors.keys()], await tensors.get("b").item()]).to.deep.equal([["b"], 3]);
    expect([asked, urlsOf(requests)]).to.deep.equal([
      ["a", "b", "c"],
      ["/index.json", "/1.bin"],
    ]);
  });

  it("a failure names the file and the cause, and no password or query", async () => {
    const { origin } = await serveFiles({
      ...modelIn("", "1.bin?key=SECRET"),
      "/lacking.json": JSON.stringify({ weight_map: { z: "2.bin?key=SECRET" } }),
      "/broken.json": '{"weight_map":{"z":["2.bin?key=SECRET",]}}',
      "/cut": (response) =>
        response.writeHead(200, { "content-length": 99 }).write("1", () => response.destroy()),
    });
    const at = (path) => `${origin}${path}?key=SECRET#SECRET`;
    await expectRefused("invalid-argument", [at("/none")], `${origin}/none:`, "404");
    await expectRefused("invalid-argument", [await fetch(at("/none"))], `${origin}/none:`, "404");
    await expectRefused("format", [at("/index.json")], "another shard");
    await expectRefused("format", [at("/lacking.json")], "not in 2.bin");
    await expectRefused("format", [at("/broken.json")], "not valid JSON");
    await expectRefused("format", [at("/cut")], "broke off");
    await expectRefused("format", [new Blob([indexWith("2.bin?key=SECRET")])], "1.bin", "by its URL or path");
    await expectRefused("invalid-argument", [at("/1.bin").replace("//", "//me:SECRET@")], `${origin}/1.bin:`);
    const failing = async (url) =>
      Promise.reject(new Error("no luck", { cause: new Error(`at ${url} today`) }));
    await expectRefused(
      "invalid-argument",
      [at("/1.bin"), { fetch: failing }],
      `no luck: at ${origin}/1.bin today`,
    );
  });

  it("a closed port is called that", async () => {
    const { origin, close } = await serveFiles({});
    await close();
    await expectRefused("invalid-argument", [`${origin}/1.bin?key=SECRET`], /refused/i);
  });

  it("nor does the error for wasm that cannot be loaded quote a secret", async () => {
    const { origin } = await serveFiles({});
    const body = async (load, wasm) => {
      const error = await (await load()).WebGpuContext.create({ wasm }).catch((error) => error);
      return `${error.stack} ${error.cause}`;
    };
    const shown = await host.isolated(body, `${origin.replace("//", "//me:SECRET@")}/a.wasm?key=SECRET`);
    expect(shown).to.include(`${origin}/a.wasm`).and.not.include("SECRET");
  });

  it("a mangled index loads the tensors that it now names, or is refused and leaves nothing", async () => {
    const [random, { origin }] = [new Random(13), await serveFiles({})];
    const text = JSON.stringify({ metadata: { total_size: 16 }, ...JSON.parse(indexWith()) });
    let loaded = 0;
    for (let round = 0; round < 400; round++) {
      const files = { ...modelIn(origin), [`${origin}/index.json`]: mangled(text, random) };
      const fetch = async (url) => new Response(files[url], { status: url in files ? 200 : 404 });
      const outcome = await gpu.loadSafetensors(`${origin}/index.json`, { fetch }).catch((error) => error);
      if (outcome instanceof Map) {
        const named = Object.keys(JSON.parse(files[`${origin}/index.json`]).weight_map);
        for (const name of named) await expectValues(outcome.get(name), { a: [1, 2], b: [3], c: [4] }[name]);
        outcome.forEach((tensor) => tensor.dispose());
        loaded += 1;
      } else expectError(outcome, ["format", "invalid-argument"], "cannot load");
      expect(gpu.stats().liveBytes).to.equal(0);
    }
    expect(loaded).to.be.within(10, 200);
  });

  // With all of them waiting at once, the collector's time grows with the square of their number.
  it("however many tensors a file has, few wait for WebGPU's verdict at once", async () => {
    const [count, { device }] = [10_000, gpu];
    const pop = device.popErrorScope.bind(device);
    let [waiting, most] = [0, 0];
    device.popErrorScope = () => {
      most = Math.max(most, ++waiting);
      return pop().finally(() => waiting--);
    };
    const file = fileOf(Object.fromEntries(range(count).map((i) => [`t${i}`, ["U32", [], u32(i)]])));
    const tensors = await gpu.loadSafetensors(file);
    expect(tensors.size).to.equal(count);
    expect(most).to.be.within(1, count);
    for (const i of [0, 5432, count - 1]) expectBytes(await tensors.get(`t${i}`).data(), u32(i));
  });

  describe("on disk", () => {
    let folder;

    beforeEach(async () => {
      folder = await mkdtemp(join(tmpdir(), "sluice é #%20 "));
      afterTest(() => rm(folder, { recursive: true }));
      for (const [path, contents] of Object.entries(modelIn(folder))) await writeFile(path, contents);
    });

    it("an index loads by a path, whole or relative, or by a file: URL", async () => {
      const path = join(folder, "index.json");
      for (const source of [path, relative(".", path), pathToFileURL(path), pathToFileURL(path).href]) {
        await expectModel(source);
      }
    });

    it("a file of many chunks arrives whole, and is closed however the load ends", async () => {
      const [path, bytes] = [join(folder, "large.bin"), pattern(3 * MiB + 1)];
      await writeFile(path, fileOf({ small: ["F32", [], f32(1)], bytes: ["U8", [bytes.length], bytes] }));
      expectBytes(await (await gpu.loadSafetensors(path)).get("bytes").data(), bytes);
      const countOpen = async () => (await readdir("/dev/fd")).length;
      const before = await countOpen();
      for (let round = 0; round < 20; round++) {
        await gpu.loadSafetensors(path, { filter: (name) => name === "small" });
        await gpu.loadSafetensors(join(folder, "1.bin"));
        await rejectsCode("invalid-argument", gpu.loadSafetensors(folder), /directory/);
      }
      expect(await countOpen()).to.be.below(before + 10);
      for (let round = 0; round < 40; round++) {
        const stopper = new AbortController();
        const aborted = gpu.loadSafetensors(path, { signal: stopper.signal });
        stopper.abort("Enough.");
        expect(await aborted.catch((reason) => reason)).to.equal("Enough.");
      }
      // A load rejects without waiting for its file to close.
      for (let turn = 0; turn < 100 && (await countOpen()) >= before + 10; turn++) await setTimeout(20);
      expect(await countOpen()).to.be.below(before + 10);
    });

    it("a missing file or shard is named", async () => {
      await rm(join(folder, "2.bin"));
      await expectRefused("invalid-argument", [join(folder, "none.bin")], "none.bin", /no such file/i);
      await expectRefused("invalid-argument", [join(folder, "index.json")], "2.bin", /no such file/i);
      expect(gpu.stats().liveBytes).to.equal(0);
    });

    it("an index from a server cannot name a file on this machine", async () => {
      const { origin } = await serveFiles(modelIn("", pathToFileURL(join(folder, "2.bin")).href));
      await expectRefused("format", [`${origin}/index.json`], "cannot be found from there");
    });
  });
});
