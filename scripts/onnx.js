// Builds the wasm of `sluice-gpu/onnx`. It has no glue, so Cargo and wasm-opt are all that it needs.
import * as fs from "node:fs";
import { join } from "node:path";
import { runAside, which } from "./process.js";
import { WASM_TARGET } from "./setup/rust.js";
import { orderFunctions } from "./shrink/order.js";

const WASM_OPT = [
  "-Oz",
  "--one-caller-inline-max-function-size=15",
  "--low-memory-unused",
  "--strip-debug",
  "--strip-producers",
];

/**
 * @param {string} folder
 * @param {NodeJS.ProcessEnv & { CARGO_TARGET_DIR: string }} env
 * @param {boolean} quick
 */
export async function compileOnnx(folder, env, quick) {
  await runAside("cargo", ["build", "--release", "--package=sluice-onnx", `--target=${WASM_TARGET}`], {
    env,
  });
  const [built, wasm] = [
    join(env.CARGO_TARGET_DIR, WASM_TARGET, "release/sluice_onnx.wasm"),
    join(folder, "onnx.wasm"),
  ];
  fs.mkdirSync(folder);
  // Set-up lets wasm-opt be missing, and the wasm is then only larger.
  if (quick || !which("wasm-opt")) return fs.copyFileSync(built, wasm);
  await runAside("wasm-opt", [...WASM_OPT, built, "-o", wasm]);
  await orderFunctions(wasm);
}
