// The entry point `sluice-gpu/ort`: ONNX Runtime Web's interface, on `sluice-gpu/onnx`.

export { backend, env, InferenceSession, registerBackend, Tensor } from "./common.js";
export * as default from "./common.js";
export type * from "onnxruntime-common";
