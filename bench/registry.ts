// The runtime suite's rows and contenders. To add one, write its file and name it here.
import { runtimeRows } from "./suites/runtime.js";
import type { Contender, Row } from "./types.js";

export const rows: Row[] = [...runtimeRows];

export const OURS = "sluice";

// Loaded on demand, so that no process holds another contender's code.
export const contenders: Record<string, { title: string; load(): Promise<{ trials: Contender }> }> = {
  [OURS]: { title: "Sluice", load: () => import("./contenders/sluice.js") },
  tvm: { title: "TVM", load: () => import("./contenders/tvm.js") },
  floor: { title: "Floor", load: () => import("./contenders/floor.js") },
};
