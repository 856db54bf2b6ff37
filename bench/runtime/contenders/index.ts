// The runtime suite's contenders. To add one, write its file and name it here.
import type { Contenders } from "../../harness/types.js";
import type { Trials } from "../types.js";

export const contenders: Contenders<{ trials: Trials }> = {
  sluice: { title: "Sluice", role: "ours", load: () => import("./sluice.js") },
  tvm: { title: "TVM", role: "peer", load: () => import("./tvm.js") },
  floor: { title: "Floor", role: "yardstick", load: () => import("./floor.js") },
};
