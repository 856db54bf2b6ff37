// Says plainly what kind of GPU the page has, or why it has none.
import type { WebGpuContext } from "sluice-gpu";
import { runsInSoftware } from "../../bench/harness/adapter.js";
import { setText } from "./dom.js";
import { dismiss, messageOf, notify } from "./notices.js";

// Older browsers have no `adapterInfo`.
const infoOf = (gpu: WebGpuContext): Partial<GPUAdapterInfo> => gpu.device.adapterInfo ?? {};

function adapterName(gpu: WebGpuContext): string {
  const { vendor, architecture, description } = infoOf(gpu);
  return [vendor, architecture, description].filter(Boolean).join(" ") || "unnamed";
}

export function isSoftware(gpu: WebGpuContext): boolean {
  return runsInSoftware(infoOf(gpu));
}

export function describeAdapter(gpu: WebGpuContext): void {
  setText("adapter", `Adapter: ${adapterName(gpu)}`);
  if (!isSoftware(gpu)) return dismiss("software");
  notify("software", "warning", "WebGPU is running in software here, not on a GPU, so this page is slow.");
}

export async function whyNotStarted(error: unknown): Promise<string> {
  // The browser is asked, because the code "unsupported" also stands for a wasm file that did not load.
  const adapter = await navigator.gpu?.requestAdapter().catch(() => null);
  if (adapter) return `The demo could not start: ${messageOf(error)}`;
  const remedy = isSecureContext
    ? "Try a current Chrome, Edge, Firefox or Safari, with hardware acceleration on."
    : "Browsers offer it only over HTTPS or on localhost.";
  return `WebGPU is not available here, so this demo cannot run. ${remedy}`;
}
