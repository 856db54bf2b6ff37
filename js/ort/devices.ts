// Chooses a session's context, and keeps `env.webgpu.device`.

import type { Env, InferenceSession } from "onnxruntime-common";
import { WebGpuContext } from "../index.js";

export class Devices {
  readonly #settings: Env.WebGpuFlags;
  readonly #adopted = new WeakMap<GPUDevice, Promise<WebGpuContext>>();
  #given: GPUDevice | undefined;
  #latest: GPUDevice | undefined;

  constructor(settings: Env.WebGpuFlags) {
    this.#settings = settings;
    // As in ONNX Runtime Web, it is the device itself once there is a session, and may be awaited before.
    Object.defineProperty(settings, "device", {
      get: () => this.#given ?? this.#latest ?? this.open({}).then(({ device }) => device),
      set: (device: GPUDevice | undefined) => void (this.#given = device),
    });
  }

  /** On the device that the options or `env` give, or else the realm's shared one. */
  async open({ executionProviders = [] }: InferenceSession.SessionOptions): Promise<WebGpuContext> {
    const named = executionProviders.map((provider) => (provider as { device?: GPUDevice }).device);
    const device = named.find(Boolean) ?? this.#given;
    if (device && device !== this.#latest) {
      if (!this.#adopted.has(device)) this.#adopted.set(device, WebGpuContext.create({ device }));
      return this.#adopted.get(device)!;
    }
    const gpu = await WebGpuContext.shared({ powerPreference: this.#settings.powerPreference });
    this.#latest = gpu.device;
    return gpu;
  }
}
