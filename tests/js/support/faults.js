// Faults to inject into a spied device. Each behaves as the real one does in WebGPU.

import { host, Usage } from "./host.js";

const refusal = () => new DOMException("injected fault", "OperationError");

function thrower(...methods) {
  const strike = () => {
    throw refusal();
  };
  return { methods, strike };
}

/** Submits the work beside an invalid command buffer, which makes WebGPU drop all of it. */
function dropSubmit(spy, proceed, commandBuffers) {
  const { createCommandEncoder } = Object.getPrototypeOf(spy.device);
  const invalid = spy.quietly(() => {
    const encoder = createCommandEncoder.call(spy.device);
    encoder.popDebugGroup();
    return encoder.finish();
  });
  proceed([...commandBuffers, invalid]);
}

function raiseOutOfMemory(spy) {
  spy.raise("out-of-memory", new host.classes.GPUOutOfMemoryError("injected fault"));
}

/** `strike(spy, proceed, args, target, suspects)` stands in for one call of one of `methods`. */
export const Fault = {
  outOfMemory: {
    methods: ["createBuffer"],
    strike(spy, proceed, [descriptor], _, suspects) {
      // An impossible usage gives a really invalid buffer, whose every later use fails.
      const usage = Usage.MAP_READ | Usage.MAP_WRITE | Usage.STORAGE;
      const buffer = spy.quietly(() => proceed({ ...descriptor, usage }));
      Object.defineProperty(buffer, "usage", { value: descriptor.usage });
      suspects.push(buffer);
      raiseOutOfMemory(spy);
      return buffer;
    },
  },
  textureOutOfMemory: {
    methods: ["createTexture"],
    strike(spy, proceed, [descriptor], _, suspects) {
      const texture = spy.quietly(() => proceed({ ...descriptor, mipLevelCount: 30 }));
      suspects.push(texture);
      raiseOutOfMemory(spy);
      return texture;
    },
  },
  textureThrows: thrower(
    "createTexture",
    "createSampler",
    "writeTexture",
    "copyTextureToBuffer",
    "copyBufferToTexture",
  ),
  bindGroupThrows: thrower("createBindGroup"),
  writeThrows: thrower("writeBuffer"),
  mappedRangeThrows: thrower("getMappedRange"),
  finishThrows: thrower("finish"),
  submitThrows: thrower("submit"),
  submitDropped: {
    methods: ["submit"],
    strike: (spy, proceed, [commandBuffers]) => dropSubmit(spy, proceed, commandBuffers),
  },
  internalError: {
    methods: ["submit"],
    strike: (spy) => spy.raise("internal", new host.classes.GPUInternalError("the driver gave up")),
  },
  mapRejects: {
    methods: ["mapAsync"],
    strike(_spy, _proceed, _args, buffer, suspects) {
      suspects.push(buffer);
      return Promise.reject(refusal());
    },
  },
  mapOutOfMemory: {
    methods: ["mapAsync"],
    strike(_spy, _proceed, _args, buffer, suspects) {
      suspects.push(buffer);
      return Promise.reject(new RangeError("injected fault"));
    },
  },
  workDoneRejects: { methods: ["onSubmittedWorkDone"], strike: () => Promise.reject(refusal()) },
  querySetThrows: thrower("createQuerySet"),
  querySetOutOfMemory: {
    methods: ["createQuerySet"],
    strike(spy, proceed, [descriptor], _, suspects) {
      const set = spy.quietly(() => proceed({ ...descriptor, count: 1 << 20 }));
      suspects.push(set);
      raiseOutOfMemory(spy);
      return set;
    },
  },
  deviceLost: {
    methods: ["createBuffer", "createTexture", "createQuerySet", "submit", "mapAsync", "onSubmittedWorkDone"],
    strike(spy, proceed) {
      spy.lose();
      return proceed();
    },
  },
};

/** Strikes one call, after letting `skip` calls through. `suspects` are the objects it spoiled. */
export function inject(spy, fault, skip = 0) {
  let calls = 0;
  const unhooks = fault.methods.map((method) =>
    spy.hook(method, (proceed, args, target) => {
      if (calls++ !== skip) return proceed();
      injection.struck = true;
      return fault.strike(spy, proceed, args, target, injection.suspects);
    }),
  );
  const remove = () => unhooks.forEach((unhook) => unhook());
  const injection = { struck: false, suspects: [], remove };
  return injection;
}

/** Loses the device, and waits until WebGPU has said so. */
export async function loseDevice(device) {
  Object.getPrototypeOf(device).destroy.call(device);
  await device.lost;
  await new Promise((resolve) => setTimeout(resolve));
}
