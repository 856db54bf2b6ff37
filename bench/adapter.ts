// Names the adapter that contenders will get, and says whether it is software.
import type { Adapter } from "./types.js";

export async function describeAdapter(gpu: GPU): Promise<Adapter> {
  const adapter = await gpu.requestAdapter({ powerPreference: "high-performance" });
  if (!adapter) throw new Error("WebGPU found no adapter.");
  const { vendor, architecture, device, description, isFallbackAdapter } = adapter.info;
  const name = [vendor, architecture, device, description].filter(Boolean).join(", ");
  return { name, software: isFallbackAdapter || /swiftshader|llvmpipe/i.test(name) };
}
