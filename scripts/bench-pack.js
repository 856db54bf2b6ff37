// `npm run bench:pack`: makes build/pack/, which runs the benchmark and the tests on a GPU host with no Node.
// `-- --against FOLDER` adds the build of the package in that folder, as other/.
import { createHash } from "node:crypto";
import * as fs from "node:fs";
import { basename, join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { bundleForNode } from "./bench-bundle.js";
import { buildFolder, buildPackage, filesAt } from "./package.js";
import { main, root, run, ScriptError } from "./process.js";
import { cache } from "./setup/cache.js";
import { PYODIDE_FILES, pyodideFolder, setUpNumpy, setUpPip } from "./setup/pyodide.js";
import { setUpSystem } from "./setup/system.js";

const LIMIT_MB = 55;
const PACKAGE = ["package.json", "dist", "pkg"];

const pack = join(buildFolder, "pack");
const app = join(pack, "app");

/**
 * Compressing Node takes most of a minute, so the result is kept under the hash of its source.
 * @param {string} source
 * @param {string} name
 */
async function addCompressed(source, name) {
  const hash = createHash("sha256").update(fs.readFileSync(source)).digest("hex").slice(0, 16);
  const plain = join(cache, "pack", `${basename(name)}-${hash}`);
  if (!fs.existsSync(`${plain}.xz`)) {
    const draft = `${plain}.${process.pid}`;
    fs.cpSync(source, draft, { dereference: true });
    await run("xz", ["-3", "--threads=0", draft]);
    fs.renameSync(`${draft}.xz`, `${plain}.xz`);
  }
  fs.copyFileSync(`${plain}.xz`, join(pack, `${name}.xz`));
}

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

const { against } = parseArgs({ options: { against: { type: "string" } } }).values;
const other = against && resolve(process.env.INIT_CWD ?? "", against);

await main(async () => {
  if (other && !PACKAGE.every((name) => fs.existsSync(join(other, name))))
    throw new ScriptError(`${other} is not a build of the package, with ${PACKAGE.join(", ")}.`);
  if (process.platform !== "linux")
    throw new ScriptError("The pack carries this machine's Node: make it on Linux.");
  await buildPackage();
  await setUpSystem(["xz-utils"]);
  fs.rmSync(pack, { recursive: true, force: true });

  await bundleForNode(join(app, "bench"));
  await run("node", ["tests/js/run.js", "bundle", join(app, "tests.mjs")]);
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
  await addPyodide();
  await addCompressed(process.execPath, "node");

  const megabytes =
    filesAt("build/pack").reduce((sum, file) => sum + fs.statSync(join(root, file)).size, 0) / 1e6;
  if (megabytes >= LIMIT_MB) throw new ScriptError(`The pack is ${megabytes} MB; the limit is ${LIMIT_MB}.`);
  console.log(
    `build/pack is ${megabytes.toFixed(1)} MB. On the host, run: sh run.sh bench|test [argument...]`,
  );
});
