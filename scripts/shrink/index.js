// Makes what wasm-pack wrote compress better, by the order of functions and by names. No code changes.
import { readFileSync, writeFileSync } from "node:fs";
import { runAside, which } from "../process.js";
import { shortenNames } from "./names.js";
import { nameByLikeness } from "./order.js";

/**
 * Rewrites both files in place.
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
  const short = await shortenNames(readFileSync(wasm), readFileSync(glue, "utf8"));
  writeFileSync(wasm, short.wasm);
  writeFileSync(glue, short.glue);
}
