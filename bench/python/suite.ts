// The Python suite: `sluice_gpu` against NumPy in the same Pyodide, and against the same calls from JS.
import { randomInputs } from "../tensor/job.js";
import type { Definition, Row, Work } from "../timebox/types.js";
import { check, type Job } from "./job.js";

type Unit = Work<Job>["unit"];

const MILLISECONDS: Unit = { name: "ms", from: (ms) => ms };
const MICROSECONDS: Unit = { name: "µs", from: (ms) => ms * 1000 };
const WARM_UP_MS = 300;

function work(title: string, unit: Unit, op: Job["op"], shapes: number[][]): Work<Job> {
  return { title, unit, check, job: () => ({ op, inputs: randomInputs(shapes), outputShape: shapes[0] }) };
}

const rows: Row<Job>[] = [
  {
    id: "python-matmul",
    warmUpMs: WARM_UP_MS,
    work(software) {
      const square = software ? [128, 128] : [1024, 1024];
      return work(`Upload, \`matmul\` and read, ${square[0]}²`, MILLISECONDS, "matmul", [square, square]);
    },
  },
  {
    id: "python-network",
    warmUpMs: WARM_UP_MS,
    work(software) {
      const [batch, width] = software ? [32, 128] : [256, 1024];
      const layer = [[width, width], [width]];
      const title = `Upload of batch and weights, three layers and read, batch ${batch}, width ${width}`;
      return work(title, MILLISECONDS, "network", [[batch, width], ...layer, ...layer, ...layer]);
    },
  },
  {
    id: "python-tiny",
    warmUpMs: WARM_UP_MS,
    work: () => work("Add, 64 elements", MICROSECONDS, "tiny", [[64], [64]]),
  },
];

export const pythonSuite: Definition<Job> = {
  name: "python",
  needsNode: true,
  rows,
  contenders: {
    pyodide: {
      title: "Sluice from Python",
      role: "ours",
      load: async () => (await import("./contenders/pyodide.js")).sluice,
    },
    sluice: { title: "Sluice from JS", role: "yardstick", load: () => import("./contenders/sluice.js") },
    numpy: {
      title: "NumPy",
      role: "peer",
      load: async () => (await import("./contenders/pyodide.js")).numpy,
    },
  },
};
