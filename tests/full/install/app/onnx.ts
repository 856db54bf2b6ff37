// A user's module that runs an ONNX file.
import { WebGpuContext } from "sluice-gpu";
import { loadOnnx, type OnnxModel } from "sluice-gpu/onnx";

export async function infer(file: Uint8Array, data: Float32Array): Promise<unknown> {
  const gpu = await WebGpuContext.create();
  const model: OnnxModel = await loadOnnx(gpu, file);
  const outputs = await model.run({ x: { data, shape: [1, data.length] } });
  const y = await outputs["y"]?.array();
  gpu.dispose();
  return y;
}
