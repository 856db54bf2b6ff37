// The language models suite's contenders.
import type { Contenders } from "../../harness/types.js";
import type { Open } from "../types.js";

export const contenders: Contenders<{ open: Open }> = {
  sluice: { title: "Sluice", role: "ours", load: () => import("./sluice.js") },
  wllama: { title: "wllama", role: "peer", load: () => import("./wllama.js") },
  native: { title: "llama.cpp", role: "yardstick", needsNode: true, load: () => import("./native.js") },
};
