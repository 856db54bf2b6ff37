// The manual's recipe for Node.
import { registerBackend } from "onnxruntime-node";
import { backend } from "sluice-gpu/ort";

registerBackend("sluice", backend, 0);
export const options = { device: "webgpu", session_options: { executionProviders: ["sluice"] } };
