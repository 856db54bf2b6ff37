// Counts what is alive in this process from outside the runtime, so that a leak in its own accounts still shows.
import { setImmediate } from "node:timers/promises";
import type { Gauges } from "./types.js";

/** Starts to watch every device in this process, and returns the function that takes the count. */
export function startCensus(): () => Promise<Gauges> {
  const buffers = new Map<GPUBuffer, number>();
  let bindGroups: WeakRef<GPUBindGroup>[] = [];
  after(GPUDevice.prototype, "createBuffer", (_, buffer: GPUBuffer) => buffers.set(buffer, buffer.size));
  after(GPUBuffer.prototype, "destroy", (buffer) => buffers.delete(buffer));
  after(GPUDevice.prototype, "createBindGroup", (_, group: GPUBindGroup) =>
    bindGroups.push(new WeakRef(group)),
  );

  return async () => {
    await collectGarbage();
    bindGroups = bindGroups.filter((group) => group.deref());
    await collectGarbage();
    return {
      "GPU bytes": [...buffers.values()].reduce((sum, size) => sum + size, 0),
      "GPU buffers": buffers.size,
      "bind groups": bindGroups.length,
      "JS heap bytes": process.memoryUsage().heapUsed,
    };
  };
}

async function collectGarbage(): Promise<void> {
  // A weak reference holds on until the task that touched it ends, and finalisers run in a later one.
  await setImmediate();
  gc!();
  await setImmediate();
}

function after<Owner extends object, Result>(
  prototype: Owner,
  method: keyof Owner,
  watch: (owner: Owner, result: Result) => void,
): void {
  const original = prototype[method] as (...args: unknown[]) => Result;
  Reflect.set(prototype, method, function (this: Owner, ...args: unknown[]) {
    const result = original.apply(this, args);
    watch(this, result);
    return result;
  });
}
