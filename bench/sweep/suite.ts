// The sweep: the tensor suite's contenders on the shapes that real programs use, in search of cliffs.
import type { Job } from "../tensor/job.js";
import { tensorSuite } from "../tensor/suite.js";
import type { Definition } from "../timebox/types.js";
import { sweepRows } from "./rows.js";

const { sluice, tfjs, jax, ort, torch } = tensorSuite.contenders;
const playcanvas: typeof sluice = {
  title: "PlayCanvas",
  role: "peer",
  load: () => import("../tensor/contenders/playcanvas.js"),
};

export const sweepSuite: Definition<Job> = {
  name: "sweep",
  rows: sweepRows,
  contenders: { sluice, torch, tfjs, jax, ort, playcanvas },
  budgetShare: 0.5,
};
