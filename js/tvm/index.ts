// The entry point `sluice-gpu/tvm`: Sluice as the WebGPU back end of TVM's web runtime.

export { createTvmContext, type TvmContext } from "./context.js";
export { initWebGPU } from "./instance.js";
