// Starts a page: opens the GPU, and replaces it when it is lost.
import { type ContextOptions, WebGpuContext } from "sluice-gpu";
import { describeAdapter, whyNotStarted } from "./adapter.js";
import { MODIFIER } from "./keyboard.js";
import { messageOf, notify } from "./notices.js";
import "./shell.css";
import "./controls.css";

export interface Page {
  /** Called on a new device. Kernels and canvases still work; buffers must be made again. */
  restore(): void;
}

// A page whose own work kills the device would otherwise kill each new one too, for ever.
const LOSSES = { most: 3, withinMs: 30_000 };

for (const key of document.querySelectorAll("kbd.modifier")) key.textContent = MODIFIER;

/** `data-state` on the body becomes "ready" once `open` has finished, or else "failed". */
export async function startPage(
  open: (gpu: WebGpuContext) => Page | Promise<Page>,
  options?: ContextOptions,
): Promise<void> {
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
  const context = WebGpuContext.create({ ...options, onLost });
  const opened = context.then((gpu) => {
    describeAdapter(gpu);
    return open(gpu);
  });
  try {
    await opened;
    document.body.dataset.state = "ready";
  } catch (error) {
    notify("device", "error", await whyNotStarted(error));
    document.body.dataset.state = "failed";
  }
}
