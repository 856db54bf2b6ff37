// Sets ONNX Runtime Web up, in a page or under Node on Dawn.
import * as ort from "onnxruntime-web/webgpu";

const WASM = "onnxruntime-web/ort-wasm-simd-threaded.asyncify.wasm";

export async function configureOrt(): Promise<void> {
  ort.env.wasm.numThreads = 1;
  ort.env.logLevel = "error";
  if ("document" in globalThis) return;
  const { readFileSync } = await import("node:fs");
  ort.env.wasm.wasmBinary = readFileSync(new URL(import.meta.resolve(WASM)));
  acceptSharedMemory();
}

/** ORT's memory is shared, which a browser's `writeBuffer` takes and Dawn's for Node does not. */
function acceptSharedMemory(): void {
  const write = Reflect.get(GPUQueue.prototype, "writeBuffer");
  GPUQueue.prototype.writeBuffer = function (buffer, offset, data, from = 0, length) {
    const view = (ArrayBuffer.isView(data) ? data : new Uint8Array(data)) as Uint8Array;
    if (!(view.buffer instanceof SharedArrayBuffer))
      return write.call(this, buffer, offset, data, from, length);
    return write.call(
      this,
      buffer,
      offset,
      view.slice(from, length === undefined ? undefined : from + length),
    );
  };
}
