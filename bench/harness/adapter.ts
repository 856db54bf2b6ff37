// The adapter that every contender gets: its description, and a plain device on it.
import type { Adapter } from "./types.js";

async function requestAdapter(gpu: GPU): Promise<GPUAdapter> {
  const adapter = await gpu.requestAdapter({ powerPreference: "high-performance" });
  if (!adapter) throw new Error("WebGPU found no adapter.");
  return adapter;
}

function nameOf({ vendor, architecture, device, description }: Partial<GPUAdapterInfo>): string {
  return [vendor, architecture, device, description].filter(Boolean).join(", ") || "unnamed";
}

/** Whether a CPU stands in for the GPU. Not every host sets the flag, so the name counts too. */
export function runsInSoftware(info: Partial<GPUAdapterInfo>): boolean {
  return info.isFallbackAdapter || /swiftshader|llvmpipe|basic render/i.test(nameOf(info));
}

export async function describeAdapter(gpu: GPU): Promise<Adapter> {
  const { info } = await requestAdapter(gpu);
  return { name: nameOf(info), software: runsInSoftware(info) };
}

export async function requestDevice(gpu: GPU): Promise<GPUDevice> {
  return (await requestAdapter(gpu)).requestDevice();
}
