// Runs the files in files.js through each entry point that takes a model.
import { gguf, onnx } from "./files.js";
import { reply } from "./llm.js";
import { infer } from "./onnx.js";
import { inferAsOrt } from "./ort.js";

export async function runModels() {
  const x = new Float32Array([-1, 2]);
  return { text: await reply(gguf), onnx: await infer(onnx, x), ort: await inferAsOrt(onnx, x) };
}
