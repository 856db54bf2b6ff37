// Starts a page: opens the GPU, says plainly what kind it is or that there is none, and replaces it when it is lost.
import { WebGpuContext } from "sluice-gpu";
import { byId } from "./dom.js";
import { dismiss, messageOf, notify } from "./notices.js";
import "./shell.css";

export interface Page {
  /** Called on a new device. Kernels and canvases still work; buffers must be made again. */
  restore(): void;
}

// A page whose own work kills the device would otherwise kill each new one too, for ever.
const LOSSES = { most: 3, withinMs: 30_000 };

export async function startPage(open: (gpu: WebGpuContext) => Promise<Page>): Promise<void> {
  let losses: number[] = [];

  async function recover(): Promise<void> {
    const now = performance.now();
    losses = [...losses.filter((then) => now - then < LOSSES.withinMs), now];
    if (losses.length > LOSSES.most) throw new Error("it keeps being lost");
    notify("device", "warning", "The GPU device was lost. Starting a new one…");
    const [gpu, page] = await Promise.all([context, opened]);
    await gpu.recover();
    describeAdapter(gpu);
    page.restore();
    notify("device", "info", "The GPU device was lost, and the page has carried on with a new one.");
  }

  const onLost = () =>
    void recover().catch((error) =>
      notify(
        "device",
        "error",
        `The GPU device could not be replaced: ${messageOf(error)}. Reload the page.`,
      ),
    );
  const context = WebGpuContext.create({ onLost });
  const opened = context.then((gpu) => {
    describeAdapter(gpu);
    return open(gpu);
  });
  await opened.catch(async (error) => notify("device", "error", await whyNotStarted(error)));
}

async function whyNotStarted(error: unknown): Promise<string> {
  // The browser is asked, because the code "unsupported" also stands for a wasm file that did not load.
  const adapter = await navigator.gpu?.requestAdapter().catch(() => null);
  if (adapter) return `The demo could not start: ${messageOf(error)}`;
  const remedy = isSecureContext
    ? "Try a current Chrome, Edge, Firefox or Safari, with hardware acceleration on."
    : "Browsers offer it only over HTTPS or on localhost.";
  return `WebGPU is not available here, so this demo cannot run. ${remedy}`;
}

function describeAdapter(gpu: WebGpuContext): void {
  // Older browsers have no `adapterInfo`.
  const info: Partial<GPUAdapterInfo> = gpu.device.adapterInfo ?? {};
  const name = [info.vendor, info.architecture, info.description].filter(Boolean).join(" ");
  byId("adapter", HTMLElement).textContent = `Adapter: ${name || "unnamed"}`;
  if (info.isFallbackAdapter || /swiftshader|llvmpipe/i.test(name)) {
    notify(
      "software",
      "warning",
      "WebGPU is running in software here, not on a GPU. The results are the same, but slow.",
    );
  } else {
    dismiss("software");
  }
}
