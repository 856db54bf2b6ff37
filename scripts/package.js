// Builds the npm package: Rust into pkg/, then TypeScript into dist/, each only when its inputs have changed.
import * as fs from "node:fs";
import { basename, join, resolve } from "node:path";
import { sealClasses } from "./api/seal.js";
import { addLibraries } from "./libraries.js";
import { compileOnnx } from "./onnx.js";
import { buildFolder, digest, filesAt, isCurrent, rebuild } from "./outputs.js";
import { ask, npmBin, root, runAside } from "./process.js";
import { setUpNpm } from "./setup/npm.js";
import { setUpRust } from "./setup/rust.js";
import { shortenNames } from "./shrink/names.js";
import { shippedFlags } from "./shrink/flags.js";
import { orderFunctions } from "./shrink/order.js";

/** @param {{ quick?: boolean }} [options] `quick` gives a larger and slower wasm, sooner. */
export async function buildPackage({ quick = false } = {}) {
  await setUpNpm();
  fs.mkdirSync(buildFolder, { recursive: true });
  const { lock } = await import("proper-lockfile");
  const unlock = await lock(join(buildFolder, "package"), {
    realpath: false,
    stale: 60_000,
    retries: { retries: 3600, factor: 1, minTimeout: 500 },
  });
  try {
    await setUpRust();
    await buildWasm(quick);
    await buildOnnx(quick);
    await buildTypeScript();
  } finally {
    await unlock();
  }
}

/** @param {boolean} quick */
async function buildWasm(quick) {
  const sources = ["Cargo.toml", "Cargo.lock", "src", "crates", "scripts/package.js", "scripts/shrink"];
  const inputs = `${ask("rustc", ["--version"])} ${digest(sources.flatMap(filesAt).filter((file) => !file.startsWith("crates/onnx/")))}`;
  // An optimised build serves a request for a quick one too.
  if (isCurrent("pkg", inputs)) return;
  await rebuild("pkg", quick ? `${inputs} quick` : inputs, async (folder) => {
    const args = [
      "build",
      "crates/npm",
      "--target=web",
      "--no-pack",
      "--out-name=sluice",
      "--out-dir",
      folder,
    ];
    const forCargo = ["--", "--features=bare"];
    if (quick) {
      await runAside("wasm-pack", [...args, "--no-opt", ...forCargo], { env: quickEnv() });
    } else {
      await runAside("wasm-pack", [...args, ...forCargo], { env: shippedEnv() });
      await orderFunctions(join(folder, "sluice_bg.wasm"));
      await shortenNames(join(folder, "sluice_bg.wasm"), join(folder, "sluice.js"));
    }
    // Only the glue touches the wasm's own exports.
    fs.rmSync(join(folder, "sluice_bg.wasm.d.ts"));
    // wasm-pack ignores the whole folder, and npm would obey and leave it out of the tarball.
    fs.rmSync(join(folder, ".gitignore"), { force: true });
  });
}

/** @param {boolean} quick */
async function buildOnnx(quick) {
  const sources = [
    "Cargo.toml",
    "Cargo.lock",
    "crates/onnx",
    "scripts/package.js",
    "scripts/onnx.js",
    "scripts/shrink",
  ];
  const inputs = `${ask("rustc", ["--version"])} ${digest(sources)}`;
  if (isCurrent("build/onnx", inputs)) return;
  await rebuild("build/onnx", quick ? `${inputs} quick` : inputs, (folder) =>
    compileOnnx(folder, quick ? quickEnv() : shippedEnv(), quick),
  );
}

function shippedEnv() {
  return {
    ...process.env,
    CARGO_ENCODED_RUSTFLAGS: shippedFlags().join("\x1f"),
    CARGO_TARGET_DIR: targetFolder("shipped"),
  };
}

function quickEnv() {
  return {
    ...process.env,
    CARGO_PROFILE_RELEASE_LTO: "off",
    CARGO_PROFILE_RELEASE_CODEGEN_UNITS: "16",
    CARGO_PROFILE_RELEASE_INCREMENTAL: "true",
    CARGO_TARGET_DIR: targetFolder("quick"),
  };
}

/**
 * Each kind of build has a folder of its own, or it would throw away the others' dependencies.
 * @param {string} kind
 */
export function targetFolder(kind) {
  return resolve(root, process.env.CARGO_TARGET_DIR ?? "target", kind);
}

async function buildTypeScript() {
  const inputs = digest([
    "js",
    ...pythonFiles(),
    "pkg/sluice.d.ts",
    "build/onnx",
    "package-lock.json",
    "scripts/api/seal.js",
    "scripts/libraries.js",
    "tsconfig.json",
    "tsconfig.build.json",
  ]);
  await rebuild("dist", inputs, async (folder) => {
    await runAside(npmBin("tsc"), ["--project", "tsconfig.build.json", "--outDir", folder]);
    sealClasses(folder);
    for (const entry of [".", "llm", "onnx", "ort", "python", "tvm"]) addTypeReferences(join(folder, entry));
    await addLibraries(folder);
    addPythonSources(folder);
    fs.cpSync(join(buildFolder, "onnx"), join(folder, "onnx"), { recursive: true });
  });
}

function pythonFiles() {
  return filesAt("python/sluice_gpu").filter((file) => file.endsWith(".py"));
}

/**
 * As a script, the Python module goes wherever a bundler takes `sluice-gpu/python`, and needs no fetch.
 * @param {string} folder
 */
function addPythonSources(folder) {
  const files = pythonFiles().map((file) => [basename(file), fs.readFileSync(join(root, file), "utf8")]);
  const text = `export const sources = ${JSON.stringify(Object.fromEntries(files), null, 2)};\n`;
  fs.writeFileSync(join(folder, "python/sources.js"), text);
}

/**
 * Lets the types compile under any consumer's settings. TypeScript 6 declares WebGPU itself, and clashes with
 * `@webgpu/types`, so package.json sends only earlier versions through the file that brings those in.
 * @param {string} folder
 */
function addTypeReferences(folder) {
  const index = join(folder, "index.d.ts");
  const libraries = '/// <reference lib="dom" />\n/// <reference lib="esnext.disposable" />\n';
  fs.writeFileSync(index, libraries + fs.readFileSync(index, "utf8"));
  fs.writeFileSync(
    join(folder, "index.ts5.d.ts"),
    '/// <reference types="@webgpu/types" />\nexport * from "./index.js";\n',
  );
}
