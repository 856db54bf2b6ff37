// The compiler's and the linker's flags for the wasm that ships. docs/development.md has what they buy.
import { homedir } from "node:os";
import { join } from "node:path";
import { ask, root } from "../process.js";

/** LLVM copies more than pays even when it optimises for size: functions, into error paths too, and stores. */
const FEWER_COPIES = [
  "-inlinehint-threshold=50",
  "-inline-cold-callsite-threshold=0",
  "-max-store-memcpy=1",
  "-max-store-memset=1",
];

/** These passes copy and rearrange code to suit a processor, which the browser's own compiler does again. */
const SKIPPED_PASSES = [
  "-disable-lsr",
  "-disable-machine-licm",
  "-enable-pre=false",
  "-enable-load-pre=false",
  "-disable-machine-cse",
  "-disable-constant-hoisting",
];

export function shippedFlags() {
  // A panic names its source file, and so would name folders of this machine. Later prefixes win.
  const folders = {
    ".": root,
    cargo: process.env.CARGO_HOME ?? join(homedir(), ".cargo"),
    rust: ask("rustc", ["--print", "sysroot"]),
  };
  // An older LLVM lacks some, and refuses them.
  const known = ask("rustc", ["-Cllvm-args=--help-list-hidden"]) ?? "";
  const llvm = [...FEWER_COPIES, ...SKIPPED_PASSES].filter((flag) => known.includes(flag.split("=")[0]));
  return [
    ...Object.entries(folders).map(([name, folder]) => `--remap-path-prefix=${folder}=${name}`),
    ...llvm.flatMap((flag) => [`-Cllvm-args=${flag}`, `-Clink-arg=-mllvm=${flag}`]),
    // Every host with WebGPU has these. A struct is copied 16 bytes at a time, and a last call needs no return.
    "-Ctarget-feature=+simd128,+tail-call",
    // The linker optimises the whole once more, and finds what rustc's own LTO has laid bare.
    "-Clinker-plugin-lto",
    "-Clink-arg=--lto-O2",
    "-Clink-arg=-mllvm=-inline-threshold=-10",
    // The data follows the stack, and an address under 1 MiB is a byte shorter.
    "-Clink-arg=-zstack-size=786432",
  ];
}
