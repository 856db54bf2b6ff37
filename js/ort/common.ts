// ONNX Runtime's own classes, with Sluice as every back end. The build puts a copy of their code in this file, so the
// names registered here are not those of a real ONNX Runtime in the same page.

import { type Backend, env, InferenceSession, registerBackend, Tensor } from "onnxruntime-common";
import { Devices } from "./devices.js";
import { openSession } from "./session.js";

const devices = new Devices(env.webgpu);

const backendFor = (Own?: typeof Tensor): Backend => ({
  init: () => Promise.resolve(),
  createInferenceSessionHandler: async (source, options = {}) =>
    openSession(await devices.open(options), source, options, Own),
});

/** For `registerBackend` of another copy of ONNX Runtime. */
export const backend: Backend = backendFor();

const own = backendFor(Tensor);
for (const name of ["webgpu", "wasm", "cpu", "webgl", "webnn", "sluice"]) registerBackend(name, own, 0);

export { env, InferenceSession, registerBackend, Tensor };
