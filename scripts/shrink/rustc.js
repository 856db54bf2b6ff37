#!/usr/bin/env node
// Stands between Cargo and rustc in the shipped build, and changes how this one crate is compiled.
//
// Cargo silently skips LTO for a crate that is also an rlib, and wasm-pack cannot ask for the cdylib alone.
import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";

/**
 * With opt-level "s" these give the size of "z", which inlines too little to dispatch fast.
 * Measure both the size and the time of a dispatch when changing one.
 */
const LLVM_OPTIONS = [
  "inline-threshold=40",
  "inlinehint-threshold=200",
  "inlinecold-threshold=0",
  "inline-cold-callsite-threshold=0",
  "tail-dup-size=0",
  "unroll-optsize-threshold=0",
  "enable-pre=false",
  "enable-load-pre=false",
  "disable-lsr",
];

const [rustc, ...args] = process.argv.slice(2);
// Cargo also comes this way to ask what rustc can do.
if (args.includes("sluice_gpu") && args.includes("rlib")) {
  args.splice(args.indexOf("rlib") - 1, 2);
  args.push("--cfg=npm_package", "-Clto", `-Clinker=${fileURLToPath(new URL("linker.js", import.meta.url))}`);
  args.push(...LLVM_OPTIONS.map((option) => `-Cllvm-args=-${option}`));
}
// This names file descriptors that Node does not pass on.
delete process.env.CARGO_MAKEFLAGS;
const { status, error } = spawnSync(rustc, args, { stdio: "inherit" });
if (error) throw error;
process.exitCode = status ?? 1;
