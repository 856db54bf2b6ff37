// The functions that python/sluice_gpu/ calls. Objects cross as ids, and facts about them as JSON.

import type { DType, LoadOptions, Profile, Sequence, Tensor, WebGpuContext } from "../index.js";
import type { LoadSource } from "../types.js";
import { unflatten } from "./arguments.js";
import { borrow, download, type Element, elementsOf, type PythonBytes } from "./heap.js";
import { Table } from "./table.js";
import { trainingHost } from "./training.js";

interface Held {
  dispose(): void;
}

/** Runs a Python function. It gives the ids of its tensors as JSON, or nothing if it raised. */
type Body = () => string | undefined;

/** Ends the call around a body that raised. Python has kept the exception. */
const RAISED = new Error("the body raised an exception");

/** The id that stands for the context. */
const CONTEXT = 0;

/** `current` gives the context that Python uses now. @internal */
export function createHost(current: () => WebGpuContext, heap: WebAssembly.Memory) {
  const table = new Table<Held>("object");
  const objectOf = (id: number) => (id === CONTEXT ? current() : table.get(id));
  const tensorOf = (id: number) => table.get(id) as Tensor;
  const tensorsOf = (ids: string) =>
    (JSON.parse(ids) as number[]).filter((id) => table.has(id)).map(tensorOf);
  const sides = (shape: string) => JSON.parse(shape) as number[];

  function invoke(id: number, method: string, signature: string, values: unknown[]): unknown {
    const target = objectOf(id) as unknown as Record<string, (...args: unknown[]) => unknown>;
    return target[method](...unflatten(signature, values, objectOf));
  }

  /** Pyodide keeps its proxy of `filter` until the promise settles. */
  async function load(kind: string, source: LoadSource, headers: string, filter: LoadOptions["filter"]) {
    const options = { headers: JSON.parse(headers) as HeadersInit, filter };
    if (kind === "gguf") {
      const { metadata, tensors } = await current().loadGguf(source, options);
      const held = Array.from(tensors, ([name, each]) => [name, table.add(each), "unpack" in each]);
      return JSON.stringify([[...metadata], held], spelt);
    }
    const tensors = await current().loadSafetensors(source, options);
    return JSON.stringify(Array.from(tensors, ([name, tensor]) => [name, table.add(tensor)]));
  }

  function run(body: Body): Tensor[] {
    const ids = body();
    if (ids === undefined) throw RAISED;
    return tensorsOf(ids);
  }

  return {
    /** Calls a method for its effect. */
    call: (id: number, method: string, signature: string, ...values: unknown[]) =>
      void invoke(id, method, signature, values),
    /** Calls a method that makes an object, and gives that an id. */
    make: (id: number, method: string, signature: string, ...values: unknown[]) =>
      table.add(invoke(id, method, signature, values) as Held),
    describe: (id: number, property: string) => JSON.stringify(Reflect.get(objectOf(id), property)),
    set: (id: number, property: string, signature: string, ...values: unknown[]) =>
      void Reflect.set(objectOf(id), property, unflatten(signature, values, objectOf)[0]),
    free: (id: number) => table.free(id),

    upload: (bytes: PythonBytes, element: Element, shape: string, dtype: DType) =>
      borrow(bytes, (view) =>
        table.add(current().tensor(elementsOf(view, element, dtype), { shape: sides(shape), dtype })),
      ),
    download: (id: number, target: PythonBytes) => download(current(), heap, tensorOf(id), target),

    format: (id: number) => tensorOf(id).format(),

    /** A tensor of one axis that shares the storage of another, and reads it as `dtype`. */
    flatAlias(id: number, dtype: DType) {
      const { buffer, size } = tensorOf(id);
      return table.add(current().tensor(buffer, { shape: [size], dtype }));
    },
    pair(id: number, method: string, signature: string, ...values: unknown[]) {
      const results = invoke(id, method, signature, values) as Record<string, Tensor>;
      return JSON.stringify(Object.values(results).map((tensor) => table.add(tensor)));
    },
    kernel: async (signature: string, ...values: unknown[]) =>
      JSON.stringify(table.add(await (invoke(CONTEXT, "kernel", signature, values) as Promise<Held>))),
    load,
    /** A stream is read over many turns, in which the heap may grow, so it needs bytes of its own. */
    loadBytes: (kind: string, bytes: PythonBytes, headers: string, filter: LoadOptions["filter"]) =>
      load(
        kind,
        borrow(bytes, (view) => view.slice()),
        headers,
        filter,
      ),
    save: async (signature: string, ...values: unknown[]) =>
      (await (invoke(CONTEXT, "saveSafetensors", signature, values) as Promise<Blob>)).arrayBuffer(),
    ...trainingHost(current, table, run, unlessRaised),
    stats: () => JSON.stringify(current().stats()),
    sync: () => current().sync(),

    record: (body: Body) => unlessRaised(() => table.add(current().record(() => run(body)))),
    prepare: (body: Body, tune: boolean) =>
      current()
        .prepare(() => run(body), { tune })
        .catch(passOn),
    keep: (ids: string) => void current().keep(tensorsOf(ids)),
    wait: (id: number) => (table.get(id) as Sequence).wait(),
    label: (name: string, body: Body) => unlessRaised(() => void current().label(name, () => run(body))),

    /** Python runs the body itself, so that no proxy of it is needed and its exceptions stay as they are. */
    beginProfile() {
      let end: (() => void) | undefined;
      const profiling = current().profile(() => new Promise<void>((resolve) => (end = resolve)));
      return {
        began: end !== undefined,
        finish() {
          end?.();
          return profiling.then(profileAsJson);
        },
      };
    },
  };
}

/** A number that JSON cannot write becomes text, under the name of its type. */
function spelt(_key: string, value: unknown): unknown {
  const fits = typeof value === "number" ? Number.isFinite(value) : typeof value !== "bigint";
  return fits ? value : { [typeof value]: String(value) };
}

function unlessRaised<T>(call: () => T): T | undefined {
  try {
    return call();
  } catch (error) {
    passOn(error);
  }
}

function passOn(error: unknown): void {
  if (error !== RAISED) throw error;
}

function profileAsJson(profile: Profile): string {
  return JSON.stringify({ ...profile, table: profile.toString(), trace: profile.toChromeTrace() });
}
