// `sluice-gpu/onnx`: runs ONNX models on Sluice's tensors.

export { loadOnnx } from "./load.js";
export { OnnxModel } from "./model.js";
export type { OnnxFeed, OnnxOptions, OnnxPort } from "./types.js";
