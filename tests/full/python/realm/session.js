// One Pyodide with the Python tests in it, and the module `probe`, through which they see JavaScript's side.
import { loadPyodide } from "/pyodide/pyodide.mjs";
import { WebGpuContext } from "sluice-gpu";
import { installPython, TensorBridge } from "sluice-gpu/python";

let pyodide, gpu, loaded;
const heap = () => pyodide._module.memory.buffer;

/** Calls `see` before each call of a method, until the function that this returns is called. */
function watch(prototype, name, see) {
  const original = prototype[name];
  prototype[name] = function (...args) {
    see(this, ...args);
    return original.apply(this, args);
  };
  return () => (prototype[name] = original);
}

const probe = {
  heapBytes: () => heap().byteLength,
  /** Proxies of Python's objects that JavaScript holds, and values of JavaScript that Python holds. */
  proxies: () => JSON.stringify([pyodide._module.pyproxy_alloc_map.size, pyodide._module._hiwire_num_refs()]),
  /** Calls back into Python as an event handler does, where it cannot suspend. */
  callSync: (body) => void body(),
  bridge: () => new TensorBridge(gpu),

  /** Gives a function that stops, and lists the address and size of each write that came from Python's heap. */
  watchUploads() {
    const seen = [];
    const stop = watch(
      GPUQueue.prototype,
      "writeBuffer",
      (_queue, _buffer, _offset, data, from = 0, size) => {
        if ((data.buffer ?? data) === heap())
          seen.push([(data.byteOffset ?? 0) + from, size ?? data.byteLength]);
      },
    );
    return () => (stop(), JSON.stringify(seen));
  },

  /** Likewise, for copies from a mapped range: where in Python's heap each went, or null for elsewhere. */
  watchDownloads() {
    const [seen, mapped] = [[], new Set()];
    const { getMappedRange } = GPUBuffer.prototype;
    GPUBuffer.prototype.getMappedRange = function (...args) {
      const range = getMappedRange.apply(this, args);
      return (mapped.add(range), range);
    };
    const stop = watch(Object.getPrototypeOf(Uint8Array.prototype), "set", (target, source, offset = 0) => {
      if (mapped.has(source.buffer))
        seen.push([target.buffer === heap() ? target.byteOffset + offset : null, source.byteLength]);
    });
    return () => (stop(), Object.assign(GPUBuffer.prototype, { getMappedRange }), JSON.stringify(seen));
  },

  /** Holds back every read until the function that this returns is called. */
  holdReads() {
    const { mapAsync } = GPUBuffer.prototype;
    const { promise, resolve } = Promise.withResolvers();
    GPUBuffer.prototype.mapAsync = function (...args) {
      return mapAsync.apply(this, args).then(() => promise);
    };
    return () => (Object.assign(GPUBuffer.prototype, { mapAsync }), resolve());
  },

  pixelsOf(canvas) {
    const surface = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
    surface.drawImage(canvas, 0, 0);
    return JSON.stringify([...surface.getImageData(0, 0, canvas.width, canvas.height).data]);
  },

  async useAnotherContext() {
    const other = await WebGpuContext.create();
    await installPython(pyodide, other);
    return {
      lose: () => other.device.destroy(),
      leave: () => (other.dispose(), installPython(pyodide, gpu)),
    };
  },
};

export const session = {
  async start(sources, trials) {
    [pyodide, gpu] = await Promise.all([loadPyodide({ indexURL: "/pyodide/" }), WebGpuContext.create()]);
    pyodide._module.enable_pyproxy_allocation_tracing();
    pyodide.registerJsModule("probe", { ...probe, ...trials });
    for (const [name, text] of Object.entries(sources)) pyodide.FS.writeFile(name, text);
    return globalThis.constructor.name;
  },

  async install() {
    await installPython(pyodide, gpu);
    pyodide.runPython("import sluice_gpu, support");
  },

  async load(wheel) {
    await (loaded ??= pyodide.loadPackage(new URL(wheel, location.href).href, { messageCallback() {} }));
  },

  /** Gives a traceback, or nothing. */
  test: (module, name) =>
    pyodide.runPythonAsync(`await support.run("${module}", "${name}")`).catch((error) => error.message),
};
