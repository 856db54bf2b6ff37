// The sweep's rows of sorts, sums at indices and Fourier transforms.
import { WrongResult } from "../harness/outcomes.js";
import { check } from "../tensor/check.js";
import type { Job } from "../tensor/job.js";
import type { OrderOperation } from "../tensor/order/job.js";
import { bandwidth, work } from "../tensor/work.js";
import { row, show, streaming } from "./kinds.js";

/** Samples would miss a few elements out of order. */
function checkSorted(job: Job, output: ArrayLike<number>) {
  const { data, shape } = job.inputs[0];
  const at = (i: number) => (job.op === "sort" ? output[i] : data[i - (i % shape[1]) + output[i]]);
  const values = new Float32Array(output.length).map((_, i) => at(i));
  const wrong = values.findIndex((value, i) => i % shape[1] > 0 && !(values[i - 1] <= value));
  if (wrong >= 0) throw new WrongResult(`element ${wrong} is below the one before it`);
  check(job, values);
}

const sort = (op: "sort" | "argsort", id: string, shape: number[], featureless = false) =>
  row(`${op}-${id}`, shape, (cut) => ({
    ...work(show(cut), bandwidth([cut, cut]), { op, featureless }, [cut], cut),
    check: checkSorted,
  }));

const fft = (id: string, shape: number[]) =>
  streaming(`fft-${id}`, [...shape, 2], { op: "fft" }, (cut) => [cut, cut]);

const rfft = (id: string, shape: number[]) =>
  streaming(`fft-real-${id}`, shape, { op: "rfft" }, ([rows, n]) => [
    [rows, n],
    [rows, (n >> 1) + 1, 2],
  ]);

/** `lengths` is [indices, length, width?]. */
const scatterAdd = (id: string, lengths: number[], skewed = false) =>
  streaming(`scatter-${id}`, lengths, { op: "scatterAdd", skewed }, ([count, length, ...width]) => [
    [count],
    [count, ...width],
    [length, ...width],
  ]);

function bincount(id: string, lengths: number[], weighted = false) {
  const operation: OrderOperation = { op: "bincount" };
  const shapes = ([count, length]: number[]) => [[count], ...(weighted ? [[count]] : []), [length]];
  return streaming(`bincount-${id}`, lengths, operation, shapes);
}

export const orderRows = [
  sort("sort", "long", [1, 2 ** 24]),
  sort("argsort", "long", [1, 2 ** 24]),
  sort("argsort", "long-no-subgroups", [1, 2 ** 24], true),
  sort("argsort", "llama-logits", [1, 151_936]),
  sort("sort", "rows", [4096, 1024]),
  sort("sort", "short-rows", [200_000, 16]),
  fft("rows", [4096, 1024]),
  fft("long", [1, 2 ** 20]),
  fft("400", [12_000, 400]),
  fft("prime", [1024, 1009]),
  rfft("whisper", [3000, 400]),
  scatterAdd("grad-embedding", [8192, 16_384, 768], true),
  scatterAdd("graph-messages", [1_000_000, 100_000, 16]),
  scatterAdd("particles", [2 ** 22, 2 ** 18]),
  scatterAdd("one-index", [2 ** 24, 1]),
  bincount("bytes", [2 ** 22, 256]),
  bincount("many-bins", [2 ** 22, 2 ** 18]),
  bincount("weighted", [2 ** 22, 1000], true),
];
