// The ONNX suite: the same files through Sluice and through ONNX Runtime Web. export.py writes the files.
import type { Definition, Row } from "../timebox/types.js";
import { check, type Job, MODELS } from "./job.js";

function row(id: string, title: string, model: string, feeds: string, timesStart = false): Row<Job> {
  const unit = { name: "ms", from: (ms: number) => ms };
  return { id, work: () => ({ title, unit, job: () => ({ model, feeds, timesStart }), check }) };
}

const NETWORKS = {
  resnet: "ResNet-50",
  mobilenet: "MobileNetV3",
  vit: "ViT-B/16",
  whisper: "Whisper-base's encoder",
};

export const onnxSuite: Definition<Job> = {
  name: "onnx",
  rows: [
    // It comes first, so that neither runtime has started.
    row("onnx-start", "MiniLM, from bytes to the first result", "minilm", "1x16", true),
    row("onnx-minilm-1x16", "MiniLM, 1×16 tokens", "minilm", "1x16"),
    row("onnx-minilm-32x128", "MiniLM, 32×128 tokens", "minilm", "32x128"),
    row("onnx-minilm-lengths", "MiniLM, 64 lengths in turn", "minilm", "lengths"),
    row("onnx-minilm-unseen", "MiniLM, a new length each call", "minilm", "unseen"),
    row("onnx-minilm-q8", "MiniLM in 8 bits, 1×16 tokens", "minilm-q8", "1x16"),
    row("onnx-piper", "A piper voice, 100 phonemes", "piper", "sentence"),
    ...Object.entries(NETWORKS).flatMap(([model, title]) =>
      ["1", "16"].map((batch) =>
        row(`onnx-${model}-${batch}`, `${title}, a batch of ${batch}`, model, batch),
      ),
    ),
  ],
  contenders: {
    sluice: { title: "Sluice", role: "ours", load: () => import("./contenders/sluice.js") },
    ort: { title: "ORT Web", role: "peer", load: () => import("./contenders/ort.js") },
  },
  folders: [MODELS],
  // A step may load hundreds of megabytes, twice.
  patienceMs: 180_000,
};
