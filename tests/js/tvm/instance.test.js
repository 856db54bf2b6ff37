// `initWebGPU` leaves TVM's Instance class as that class's own method does.

import { Instance } from "@mlc-ai/web-runtime";
import { expect } from "chai";
import { initWebGPU } from "sluice-gpu/tvm";
import { PAGE } from "../support/bytes.js";
import { afterTest, shadow } from "../support/cleanup.js";
import { openDevice } from "../support/contexts.js";
import { rejectsCode } from "../support/errors.js";
import { turn } from "../support/promises.js";
import { ECHO } from "./kernels.js";
import { lendGlobals, tvmMemory } from "./sides.js";

/** TVM's package has no wasm runtime to construct an Instance with, so JS stands in for the parts that call it. */
function instanceWithoutWasm(asyncify) {
  const [functions, lib, nothing] = [new Map(), { dispose: () => lib.webGPUContext.dispose() }, () => {}];
  const instance = Object.assign(Object.create(Instance.prototype), {
    functions,
    lib,
    memory: tvmMemory(PAGE),
    disposals: 0,
    initProgressCallback: [],
    cacheState: { dispose: () => instance.disposals++ },
    ctx: {
      dispose: nothing,
      beginScope: nothing,
      endScope: nothing,
      detachFromCurrentScope: (value) => value,
    },
    asyncifyHandler: { enabled: () => asyncify, wrapImport: (func) => func },
    registerFunc: (name, func) => functions.set(name, func),
  });
  afterTest(() => instance.dispose());
  return instance;
}

async function wired(init, asyncify = false) {
  const [device, instance] = [await openDevice(), instanceWithoutWasm(asyncify)];
  await init(instance, device);
  return { instance, device };
}

function theirInit(instance, device) {
  lendGlobals();
  instance.initWebGPU(device);
}

/** Runs a kernel from each way of compiling, by the names that the wasm runtime looks up. */
async function useAsTheRuntimeDoes({ instance }) {
  const call = (name, ...args) => instance.functions.get(name)(...args);
  const shaders = [call("wasm.WebGPUCreateShader", JSON.stringify(ECHO[0]), ECHO[1])];
  const library = {
    "webgpu.get_fmap": () => JSON.stringify({ echo: ECHO[0] }),
    "webgpu.get_shader": () => ECHO[1],
    "webgpu.update_prebuild": (_, shader) => shaders.push(shader),
  };
  await instance.asyncLoadWebGPUPipelines({ getFunction: (name) => library[name] });
  const buffer = call("wasm.WebGPUDeviceAPI", "deviceAllocDataSpace")(20);
  shaders.forEach((echo, at) => {
    echo(at + 1, buffer, 7, 0, 8, 1);
    call("wasm.WebGPUDeviceAPI", "deviceCopyFromGPU")(buffer, 0, 20 * at, 20);
  });
  const code = await new Promise((resolve) =>
    call("__async.wasm.WebGPUWaitForTasks", Object.assign(resolve, { dispose() {} })),
  );
  return {
    names: [...instance.functions.keys()].sort(),
    code: code.value,
    words: [...new Uint32Array(instance.memory.memory.buffer, 0, 10)],
    stats: instance.runtimeStatsText(),
  };
}

describe("initWebGPU for a TVM instance", () => {
  for (const asyncify of [false, true]) {
    it(`registers what TVM's does, ${asyncify ? "with" : "without"} Asyncify`, async () => {
      const ours = await useAsTheRuntimeDoes(await wired(initWebGPU, asyncify));
      expect(ours).to.deep.equal(await useAsTheRuntimeDoes(await wired(theirInit, asyncify)));
      expect(ours.words).to.deep.equal([1, 7, 0, 8, 1, 2, 7, 0, 8, 1]);
    });
  }

  it("disposes of the instance when the device is lost, unless the instance destroyed it", async () => {
    const logged = [];
    shadow(console, "error", (message) => logged.push(message));
    const [lost, closed] = [await wired(initWebGPU), await wired(initWebGPU)];
    lost.device.destroy();
    closed.instance.dispose();
    await Promise.all([lost.device.lost, closed.device.lost]);
    await turn();
    expect([lost.instance.disposals, closed.instance.disposals, logged.length]).to.deep.equal([1, 1, 1]);
  });

  it("refuses what is not an instance", async () => {
    await rejectsCode("invalid-argument", initWebGPU({}, await openDevice()), "Instance");
  });
});
