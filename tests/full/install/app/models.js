// Runs the files in files.js through each entry point that takes a model.
import * as files from "./files.js";
import { reply } from "./llm.js";
import { infer } from "./onnx.js";
import { inferAsOrt } from "./ort.js";

async function unpack(text) {
  const packed = new Blob([Uint8Array.from(atob(text), (byte) => byte.charCodeAt(0))]);
  return new Response(packed.stream().pipeThrough(new DecompressionStream("gzip"))).bytes();
}

export async function runModels() {
  const [gguf, onnx] = await Promise.all([files.gguf, files.onnx].map(unpack));
  const x = new Float32Array([-1, 2]);
  return { text: await reply(gguf), onnx: await infer(onnx, x), ort: await inferAsOrt(onnx, x) };
}
