// The models suite's contenders. The last that gives an output is the reference for the others.
import type { Open } from "./types.js";

export const OURS = "sluice";

// Loaded on demand, so that no process holds another contender's code.
export const contenders: Record<string, { title: string; load(): Promise<{ open: Open }> }> = {
  [OURS]: { title: "Sluice", load: () => import("./contenders/sluice.js") },
  ort: { title: "ORT Web", load: () => import("./contenders/ort.js") },
  torch: { title: "PyTorch", load: () => import("./contenders/pytorch.js") },
};
