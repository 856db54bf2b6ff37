// The entry point `sluice-gpu/python`.

export { TensorBridge } from "./bridge.js";
export { installPython } from "./install.js";
