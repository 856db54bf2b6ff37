// `npm run bench:pack`: makes build/pack/, which runs the benchmark and the tests on a GPU host with no Node.
// `-- --against FOLDER` adds the build of the package in that folder, as other/. `--chromium` adds Chromium in place of
// Pyodide, `--demo` the demo too, and `--llama` llama.cpp. What does not fit in `--megabytes N` goes in build/pack-1/ and so on.
import { createHash } from "node:crypto";
import * as fs from "node:fs";
import { basename, join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { bundleForNode } from "./bench-bundle.js";
import { buildFolder, filesAt } from "./outputs.js";
import { packChromium } from "./pack/chromium.js";
import { compressed, tarred } from "./pack/compress.js";
import { packLlama } from "./pack/llama.js";
import { buildPackage } from "./package.js";
import { main, npmBin, root, run, ScriptError } from "./process.js";
import { PYODIDE_FILES, pyodideFolder, setUpNumpy, setUpPip } from "./setup/pyodide.js";
import { setUpSystem } from "./setup/system.js";

const PACKAGE = ["package.json", "dist", "pkg"];

const pack = join(buildFolder, "pack");
const app = join(pack, "app");

/**
 * @param {string} source
 * @param {string} name
 */
async function addCompressed(source, name, isProgram = false) {
  fs.copyFileSync(await compressed(source, { name: basename(name), isProgram }), join(pack, `${name}.xz`));
}

/** @param {string} folder under build/ */
const bytesIn = (folder) =>
  filesAt(`build/${folder}`).reduce((sum, file) => sum + fs.statSync(join(root, file)).size, 0);

/**
 * @param {string} name
 * @param {string} from
 * @param {string[]} paths
 */
function addModule(name, from, paths) {
  for (const path of paths) {
    fs.cpSync(join(from, path), join(app, "node_modules", name, path), { recursive: true });
  }
}

/** run.sh unpacks in place what is compressed under app/. */
async function addPyodide() {
  const large = PYODIDE_FILES.filter((file) => file.includes(".asm."));
  const small = PYODIDE_FILES.filter((file) => !large.includes(file));
  addModule("pyodide", pyodideFolder, ["package.json", ...small]);
  addModule("ws", join(root, "node_modules/ws"), ["."]);
  for (const file of large)
    await addCompressed(join(pyodideFolder, file), `app/node_modules/pyodide/${file}`);

  const numpy = await setUpNumpy();
  const slim = join(buildFolder, basename(numpy));
  await run(await setUpPip(), ["scripts/slim_wheel.py", numpy, slim]);
  await addCompressed(slim, `app/bench/${basename(numpy)}`);
  fs.rmSync(slim);
}

/**
 * Cuts Chromium into pieces. Each that does not fit in the pack gets a part of its own. Gives those parts.
 * @param {number} limit in bytes
 */
async function addChromium(limit) {
  await run("node", ["tests/js/run.js", "bundle", join(app, "tests/chromium.mjs"), "--browser"]);
  addModule("playwright-core", join(root, "node_modules/playwright-core"), ["."]);
  addModule("@wllama/wllama", join(root, "node_modules/@wllama/wllama"), ["esm/wasm/wllama.wasm"]);
  // Its viewers of traces and reports.
  fs.rmSync(join(app, "node_modules/playwright-core/lib/vite"), { recursive: true });
  if (demo) await run(npmBin("webpack"), ["--mode", "production", "--output-path", join(app, "www")]);
  await run("xz", ["-2", "--threads=0", await tarred(app)]);

  // The script, and the list of pieces.
  const room = limit - 10_000;
  const [pieces, parts] = /** @type {string[][]} */ ([[], []]);
  const files = await packChromium(join(pack, "chromium"));
  if (llama) Object.assign(files, { llama: await packLlama(join(pack, "llama")) });
  for (const [kind, file] of Object.entries(files)) {
    const bytes = fs.readFileSync(file);
    for (let at = 0; at < bytes.length; at += room) {
      const piece = bytes.subarray(at, at + room);
      const part = bytesIn("pack") + piece.length < room ? "pack" : `pack-${parts.length + 1}`;
      // So that a piece staged from another pack is not taken for it.
      const name = `chromium-${kind}-${createHash("sha256").update(piece).digest("hex").slice(0, 16)}`;
      fs.cpSync(join(root, "bench/run.sh"), join(buildFolder, part, "run.sh"));
      fs.writeFileSync(join(buildFolder, part, name), piece);
      pieces.push(name);
      if (part !== "pack") parts.push(part);
    }
  }
  fs.writeFileSync(join(pack, "pieces"), `${pieces.join("\n")}\n`);
  return parts;
}

const { against, chromium, demo, llama, megabytes } = parseArgs({
  options: {
    against: { type: "string" },
    chromium: { type: "boolean" },
    llama: { type: "boolean" },
    demo: { type: "boolean" },
    megabytes: { type: "string", default: "58" },
  },
}).values;
const other = against && resolve(process.env.INIT_CWD ?? "", against);

await main(async () => {
  if (other && !PACKAGE.every((name) => fs.existsSync(join(other, name))))
    throw new ScriptError(`${other} is not a build of the package, with ${PACKAGE.join(", ")}.`);
  if (process.platform !== "linux")
    throw new ScriptError("The pack carries this machine's Node: make it on Linux.");
  if (llama && !chromium) throw new ScriptError("--llama goes with --chromium.");
  const limit = Number(megabytes) * 1e6;
  if (!(limit >= 1e6)) throw new ScriptError(`"${megabytes}" is not a number of megabytes.`);
  await buildPackage();
  await setUpSystem(["xz-utils"]);
  for (const name of fs.readdirSync(buildFolder))
    if (/^pack(-\d+)?$/.test(name)) fs.rmSync(join(buildFolder, name), { recursive: true });

  await bundleForNode(join(app, "bench"), { withPage: chromium || demo });
  await run("node", ["tests/js/run.js", "bundle", join(app, "tests/node.mjs")]);
  fs.writeFileSync(join(app, "package.json"), '{ "type": "module" }\n');
  fs.copyFileSync(join(root, "bench/run.sh"), join(pack, "run.sh"));

  const webgpu = join(root, "node_modules/webgpu");
  const dawn = `dist/linux-${process.arch}`;
  addModule("sluice-gpu", root, PACKAGE);
  if (other)
    for (const name of PACKAGE) fs.cpSync(join(other, name), join(pack, "other", name), { recursive: true });
  addModule("webgpu", webgpu, ["package.json", "index.js"]);
  // run.sh unpacks Dawn into this folder, and a file keeps it from being dropped on the way as an empty one.
  fs.mkdirSync(join(app, "node_modules/webgpu", dawn), { recursive: true });
  fs.writeFileSync(join(app, "node_modules/webgpu", dawn, "dawn.node"), "");
  await addCompressed(join(webgpu, dawn, "dawn.node"), "dawn.node");
  const ort = join(root, "node_modules/onnxruntime-web");
  addModule("onnxruntime-web", ort, ["package.json", "dist/ort.webgpu.bundle.min.mjs"]);
  await addCompressed(join(ort, "dist/ort-wasm-simd-threaded.asyncify.wasm"), "ort.wasm");
  await addCompressed(process.execPath, "node", true);
  const parts = chromium || demo ? await addChromium(limit) : await addPyodide().then(() => []);

  const size = (/** @type {string} */ part) => `build/${part} is ${(bytesIn(part) / 1e6).toFixed(1)} MB.`;
  if (bytesIn("pack") > limit)
    throw new ScriptError(`${size("pack")} The limit is --megabytes ${megabytes}.`);
  for (const part of parts) console.log(`${size(part)} On the host, first run there: sh run.sh stage`);
  console.log(
    `${size("pack")} On the host, run there: sh run.sh bench|test${demo ? "|demo" : ""} [argument...]`,
  );
});
