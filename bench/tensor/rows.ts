// The tensor suite's rows.
import { sizeOf } from "../harness/arrays.js";
import type { Row } from "../timebox/types.js";
import type { Job, Operation } from "./job.js";
import { bandwidth, teraflops, work } from "./work.js";

/** For a software adapter. What is odd stays odd. */
const shrink = (length: number) => Math.ceil(length / 64) * 2 + (length % 2);

/** `sizes` is [batch?, m, k, n]. */
function product(id: string, op: "matmul" | "linear", sizes: number[]): Row<Job> {
  return {
    id,
    work(software) {
      const lengths = software ? sizes.map(shrink) : sizes;
      const [batch, [m, k, n]] = [lengths.slice(0, -3), lengths.slice(-3)];
      const shapes =
        op === "linear"
          ? [[m, k], [n, k], [n]]
          : [
              [...batch, m, k],
              [...batch, k, n],
            ];
      const title = `${batch.map((count) => `${count} batches of `).join("")}${m}×${k}×${n}`;
      return work(`\`${op}\`, ${title}`, teraflops(sizeOf(lengths)), { op }, shapes, [...batch, m, n]);
    },
  };
}

/** Work on a large square matrix. `shapes` gives those of the inputs, then that of the output. */
function streaming(
  side: number,
  id: string,
  title: string,
  op: Operation,
  shapes: (n: number) => number[][],
): Row<Job> {
  return {
    id,
    work(software) {
      const n = software ? 128 : side;
      const all = shapes(n);
      return work(`${title}, ${n}²`, bandwidth(all), op, all.slice(0, -1), all[all.length - 1]);
    },
  };
}

const cube = (n: number) => [n, n, n];
const squares = (count: number) => (n: number) => Array.from({ length: count }, () => [n, n]);
const vectorByMatrix = (n: number) => [
  [1, n],
  [n, n],
  [1, n],
];
const reduction = (n: number) => [[n, n], [n]];

/** `side` is that of the square matrix in the rows that memory bounds. */
export const tensorRows = (side: number): Row<Job>[] => [
  product("matmul-512", "matmul", cube(512)),
  product("matmul-1024", "matmul", cube(1024)),
  product("matmul-2048", "matmul", cube(2048)),
  product("matmul-4096", "matmul", cube(4096)),
  product("matmul-odd", "matmul", [1000, 1001, 1003]),
  product("matmul-linear", "linear", [4096, 384, 1536]),
  product("matmul-skinny", "matmul", [16, 384, 1536]),
  product("matmul-batched", "matmul", [384, 128, 32, 128]),
  streaming(side, "add", "Add", { op: "add" }, squares(3)),
  streaming(side, "fused", "Five element-wise ops", { op: "chain" }, squares(3)),
  streaming(side, "vector-kn", "Vector × matrix [in, out]", { op: "matmul" }, vectorByMatrix),
  streaming(side, "vector-nk", "Vector × matrix [out, in]", { op: "matvec" }, vectorByMatrix),
  streaming(side, "softmax", "Softmax", { op: "softmax" }, squares(2)),
  streaming(side, "layer-norm", "Layer norm", { op: "layerNorm" }, (n) => [[n, n], [n], [n], [n, n]]),
  streaming(side, "sum-all", "Sum to a scalar", { op: "sumAll" }, (n) => [[n, n], []]),
  streaming(side, "sum-rows", "Sum of each row", { op: "sumRows" }, reduction),
  streaming(side, "sum-columns", "Sum of each column", { op: "sumColumns" }, reduction),
  streaming(side, "transpose", "Transpose", { op: "transpose", axes: [1, 0] }, squares(2)),
  {
    id: "conv2d",
    work(software) {
      const image = software ? [2, 8, 12, 12] : [8, 64, 56, 56];
      const channels = image[1];
      const title = `3×3 \`conv2d\`, ${image.join("×")} to ${channels} channels`;
      return work(
        title,
        teraflops(sizeOf(image) * channels * 9),
        { op: "conv2d", stride: [1, 1], padding: [1, 1], groups: 1 },
        [image, [channels, channels, 3, 3]],
        image,
      );
    },
  },
  {
    id: "tiny",
    warmUpMs: 300,
    work: () =>
      work("Add, 64 elements", { name: "µs", from: (ms) => ms * 1000 }, { op: "tiny" }, [[64], [64]], [64]),
  },
];
