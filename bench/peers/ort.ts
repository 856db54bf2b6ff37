// Makes ONNX Runtime Web run under Node, on Dawn.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import * as ort from "onnxruntime-web/webgpu";

const WASM = "onnxruntime-web/ort-wasm-simd-threaded.asyncify.wasm";

export function configureOrt(): void {
  ort.env.wasm.wasmBinary = readFileSync(createRequire(import.meta.url).resolve(WASM));
  ort.env.wasm.numThreads = 1;
  ort.env.logLevel = "error";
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
