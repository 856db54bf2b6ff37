// A plain WebGPU device for the contenders that are handed one.

export async function requestDevice(gpu: GPU): Promise<GPUDevice> {
  const adapter = await gpu.requestAdapter({ powerPreference: "high-performance" });
  if (!adapter) throw new Error("WebGPU found no adapter.");
  return adapter.requestDevice();
}
