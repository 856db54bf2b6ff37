// Runs the tests under Mocha in any host, and fails the run for errors that no test caught.

import { describeAdapter } from "../../../bench/harness/adapter.ts";
import { cleanUp } from "../support/cleanup.js";
import { host } from "../support/host.js";
import { turn } from "../support/promises.js";

// Only there to turn a hang into a failure.
const TIMEOUT_MS = 60_000;

/** Reports the uncaptured errors of every device, whoever requests it. Returns a drain for them. */
function watchDevices() {
  const devices = [];
  const { prototype } = host.classes.GPUAdapter;
  const { requestDevice } = prototype;
  prototype.requestDevice = async function (...args) {
    const device = await requestDevice.apply(this, args);
    device.addEventListener("uncapturederror", ({ error }) => {
      if (!host.expectedErrors.has(device)) host.stray("uncaptured WebGPU error", error);
    });
    devices.push(device);
    return device;
  };
  // A scope's verdict arrives after the errors that were raised before it.
  const { pushErrorScope, popErrorScope } = host.classes.GPUDevice.prototype;
  const drain = (device) => {
    pushErrorScope.call(device, "validation");
    return popErrorScope.call(device);
  };
  return () => Promise.allSettled(devices.splice(0).map(drain));
}

/** Has every adapter offer the default limits, which are those of a device that asks for none. */
async function lowerLimits() {
  const { limits } = await (await host.gpu.requestAdapter()).requestDevice();
  const prototype = Object.getPrototypeOf(host.gpu);
  const { requestAdapter } = prototype;
  prototype.requestAdapter = async function (...args) {
    const adapter = await requestAdapter.apply(this, args);
    return adapter && Object.defineProperty(adapter, "limits", { value: limits, configurable: true });
  };
}

function describeFailure(error) {
  const frames = String(error?.stack ?? "")
    .split("\n")
    .filter((line) => /^\s+at |@\w+:/.test(line));
  const values =
    error?.showDiff && typeof error.actual === "object"
      ? [`actual:   ${JSON.stringify(error.actual)}`, `expected: ${JSON.stringify(error.expected)}`]
      : [];
  const code = typeof error?.code === "string" ? `[${error.code}] ` : "";
  return [`${code}${error?.message ?? error}`, ...values.map((line) => line.slice(0, 400))]
    .concat(frames.slice(0, 5))
    .join("\n");
}

/** Resolves to whether the run passed. A run of no tests does not. */
export async function runSuite({ Mocha, load, grep, print }) {
  const failures = [];
  const strays = new Set();
  let passed = 0;
  let current = "before the first test";

  host.stray = (kind, error) => {
    const title = `${kind} during: ${current}`;
    if (!strays.has(title)) failures.push({ title, error });
    strays.add(title);
  };

  function Reporter(runner) {
    const indent = (item) => "  ".repeat(item.titlePath().length - 1);
    runner.on("suite", (suite) => suite.root || print(`${indent(suite)}${suite.title}`));
    runner.on("test", (test) => (current = test.fullTitle()));
    runner.on("pending", (test) => print(`${indent(test)}skip ${test.title}`));
    runner.on("pass", (test) => {
      passed += 1;
      const time = test.duration >= 1000 ? ` (${(test.duration / 1000).toFixed(1)} s)` : "";
      print(`${indent(test)}ok   ${test.title}${time}`);
    });
    runner.on("fail", (test, error) => {
      failures.push({ title: test.fullTitle(), error });
      // Now as well as at the end, which a browser that crashes never reaches.
      print(`${indent(test)}FAIL ${test.title}\n${describeFailure(error)}`);
    });
  }

  const adapter = await describeAdapter(host.gpu);
  print(`Adapter: ${adapter.name}`);
  if (host.env.SLUICE_ADAPTER === "gpu" && adapter.software) {
    print("It is software, and a GPU was asked for.");
    return false;
  }

  if (host.env.SLUICE_LIMITS === "default") {
    await lowerLimits();
    print("Limits: WebGPU's defaults");
  } else if (host.env.SLUICE_LIMITS) {
    print(`The limits can be "default", not "${host.env.SLUICE_LIMITS}".`);
    return false;
  }

  const drainErrors = watchDevices();
  const mocha = new Mocha({ reporter: Reporter, timeout: TIMEOUT_MS, fullTrace: true });
  if (grep) mocha.grep(new RegExp(grep));
  mocha.suite.emit("pre-require", globalThis, null, mocha);
  mocha.suite.afterEach(async () => {
    await drainErrors();
    await cleanUp().catch((error) => host.stray("failed clean-up", error));
    // Firefox frees a pipeline only when it is collected, and lavapipe can map the code of only so many.
    if (host.name === "firefox" && passed % 50 === 0) await host.gc();
    await turn();
  });
  await load();
  await new Promise((resolve) => mocha.run(resolve));
  await turn();

  for (const [index, { title, error }] of failures.entries()) {
    print(`\n${index + 1}) ${title}\n${describeFailure(error)}`);
  }
  print(`\n${passed} passed, ${failures.length} failed`);
  return passed > 0 && failures.length === 0;
}
