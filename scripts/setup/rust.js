// Puts Rust with its wasm target, wasm-pack, wasm-opt and wasm-bindgen on PATH, installing what is missing.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { ask, root, runAside, ScriptError, which } from "../process.js";
import { addToPath, cache, condaBin, installFromConda, tryToRun } from "./cache.js";

export const WASM_TARGET = "wasm32-unknown-unknown";

// conda-forge's compiler and its wasm library must be of one version.
const CONDA_RUST = "1.96.0";
// Behind some firewalls rustup's download hangs rather than fails.
const RUSTUP_LIMIT = { timeout: 120_000, killSignal: /** @type {const} */ ("SIGKILL") };

/** @param {{ linters?: boolean }} [needs] */
export async function setUpRust({ linters = false } = {}) {
  // Last, because this folder may hold a second Rust, which must not shadow a working one.
  addToPath(condaBin, "last");
  await setUpCompiler(linters);
  await setUpWasmPack();
  await setUpWasmBindgen();
}

/** @param {boolean} linters */
async function setUpCompiler(linters) {
  const oldest = versionIn("Cargo.toml", /^rust-version = "(.+)"/m);
  const works = () => compilesToWasm(oldest) && (!linters || hasLinters());
  if (works()) return;

  // A cached Rust means that rustup has failed here before: do not wait for it again.
  if (which("rustup") && !existsSync(join(condaBin, "rustc"))) {
    await tryToRun("rustup", ["target", "add", WASM_TARGET], RUSTUP_LIMIT);
    if (linters) await tryToRun("rustup", ["component", "add", "clippy", "rustfmt"], RUSTUP_LIMIT);
    if (works()) return;
  }

  addToPath(condaBin, "first");
  if (works()) return;
  await installFromConda([`rust=${CONDA_RUST}`, `rust-std-${WASM_TARGET}=${CONDA_RUST}`]);
  if (works()) return;
  throw new ScriptError(
    `Sluice needs Rust ${oldest} or later with the ${WASM_TARGET} target. Install rustup, then run:\n` +
      `  rustup update stable && rustup target add ${WASM_TARGET} && rustup component add clippy rustfmt\n` +
      "Or put micromamba on PATH and try again, and Rust will come from conda-forge.",
  );
}

/** @param {string} oldest */
function compilesToWasm(oldest) {
  const version = ask("rustc", ["--version"])?.split(" ")[1];
  if (!version || version.localeCompare(oldest, "en", { numeric: true }) < 0) return false;
  const library = ask("rustc", ["--print", "target-libdir", "--target", WASM_TARGET]);
  return library !== undefined && existsSync(library);
}

function hasLinters() {
  return ["clippy", "fmt"].every((tool) => ask("cargo", [tool, "--version"]));
}

async function setUpWasmPack() {
  const home = join(cache, "wasm-pack");
  addToPath(join(home, "bin"), "last");
  const missing = [...(which("wasm-pack") ? [] : ["wasm-pack"]), ...(which("wasm-opt") ? [] : ["binaryen"])];
  if (missing.length > 0) await installFromConda(missing);
  // With no conda client wasm-opt may still be missing; wasm-pack then downloads its own.
  if (!which("wasm-pack")) await runAside("cargo", ["install", "wasm-pack", "--debug", "--root", home]);
}

async function setUpWasmBindgen() {
  // The tool refuses a module that was built with any other version of the crate.
  const version = versionIn("Cargo.lock", /^name = "wasm-bindgen"\r?\nversion = "(.+)"/m);
  const works = () => ask("wasm-bindgen", ["--version"])?.split(" ")[1] === version;
  if (works()) return;
  const home = join(cache, "bindgen");
  addToPath(join(home, "bin"), "first");
  if (works()) return;
  // An unoptimised build installs several times sooner, and handles our module in seconds.
  await runAside("cargo", ["install", "wasm-bindgen-cli", "--version", version, "--debug", "--root", home]);
}

/**
 * @param {string} file
 * @param {RegExp} pattern
 */
function versionIn(file, pattern) {
  const version = pattern.exec(readFileSync(join(root, file), "utf8"))?.[1];
  if (!version) throw new ScriptError(`${file} has no line that matches ${String(pattern)}.`);
  return version;
}
