#!/usr/bin/env node
// The linker of the shipped build: rust-lld, after panics have been turned into bare traps.
//
// A panic on this target prints nothing and traps, yet stable Rust links all that would build its message.
// Cutting the calls before the link lets the linker drop that code, and its data and vtables too.
// This can go when `panic = "immediate-abort"` is stable.
import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { straightRuns, WasmObject } from "./object.js";

/** Functions that always end in a panic, as both of Rust's manglings spell them. */
const PANICS = [
  /4core9panicking/,
  /3std9panicking.*(begin_panic|rust_panic|panic_with_hook)/,
  /4core6(option|result)13(unwrap|expect)_failed/,
  /4core4cell\d+panic_already/,
  /4core4cell4lazy14panic_poisoned/,
  /4core5slice5index\d+slice_\w+_fail/,
  /4core5slice.*len_mismatch_fail/,
  /4core3str\d+slice_error_fail/,
  /3std6thread5local18panic_access_error/,
  /5alloc5alloc18handle_alloc_error/,
  /5alloc7raw_vec(17capacity_overflow|12handle_error)/,
];

/** What wgpu calls only for a device's required features. src/runtime/device/facade.rs asks it for none. */
const NEVER_CALLED = [/10wgpu_types8features.*8Features6as_str/];

const UNREACHABLE = 0x00;
const I32_CONST = 0x41;
/** Zero, as wide as an address that awaits relocation. */
const PADDED_ZERO = [0x80, 0x80, 0x80, 0x80, 0x00];

/**
 * Overwrites each call that can only trap with a trap, and with it the code that prepares its arguments.
 * @param {WasmObject} object
 */
function trapAtOnce({ code, symbols }) {
  const patterns = [...PANICS, ...NEVER_CALLED];
  const doomed = symbols.map(({ name }) => patterns.some((pattern) => pattern.test(name)));
  const references = new Map(code.relocations.map((relocation) => [relocation.offset, relocation]));
  for (const { start, call, end } of straightRuns(code.bytes)) {
    const callee = references.get(call + 1);
    if (!callee || !doomed[callee.symbol]) continue;
    code.bytes.fill(UNREACHABLE, start, end);
    for (let offset = start; offset < end; offset++) references.delete(offset);
  }
  code.relocations = [...references.values()];
}

/**
 * Drops each `Location`, which only a panic would read, and so the paths of the machine that builds.
 * @param {WasmObject} object
 */
function dropLocations({ code, data, symbols }) {
  const isPath = symbols.map(({ at, size }) => {
    return at !== undefined && /^[^\n]+\.rs\0$/.test(data.bytes.toString("latin1", at, at + size));
  });
  const locations = new Set(data.relocations.filter(({ symbol }) => isPath[symbol]).map((to) => to.offset));
  data.relocations = data.relocations.filter(({ symbol }) => !isPath[symbol]);
  code.relocations = code.relocations.filter(({ offset, symbol }) => {
    if (!locations.has(symbols[symbol]?.at ?? -1) || code.bytes[offset - 1] !== I32_CONST) return true;
    code.bytes.set(PADDED_ZERO, offset);
    return false;
  });
}

const args = process.argv.slice(2);
// With LTO, the crate and all that it uses are in one object file.
for (const file of args.filter((argument) => argument.endsWith(".rcgu.o"))) {
  const object = new WasmObject(readFileSync(file));
  trapAtOnce(object);
  dropLocations(object);
  writeFileSync(file, object.toBytes());
}
const { status, error } = spawnSync("rust-lld", args, { stdio: "inherit" });
if (error) throw error;
process.exitCode = status ?? 1;
