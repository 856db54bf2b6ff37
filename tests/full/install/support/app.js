// Scratch apps outside the checkout, which get the package and their tools from `npm install`.
import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { promisify, stripVTControlCharacters } from "node:util";
import { gzipSync } from "node:zlib";
import { buildSync } from "esbuild";
import { pack } from "../../../demo/support/tarball.js";
import { scriptedModel } from "../../../js/llm/support/models.js";
import { byteIds } from "../../../js/llm/support/vocabularies.js";
import { FLOAT, model, node } from "../../../js/onnx/files.js";

/** What app/compute.ts must give: [1 … 6] × 3, and that as a 2×3 matrix times [[1, -2], [0.5, 4], [7, 0]]. */
export const COMPUTED = {
  tripled: [3, 6, 9, 12, 15, 18],
  product: [3 + 3 + 63, -6 + 24, 12 + 7.5 + 126, -24 + 60],
  refusal: "invalid-argument",
};

/** What app/models.js must give. */
export const INFERRED = { text: "Oui ☕", onnx: [[0, 2]], ort: [0, 2] };

/** The app's TypeScript that also runs. */
export const MODULES = ["compute", "llm", "onnx", "ort"];

const RELU = model({ nodes: [node("Relu", "x", "y")], inputs: { x: [FLOAT, [1, 2]] } });

export function expectLoadError({ name, message }, place) {
  assert.equal(name, "SluiceError");
  assert.ok(message.includes(`from ${place}:`), message);
  assert.match(message, /pkg\/sluice_bg\.wasm there, or give .* the `wasm` option/);
}

let scratch, packed;

/** An empty folder that lasts as long as this process. */
export function scratchFolder() {
  if (!scratch) {
    scratch = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "sluice-install-")));
    process.once("exit", () => fs.rmSync(scratch, { recursive: true, force: true }));
  }
  return fs.mkdtempSync(join(scratch, "app-"));
}

export function tarball() {
  return (packed ??= pack(scratchFolder()).path);
}

/** A folder with the files of ../app, and no configuration. */
export class App {
  folder = scratchFolder();

  /** `packages` are what `npm install` takes. */
  static async with(packages, { from = tarball(), env } = {}) {
    const app = new App();
    fs.cpSync(new URL("../app", import.meta.url), app.folder, { recursive: true });
    buildSync({ entryPoints: MODULES.map((name) => app.path(`${name}.ts`)), outdir: app.folder });
    const files = { gguf: scriptedModel(byteIds(`${INFERRED.text}!`)).gguf(), onnx: RELU };
    // Gzipped, or bundlers would warn of a large script.
    const declare = ([name, bytes]) => `export const ${name} = "${gzipSync(bytes).toString("base64")}";`;
    app.write("files.js", Object.entries(files).map(declare).join("\n"));
    app.write("package.json", '{ "private": true, "type": "module" }');
    await app.run("npm", ["install", "--prefer-offline", "--no-audit", from, ...packages], env);
    return app;
  }

  path(name) {
    return join(this.folder, name);
  }

  read(name) {
    return fs.readFileSync(this.path(name), "utf8");
  }

  write(name, text) {
    fs.writeFileSync(this.path(name), text);
  }

  /** `npm run` puts the checkout's tools on PATH, where a user would not have them. */
  #options(more) {
    const folders = process.env.PATH.split(delimiter).filter((folder) => !folder.includes("node_modules"));
    const PATH = [this.path("node_modules/.bin"), ...folders].join(delimiter);
    return { cwd: this.folder, env: { ...process.env, PATH, NO_COLOR: "1", ...more } };
  }

  /** Resolves to `{ stdout, stderr }`, and rejects with both unless the program succeeds. */
  async run(command, args, env) {
    return promisify(execFile)(command, args, { ...this.#options(env), maxBuffer: 2 ** 26 }).catch(
      (error) => {
        throw new Error(`${error.message}\n${error.stdout}`);
      },
    );
  }

  /** The JSON that a program prints. */
  async ask(command, args, env) {
    return JSON.parse((await this.run(command, args, env)).stdout);
  }

  /** Runs a server for the length of `use(url)`, and resolves to what it wrote to stderr. */
  async serve(command, args, use, env) {
    const server = spawn(command, args, { ...this.#options(env), stdio: ["ignore", "pipe", "pipe"] });
    const closed = once(server, "close");
    let [stdout, stderr] = ["", ""];
    server.stderr.on("data", (text) => (stderr += text));
    const listening = new Promise((resolve, reject) => {
      server.stdout.on("data", (text) => {
        const url = /(http:\/\/127\.0\.0\.1:\d+)\D/.exec(stripVTControlCharacters((stdout += text)))?.[1];
        if (url) resolve(url);
      });
      closed.then(() => reject(new Error(`${command} ended early:\n${stdout}${stderr}`)), reject);
    });
    try {
      await use(await listening);
    } finally {
      server.kill();
      await closed;
    }
    return stderr;
  }
}
