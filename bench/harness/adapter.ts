// The adapter that every contender gets: its description, and a plain device on it.
import type { Adapter } from "./types.js";

async function requestAdapter(gpu: GPU): Promise<GPUAdapter> {
  const adapter = await gpu.requestAdapter({ powerPreference: "high-performance" });
  if (!adapter) throw new Error("WebGPU found no adapter.");
  return adapter;
}

export async function describeAdapter(gpu: GPU): Promise<Adapter> {
  const { vendor, architecture, device, description, isFallbackAdapter } = (await requestAdapter(gpu)).info;
  const name = [vendor, architecture, device, description].filter(Boolean).join(", ") || "unnamed";
  return { name, software: isFallbackAdapter || /swiftshader|llvmpipe/i.test(name) };
}

export async function requestDevice(gpu: GPU): Promise<GPUDevice> {
  return (await requestAdapter(gpu)).requestDevice();
}
