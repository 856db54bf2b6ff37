// MiniLM's embeddings by ONNX Runtime on the CPU: one text at a time, so with no padding, and pooled here.
import * as ort from "onnxruntime-web";
import { hubFolder } from "../../build/examples/files.js";
import { filesAt } from "../../build/examples/node/files.js";

export async function openReference() {
  ort.env.wasm.numThreads = 1;
  const file = await filesAt(hubFolder("Xenova/all-MiniLM-L6-v2")).open("onnx/model.onnx", {});
  const session = await ort.InferenceSession.create(await file.arrayBuffer(), {
    executionProviders: ["wasm"],
  });

  return async (ids) => {
    const row = (value) =>
      new ort.Tensor(
        "int64",
        BigInt64Array.from(ids, (id) => BigInt(value ?? id)),
        [1, ids.length],
      );
    const outputs = await session.run({ input_ids: row(), attention_mask: row(1), token_type_ids: row(0) });
    const { data, dims } = outputs.last_hidden_state;
    const mean = new Array(dims[2]).fill(0);
    data.forEach((value, index) => (mean[index % dims[2]] += value / ids.length));
    const length = Math.hypot(...mean);
    return mean.map((value) => value / length);
  };
}
