// The models suite's contenders. The last that gives an output is the reference for the others.
import type { Contenders } from "../../harness/types.js";
import type { Open } from "../types.js";

export const contenders: Contenders<{ open: Open }> = {
  sluice: { title: "Sluice", role: "ours", load: () => import("./sluice.js") },
  ort: { title: "ORT Web", role: "peer", load: () => import("./ort.js") },
  torch: { title: "PyTorch", role: "yardstick", needsNode: true, load: () => import("./pytorch.js") },
};
