// loadOnnx: streams a model and its external data through the importer.

import { checkIsOnnx } from "../../pkg/sluice.js";
import { WebGpuContext } from "../context.js";
import { makeError, refuse, restack, SluiceError } from "../error.js";
import { readingWasm } from "../load.js";
import { isRecord, refuseSurplus } from "../public.js";
import { reading, Source, TELLING_BYTES } from "../source/source.js";
import type { LoadSource } from "../types.js";
import { Bridge } from "./bridge.js";
import { type Description, OnnxModel } from "./model.js";
import type { OnnxOptions, OnnxPort } from "./types.js";
import { Weights } from "./weights.js";

let compiling: Promise<WebAssembly.Module> | undefined;

/** Concurrent callers share one compilation. After a failure the next call tries again. */
function compile(source: OnnxOptions["wasm"]): Promise<WebAssembly.Module> {
  // Bundlers recognise this form of `new URL`, and copy the file. Vite's dev server before version 8 leaves it behind.
  const { href } = new URL("./onnx.wasm", import.meta.url);
  source ??= href.replace("/node_modules/.vite/deps/", "/node_modules/sluice-gpu/dist/onnx/");
  return (compiling ??= readingWasm(source, "dist/onnx/onnx.wasm", async (wasm) => {
    if (wasm instanceof WebAssembly.Module) return wasm;
    return WebAssembly.compile(wasm instanceof Response ? await wasm.arrayBuffer() : wasm);
  }).catch((error) => {
    compiling = undefined;
    throw error;
  }));
}

/** The importer's locations have no `.` or empty steps. */
function byLocation(externalData: OnnxOptions["externalData"]): Map<string, LoadSource> {
  if (externalData !== undefined && !isRecord(externalData)) {
    refuse("externalData must be an object with a source for each location.");
  }
  const plain = (location: string) => location.split(/[/\\]/).filter((step) => step && step !== ".");
  return new Map(Object.entries(externalData ?? {}).map(([key, source]) => [plain(key).join("/"), source]));
}

/** Progress expects `size` bytes if the file does not say, and `later` ones in other files. */
function pour(file: Source, sink: (chunk?: Uint8Array) => void, size: number, later: number): Promise<void> {
  const take = (chunk?: Uint8Array) => {
    try {
      sink(chunk);
    } catch (error) {
      // As one of the runtime's own, it gets the file's name.
      throw error instanceof SluiceError ? makeError(error.code, error.message) : error;
    }
    return chunk?.length ?? 0;
  };
  return file.pour(take, file.size ?? size, later, () => Infinity);
}

async function stream(bridge: Bridge, source: LoadSource, options: OnnxOptions): Promise<void> {
  const { externalData, wasm, ...loadOptions } = options;
  const [given, weights] = [byLocation(externalData), new Weights(bridge)];
  await bridge.start(await compile(wasm));
  await reading(bridge.gpu, "loadOnnx()", source, loadOptions, async (first) => {
    const start = await first.head(TELLING_BYTES);
    first.blaming(() => checkIsOnnx(start));
    await pour(first, weights.modelSink, 0, 0);
    const locations = [...weights.external.keys()];
    for (const key of given.keys()) {
      const known = locations.map((location) => `"${location}"`).join(", ") || "none";
      if (!weights.external.has(key))
        refuse(`externalData has "${key}", and the model's locations are: ${known}.`);
    }
    const sizeOf = (file: string) => weights.external.get(file)!.reduce((sum, { size }) => sum + size, 0);
    let later = locations.reduce((sum, location) => sum + sizeOf(location), 0);
    for (const location of locations) {
      const [size, name] = [sizeOf(location), location.split("/").map(encodeURIComponent).join("/")];
      const own = given.get(location);
      const file = own === undefined ? await first.beside(name) : new Source(own, first.transfer);
      await file.head(TELLING_BYTES);
      await pour(file, weights.externalSink(location), size, (later -= size));
    }
  });
}

/**
 * Loads an ONNX model from any source that `gpu.loadSafetensors` takes, and streams its weights to the GPU. A model
 * with something that Sluice lacks is refused with `unsupported`, and the message lists all that is missing.
 */
export function loadOnnx(gpu: WebGpuContext, source: LoadSource, options?: OnnxOptions): Promise<OnnxModel>;
export async function loadOnnx(...given: [WebGpuContext, LoadSource, OnnxOptions?]): Promise<OnnxModel> {
  refuseSurplus("loadOnnx", 3, given);
  const [gpu, source, options = {}] = given;
  if (!(gpu instanceof WebGpuContext)) refuse("loadOnnx() takes a WebGpuContext, and then the model.");
  if (!isRecord(options)) refuse("options must be a plain object.");
  if ("filter" in options && options.filter !== undefined)
    refuse("loadOnnx() has no filter: a model needs all its tensors.");

  const bridge = new Bridge(gpu.$raw());
  const description: Description = { inputs: [], outputs: [], metadata: new Map() };
  Object.assign(bridge.host, {
    declare(list: "inputs" | "outputs", port: OnnxPort) {
      Object.freeze(port.shape);
      description[list].push(Object.freeze(Object.defineProperty(port, "onnxType", { enumerable: false })));
    },
    note: (key: string, value: string) => void description.metadata.set(key, value),
  });
  try {
    await stream(bridge, source, options);
    bridge.call((importer) => importer.complete());
    // A weight that found no room shows only now.
    await gpu.sync();
    options.signal?.throwIfAborted();
  } catch (error) {
    bridge.end(new SluiceError("disposed", "the model was not loaded."));
    throw restack(error);
  }
  return new OnnxModel(bridge, description);
}
