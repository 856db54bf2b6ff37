// The training suite: a whole step of Adam on one batch, and the GPU memory that it takes.
import type { Definition, Row } from "../timebox/types.js";
import { type Job, jobOf, type Network } from "./networks.js";

/** Each network at full size, and for a software adapter. */
const NETWORKS: Record<string, [title: string, Network, Network]> = {
  dense: [
    "Three layers, batch 64",
    { kind: "dense", batch: 64, classes: 10, widths: [784, 512, 256] },
    { kind: "dense", batch: 4, classes: 10, widths: [16, 8, 8] },
  ],
  ...Object.fromEntries(
    [16, 128].map((batch) => [
      `resnet-${batch}`,
      [
        `ResNet-18 on 32×32, batch ${batch}`,
        { kind: "resnet", batch, classes: 10, side: 32, widths: [64, 64, 128, 128, 256, 256, 512, 512] },
        { kind: "resnet", batch: 2, classes: 10, side: 4, widths: [8, 16] },
      ],
    ]),
  ),
  transformer: [
    "Transformer, 6 layers of width 384, 16×256 tokens",
    { kind: "transformer", batch: 16, classes: 256, length: 256, width: 384, heads: 6, layers: 6 },
    { kind: "transformer", batch: 2, classes: 16, length: 4, width: 8, heads: 2, layers: 1 },
  ],
};

/** The last layer starts at zero, so the first loss is known. */
function check({ classes }: Job, losses: ArrayLike<number>): void {
  const [first, last] = Array.from(losses);
  if (!(Math.abs(first - Math.log(classes)) < 1e-4 && last < first - 1e-3))
    throw new Error(`The loss went from ${first} to ${last}, and should fall from ${Math.log(classes)}.`);
}

function row(id: string, [title, full, small]: (typeof NETWORKS)[string], memory: boolean): Row<Job> {
  return {
    id: `${memory ? "memory" : "train"}-${id}`,
    work: (software) => ({
      title: software ? `${title}, shrunk` : title,
      unit: { name: memory ? "MiB" : "ms", from: (figure) => figure },
      job: () => jobOf(software ? small : full, memory),
      check,
    }),
  };
}

export const trainingSuite: Definition<Job> = {
  name: "training",
  rows: [false, true].flatMap((memory) =>
    Object.entries(NETWORKS).map(([id, sizes]) => row(id, sizes, memory)),
  ),
  contenders: {
    sluice: { title: "Sluice", role: "ours", load: () => import("./contenders/sluice.js") },
    tfjs: { title: "TF.js", role: "peer", load: () => import("./contenders/tfjs.js") },
    jax: { title: "jax-js", role: "peer", load: () => import("./contenders/jax.js") },
    torch: {
      title: "PyTorch CUDA",
      role: "yardstick",
      needsNode: true,
      load: () => import("./contenders/pytorch.js"),
    },
  },
};
