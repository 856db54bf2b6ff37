// Makes the shipped wasm and its glue smaller than a plain `wasm-pack build` leaves them.
import { readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { root, runAside, which } from "../process.js";
import { shrinkGlue } from "./glue.js";
import { nameByLikeness } from "./order.js";

/** The environment in which to run wasm-pack. */
export function shrinkingEnv() {
  return {
    ...process.env,
    RUSTC_WORKSPACE_WRAPPER: join(root, "scripts/shrink/rustc.js"),
    // A folder of its own, or Cargo would take the wasm of a plain build for this one's.
    CARGO_TARGET_DIR: resolve(root, process.env.CARGO_TARGET_DIR ?? "target", "shipped"),
  };
}

/**
 * Rewrites in place what wasm-pack made.
 * @param {string} wasm
 * @param {string} glue
 */
export async function shrinkPackage(wasm, glue) {
  // Where wasm-pack had to download a wasm-opt of its own, the functions keep their order.
  if (which("wasm-opt")) {
    writeFileSync(wasm, nameByLikeness(readFileSync(wasm)));
    const passes = ["--reorder-functions-by-name", "--strip-producers", "--strip-target-features"];
    await runAside("wasm-opt", [wasm, "--output", wasm, "--shrink-level=2", ...passes]);
  }
  await shrinkGlue(wasm, glue);
}
