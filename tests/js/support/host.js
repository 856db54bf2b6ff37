// What differs between hosts. The harness fills it in before any test file loads.

export const host = {
  /** "chromium", "firefox", "node" or "deno". */
  name: undefined,
  /** The `GPU` object. */
  gpu: undefined,
  /** Holds WebGPU's classes, such as `GPUOutOfMemoryError`. */
  classes: undefined,
  /** Environment variables; in a browser, those that start with `SLUICE_`. */
  env: undefined,
  /** Runs the garbage collector. Await it. */
  gc: undefined,
  packageUrl: undefined,
  /**
   * `isolated(async (load, argument) => result, argument)` runs a function in a new worker or process,
   * where `load()` imports the package afresh. It travels as text, so it can close over nothing.
   */
  isolated: undefined,
  /** `stray(kind, error)` fails the run. */
  stray: undefined,
  /** Devices whose uncaptured errors a test provokes and checks itself. */
  expectedErrors: new WeakSet(),
};

/** `GPUBufferUsage`, which Node does not have as a global. */
export const Usage = {
  MAP_READ: 0x1,
  MAP_WRITE: 0x2,
  COPY_SRC: 0x4,
  COPY_DST: 0x8,
  INDEX: 0x10,
  VERTEX: 0x20,
  UNIFORM: 0x40,
  STORAGE: 0x80,
  INDIRECT: 0x100,
  QUERY_RESOLVE: 0x200,
};
