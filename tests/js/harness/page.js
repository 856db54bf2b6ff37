// The suite's entry point in a browser page.

import "mocha/mocha.js";
import { host } from "../support/host.js";
import { runSuite } from "./suite.js";

function isolated(body, argument) {
  const source = `
    const load = () => import(${JSON.stringify(host.packageUrl)});
    (${body})(load, ${JSON.stringify(argument)}).then(
      (result) => postMessage({ result }),
      (error) => postMessage({ failure: error.stack }),
    );`;
  const url = URL.createObjectURL(new Blob([source], { type: "text/javascript" }));
  const worker = new Worker(url, { type: "module" });
  return new Promise((resolve, reject) => {
    worker.onmessage = ({ data }) =>
      "result" in data ? resolve(data.result) : reject(new Error(data.failure));
    worker.onerror = ({ message }) => reject(new Error(message));
  }).finally(() => worker.terminate());
}

export async function main(load, { grep, env }) {
  Object.assign(host, {
    gpu: navigator.gpu,
    classes: globalThis,
    env,
    gc: globalThis.gc,
    packageUrl: new URL("/package.js", location.href).href,
    isolated,
  });
  addEventListener("unhandledrejection", ({ reason }) => host.stray("unhandled rejection", reason));
  let printed;
  const print = (line) => (printed = globalThis.printLine(line));
  const passed = await runSuite({ Mocha: globalThis.Mocha, load, grep, print });
  await printed;
  return passed;
}
