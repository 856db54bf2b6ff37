// The suite's entry point in Node, on Dawn.

import { execFile } from "node:child_process";
import { parseArgs, promisify } from "node:util";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import Mocha from "mocha";
import { create, globals } from "webgpu";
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

export async function main(load, bundledGrep) {
  const { values } = parseArgs({ options: { grep: { type: "string" } } });
  setFlagsFromString("--expose-gc");
  // Dawn's classes are kept off `globalThis`: the package must work without them.
  Object.assign(host, {
    name: "node",
    gpu: create([]),
    classes: globals,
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
