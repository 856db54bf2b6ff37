// The contenders that need nothing of Node, which the demo's benchmark page runs too.
import type { Definition } from "../../timebox/types.js";
import type { Job } from "../job.js";

export const portableContenders: Definition<Job>["contenders"] = {
  sluice: { title: "Sluice", role: "ours", load: () => import("./sluice.js") },
  tfjs: { title: "TF.js", role: "peer", load: () => import("./tfjs.js") },
  jax: { title: "jax-js", role: "peer", load: () => import("./jax.js") },
};
