// The tensor suite: Sluice's ops against the web's other libraries, and against what the hardware can do.
import type { Definition } from "../timebox/types.js";
import { portableContenders } from "./contenders/portable.js";
import type { Job } from "./job.js";
import { tensorRows } from "./rows.js";

export const tensorSuite: Definition<Job> = {
  name: "tensor",
  rows: tensorRows(4096),
  contenders: {
    ...portableContenders,
    ort: { title: "ORT Web", role: "peer", load: () => import("./contenders/ort.js") },
    floor: { title: "`vec4` add", role: "yardstick", load: () => import("./contenders/floor.js") },
    torch: {
      title: "PyTorch CUDA",
      role: "yardstick",
      needsNode: true,
      load: () => import("./contenders/pytorch.js"),
    },
  },
};
