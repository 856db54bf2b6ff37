// The suite's entry point in a browser page.

import "mocha/mocha.js";
import { host } from "../support/host.js";
import { runSuite } from "./suite.js";

function isolated(body, argument) {
  const source = `
    const load = () => import(${JSON.stringify(host.packageUrl)});
    (${body})(load, ${JSON.stringify(argument)}).then(
      (result) => postMessage({ result }),
      (error) => postMessage({ failure: error + error.stack }),
    );`;
  const url = URL.createObjectURL(new Blob([source], { type: "text/javascript" }));
  const worker = new Worker(url, { type: "module" });
  return new Promise((resolve, reject) => {
    worker.onmessage = ({ data }) =>
      "result" in data ? resolve(data.result) : reject(new Error(data.failure));
    worker.onerror = ({ message }) => reject(new Error(message));
  }).finally(() => worker.terminate());
}

/** Sends messages to the harness's server, in order. */
function reporter() {
  // Tests shadow `fetch`.
  const { fetch } = globalThis;
  let sent = Promise.resolve();
  return (message) => {
    sent = sent.then(() => fetch("/report", { method: "POST", body: JSON.stringify(message) }));
  };
}

export async function main(load, { name, grep, env }) {
  Object.assign(host, {
    name,
    gpu: navigator.gpu,
    classes: globalThis,
    env,
    gc: globalThis.gc ?? (() => globalThis.TestUtils.gc()),
    packageUrl: new URL("/package.js", location.href).href,
    isolated,
  });
  addEventListener("unhandledrejection", ({ reason }) => host.stray("unhandled rejection", reason));
  const report = reporter();
  const print = (line) => report({ line });
  try {
    report({ passed: await runSuite({ Mocha: globalThis.Mocha, load, grep, print }) });
  } catch (error) {
    print(`The suite could not run: ${error}\n${error.stack}`);
    report({ passed: false });
  }
}
