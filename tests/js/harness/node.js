// The suite's entry point in Node, on Dawn, and in Deno.

import { execFile } from "node:child_process";
import { parseArgs, promisify } from "node:util";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import Mocha from "mocha";
import { ALL_FEATURES } from "../../../bench/harness/dawn.ts";
import { host } from "../support/host.js";
import { runSuite } from "./suite.js";

const RESULT = "result:";

async function isolated(body, argument) {
  const source = `
    const load = () => import(${JSON.stringify(host.packageUrl)});
    const result = await (${body})(load, ${JSON.stringify(argument)});
    process.stdout.write("${RESULT}" + JSON.stringify(result), () => process.exit(0));`;
  const args = ["--expose-gc", "--input-type=module", "--eval", source];
  const { stdout } = await promisify(execFile)(process.execPath, args);
  return JSON.parse(stdout.slice(stdout.lastIndexOf(RESULT) + RESULT.length));
}

async function openWebGpu() {
  if (globalThis.Deno) return { name: "deno", gpu: navigator.gpu, classes: globalThis };
  // Dawn's classes are kept off `globalThis`: the package must work without them.
  const { create, globals } = await import("webgpu");
  return { name: "node", gpu: create(process.env.SLUICE_ADAPTER ? [ALL_FEATURES] : []), classes: globals };
}

export async function main(load, bundledGrep) {
  const { values } = parseArgs({ options: { grep: { type: "string" } } });
  setFlagsFromString("--expose-gc");
  Object.assign(host, await openWebGpu(), {
    env: process.env,
    gc: globalThis.gc ?? runInNewContext("gc"),
    packageUrl: import.meta.resolve("sluice-gpu"),
    isolated,
  });
  process.on("unhandledRejection", (reason) => host.stray("unhandled rejection", reason));
  const passed = await runSuite({ Mocha, load, grep: values.grep ?? bundledGrep, print: console.log });
  // Dawn keeps the event loop alive.
  process.stdout.write("", () => process.exit(passed ? 0 : 1));
}
