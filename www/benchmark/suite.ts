// The rows and contenders of the page: a part of the tensor benchmark, at sizes that a phone can hold.
import { portableContenders } from "../../bench/tensor/contenders/portable.js";
import type { Job } from "../../bench/tensor/job.js";
import { tensorRows } from "../../bench/tensor/rows.js";
import type { Definition } from "../../bench/timebox/types.js";

const ROWS = ["matmul-1024", "matmul-linear", "conv2d", "vector-nk", "fused", "softmax", "sum-all", "tiny"];

export const suite: Definition<Job> = {
  name: "page",
  rows: tensorRows(2048).filter(({ id }) => ROWS.includes(id)),
  contenders: portableContenders,
};
