// Sorts, sums at indices and Fourier transforms as jobs, and their results in f64.
import type { Source } from "../../harness/arrays.js";
import type { Job } from "../job.js";

export type OrderOperation =
  /** Along the rows of a matrix. `featureless` asks for a device with no subgroups. */
  | { op: "sort" | "argsort"; featureless?: boolean }
  /** Of [rows, n, 2], or for `rfft` of [rows, n]. */
  | { op: "fft" | "rfft" }
  /** The first input stands for indices. The second, which `bincount` may lack, is added at them to zeros. */
  | { op: "scatterAdd" | "bincount"; skewed?: boolean };

export type OrderJob = Job & OrderOperation;

export const isOrder = (job: Job): job is OrderJob =>
  ["sort", "argsort", "fft", "rfft", "scatterAdd", "bincount"].includes(job.op);

/** Its inputs, with indices as integers. Skewed ones crowd at the start, as a text's tokens do. */
export function orderOperands(job: OrderJob): Source[] {
  if (job.op !== "scatterAdd" && job.op !== "bincount") return job.inputs;
  const [[picks, ...rest], [length]] = [job.inputs, job.outputShape];
  const index = (share: number) => Math.floor(job.skewed ? length ** share - 1 : share * length) % length;
  return [
    { ...picks, data: new Int32Array(picks.data.length).map((_, i) => index(Math.abs(picks.data[i]))) },
    ...rest,
  ];
}

/** Gives the element at some coordinates. That of `argsort` is the value at its index. */
export function orderReference(job: OrderJob): (at: number[]) => number {
  const [{ data, shape }, terms] = orderOperands(job) as [Source, Source?];
  const length = shape[1];
  switch (job.op) {
    case "sort":
    case "argsort": {
      const sorted: ArrayLike<number>[] = [];
      return ([row, rank]) => (sorted[row] ??= data.slice(row * length, (row + 1) * length).sort())[rank];
    }
    case "fft":
    case "rfft":
      return ([row, k, part]) => {
        let total = 0;
        for (let j = 0, at = row * length; j < length; j++, at++) {
          const [re, im] = job.op === "fft" ? [data[2 * at], data[2 * at + 1]] : [data[at], 0];
          const angle = (2 * Math.PI * ((j * k) % length)) / length + (part * Math.PI) / 2;
          total += re * Math.cos(angle) + im * Math.sin(angle);
        }
        return total;
      };
    case "scatterAdd":
    case "bincount": {
      const width = job.outputShape[1] ?? 1;
      return ([index, column = 0]) => {
        let total = 0;
        for (let i = data.indexOf(index); i >= 0; i = data.indexOf(index, i + 1)) {
          total += terms?.data[i * width + column] ?? 1;
        }
        return total;
      };
    }
  }
}

/** Compare-and-swap takes so long on one crowded index that the GPU would be reset. */
export const isCrowded = ({ inputs, outputShape }: Job) => inputs[0].shape[0] / outputShape[0] > 2 ** 16;
